"""What `bwca tour` prints and writes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import bwca
from bwca._cli._printing import print_json, print_lines
from bwca._cli._problem import Problem
from bwca._cli._report import input_columns, input_record, print_heading
from bwca._cli._writing import Column, write_picture, write_table
from bwca._figures import DOWN, UP, figure, margin
from bwca.io._dataset import Dataset
from bwca.io._wording import count
from bwca.tsp import Tour, TourStability

_STOPS_SHOWN = 30


@dataclass(frozen=True)
class TourReport:
    problem: Problem
    method: str
    found: Tour
    stable: TourStability | None

    def give(self, json: bool, out: Path | None, plot: Path | None, drawn: Dataset) -> None:
        if out is not None:
            self._write_itinerary(out)
        if plot is not None:
            write_picture(plot, bwca.plot.tour, self.found, drawn.data, metric=drawn.metric)
        if json:
            print_json(self._record())
            return
        print_heading(self.problem)
        print_lines([*self._outcome(), self._claim(), *self._stability()])

    def _write_itinerary(self, out: Path) -> None:
        order = self.found.tour
        carried = [replace(c, values=c.values[order]) for c in input_columns(self.problem, out)]
        stops = Column.of("stop", np.arange(1, len(order) + 1))
        write_table(out, [stops, *carried, Column.of("cost_to_next", self.found.legs)])

    def _record(self) -> dict[str, Any]:
        ids, found = self.problem.point_ids, self.found
        record = {"method": self.method, "status": found.status, **vars(found)}
        record["tour_ids"] = ids[found.tour]
        if self.stable is not None:
            rival = self.stable.rival
            record |= vars(self.stable) | {"rival_ids": None if rival is None else ids[rival]}
        del record["_points"]
        return input_record(self.problem) | record

    def _outcome(self) -> Iterator[str]:
        ids = self.problem.point_ids[self.found.tour]
        shown = [str(name) for name in ids[:_STOPS_SHOWN]]
        if len(ids) > len(shown):
            shown.append(f"({len(ids) - len(shown):,} more in --json and --out)")
        yield " > ".join([*shown, shown[0]])
        yield ""
        way = "" if self.found.symmetric else " in this direction"
        cost = self.problem.length(self.found.cost)
        yield f"The tour of {count(len(ids), 'stop')} costs {cost}{way}."

    def _claim(self) -> str:
        cost, bound = self.found.cost, self.found.lower_bound
        if self.found.optimal:
            return "It is optimal" + ("." if bound == cost else ", to one part in a million.")
        if self.stable is not None and self.stable.certified > 1:
            return "It is optimal."
        if bound is None:
            return f"--method {self.method} gives no bound on how much shorter a tour could be."
        if bound <= 0:
            return "No bound above 0 was proved, so a much shorter tour may exist."
        excess = margin(cost, bound)
        return f"No tour beats {figure(bound, DOWN)}; this one costs at most {excess} more."

    def _stability(self) -> Iterator[str]:
        if self.stable is None:
            return
        certified, refuted = self.stable.certified, self.stable.refuted
        if refuted == 1:
            yield "It is not stable: another tour is at least as short."
            return
        if certified == math.inf:
            yield "There is no other tour."
        elif certified > 1:
            factor = figure(certified, DOWN)
            yield f"It stays the only shortest tour if any costs grow by a factor below {factor}."
        else:
            yield "No stability was proved."
        if refuted < math.inf:
            factor = figure(refuted, UP)
            yield f"If its own legs grow by a factor of {factor}, another tour is as short."
