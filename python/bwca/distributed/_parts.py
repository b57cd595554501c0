"""A site's share of the data: what the caller gave, and that once it is loaded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bwca import _checks
from bwca._sources import as_points, column_names


@dataclass(frozen=True)
class Site:
    points: NDArray[np.floating]
    weights: NDArray[np.float64]
    columns: tuple[str, ...] = ()
    name: str = ""
    notes: tuple[str, ...] = ()
    weight_type: str = "d"
    """The precision that the weights were given in."""

    def load(self) -> "Site":
        return self


@dataclass(frozen=True)
class Part:
    """Points or a file of them, with weights, the name of a file's column of weights, or None."""

    data: Any
    weights: Any = None
    read_options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return os.fspath(self.data) if isinstance(self.data, str | os.PathLike) else ""

    def load(self) -> Site:
        data, weights = self.data, self.weights
        columns = column_names(data)
        notes: tuple[str, ...] = ()
        if self.name:
            from bwca.io import EmptyTableError, read

            column = weights if isinstance(weights, str) else None
            try:
                dataset = read(data, **self.read_options, weight=column)
            except EmptyTableError:
                return Site(np.empty((0, 0)), np.empty(0), (), self.name, ("It has no rows.",))
            if dataset.metric in ("graph", "precomputed"):
                raise ValueError("it holds a network or a matrix, and not points")
            data, columns, notes = dataset.data, dataset.columns, tuple(dataset.notes)
            weights = weights if column is None else dataset.weights
        elif isinstance(weights, str):
            raise ValueError("only a file can have its weights named as a column")
        if np.shape(data)[:1] == (0,):
            return Site(np.empty((0, 0)), np.empty(0), name=self.name)
        points = as_points(data)
        checked, given = _checks.weights(weights, len(points)), np.asarray(weights).dtype.char
        return Site(points, checked, columns, self.name, notes, given if given in "ef" else "d")


def preloaded(part: Part) -> Part | Site:
    """A part that fails to load fails again in the first round, where its error is reported."""
    try:
        return part.load()
    except Exception:
        return part


def pair_up(parts: Any, weights: Any) -> list[tuple[Any, Any]]:
    """Each site's data with its weights. A lone table or file is one site."""
    is_list = isinstance(parts, list | tuple) or hasattr(parts, "__next__")
    parts = list(parts) if is_list else parts
    first = parts[0] if is_list and parts else None
    are_rows = isinstance(first, list | tuple) and len(first) > 0 and np.ndim(first[0]) == 0
    if not is_list or are_rows:
        return [(parts, weights)]
    if weights is None or np.isscalar(weights):
        return [(part, weights) for part in parts]
    if len(weights) != len(parts):
        raise ValueError(
            f"there are {len(parts)} parts, so sample_weight must be a list of as many"
        )
    return list(zip(parts, weights, strict=True))
