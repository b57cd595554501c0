"""One problem, written in many forms, gives one plan, or a question whose answer gives it."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

N = 7
COUNTERS = ["OBJECTID", "fid", "index", "Unnamed: 0", "row", "lfd"]
IDS = ["id", "GEOID", "tract_id", "code"]
AXES = [("x", "y"), ("POINT_X", "POINT_Y"), ("Easting", "Northing"), ("p", "q")]
COSTS = ["cost", "distance", "total_cost", "km", "weg"]
ENDS = [("from", "to"), ("source", "target"), ("from_node_id", "to_node_id"), ("von", "nach")]


class Forms:
    """Writes files, and keeps the flags that a user who is asked would give."""

    def __init__(self, rng):
        self.rng, self.answers = rng, {}
        self.xy = rng.random((N, 2)).round(3) * 10
        self.costs = np.linalg.norm(self.xy[:, None] - self.xy, axis=2)
        self.weights = rng.integers(10, 99, N)
        self.ids = self.pick(
            [rng.permutation(N) + 1, rng.permutation(N) * 7 + 100, list("gfedcba")]
        )
        self.id_name = self.pick(IDS)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def save(self, name, columns):
        """With shuffled rows and columns, and perhaps a counter, a year and a frame's index."""
        rng, n = self.rng, len(next(iter(columns.values())))
        order = rng.permutation(n)
        columns = {title: np.asarray(cells)[order] for title, cells in columns.items()}
        if rng.random() < 0.6:
            columns[self.pick(COUNTERS)] = rng.permutation(n) + 1
        if rng.random() < 0.2:
            columns["year"] = rng.integers(1990, 2025, n)
        titles = list(rng.permutation(list(columns)))
        if rng.random() < 0.3:
            titles, columns[""] = ["", *titles], np.arange(n) + rng.integers(2)
        rows = [titles, *zip(*(columns[title] for title in titles), strict=True)]
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))

    def points(self):
        x, y = self.pick(AXES)
        self.save("in.csv", {self.id_name: self.ids, x: self.xy[:, 0], y: self.xy[:, 1]})
        self.answers["--columns"] = f"--columns {x},{y}"
        return ""

    def matrix(self):
        self.save(
            "in.csv",
            {self.id_name: self.ids} | dict(zip(map(str, self.ids), self.costs, strict=True)),
        )
        self.answers["--columns"] = f"--columns {','.join(map(str, self.ids))}"
        self.answers["--header"] = "--header"
        return "--metric precomputed"

    def _pairs(self, keep):
        (start, end), cost = self.pick(ENDS), self.pick(COSTS)
        i, j = np.nonzero(keep(*np.indices((N, N))))
        ids = np.asarray(self.ids)
        self.save("in.csv", {start: ids[i], end: ids[j], cost: self.costs[i, j]})
        self.answers |= {"--cost": f"--cost {cost}", "--from": f"--from {start} --to {end}"}
        return start, end

    def long_table(self):
        start, end = self._pairs(self.pick([np.not_equal, np.less, lambda i, j: i + j >= 0]))
        return f"--point {start} --site {end}"

    def edge_list(self):
        self._pairs(np.less)
        self.id_name = self.pick(["node", "node_id", "osmid", "id"])
        return "--metric graph --two-way"

    def side_files(self, candidates):
        key, weight = self.pick([self.id_name] * 3 + ["ort"]), self.pick(["pop", "demand", "ew"])
        self.save("w.csv", {key: self.ids, weight: self.weights})
        self.save("c.csv", {key: np.asarray(self.ids)[candidates]})
        self.answers["--weight"] = f"--weight w.csv:{weight}"
        self.answers |= {f"--key {name}": f"--key {name}:{key}" for name in ("w.csv", "c.csv")}
        return "--weight w.csv --candidates c.csv"


@pytest.mark.parametrize("kind", ["points", "matrix", "long_table", "edge_list"])
def test_every_form_gives_the_plan_or_a_question(shell, kind):
    n_forms, n_asked = 40, 0
    for seed in range(n_forms):
        forms = Forms(np.random.default_rng(seed))
        candidates = forms.rng.permutation(N)[:4]
        line = f"cluster in.csv {getattr(forms, kind)()} {forms.side_files(candidates)} -k 2 -j 1"
        best = min(
            forms.weights @ forms.costs[:, pair].min(axis=1)
            for pair in itertools.combinations(candidates, 2)
        )
        status, out, err = shell.run(f"{line} --json")
        n_asked += status != 0
        while status != 0:
            asked = [flag for flag in forms.answers if re.search(rf"{flag}\b", err)]
            assert (status, bool(asked)) == (2, True), (seed, line, err)
            line += f" {forms.answers.pop(asked[0])}"
            status, out, err = shell.run(f"{line} --json")
        assert json.loads(out)["cost"] == pytest.approx(best), (seed, line)
    assert n_asked < n_forms / 2
