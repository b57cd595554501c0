"""The fixed centers, candidates and current centers of a call, as numbered sites.

A source numbers the sites of X first. For points there follow the fixed centers and then the
candidates that are given by coordinates, and last the current centers that stand at none of those.
The caller counts these last on from the candidates' coordinates, or without any from the rows of X.
`verify` reads its sites here too, so nothing here loads the core.
"""

import sys
from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bwca import _checks, _matching
from bwca._errors import InputError, option
from bwca._labels import Labels
from bwca._matching import Indices, Names
from bwca._sources import Posed, is_sparse, pose, rows_at, stacked

if TYPE_CHECKING:
    from bwca import _core

Floats = NDArray[np.float64]
_NONE = np.arange(0)


def _keys(rows: Any) -> list[object]:
    return [tuple(row) for row in rows.tolist()]


def sparse_keys(rows: Any) -> list[object]:
    from bwca._sparse_rows import canonical

    rows = canonical(rows)
    columns = rows.indices.astype(np.int64)
    return [(columns[a:b].tobytes(), rows.data[a:b].tobytes()) for a, b in pairwise(rows.indptr)]


class SiteList:
    """`data` is X in the core's terms. The other arguments are as the caller gave them."""

    fixed: Indices
    current: Indices
    candidates: Indices | None
    """With the current centers. None stands for all sites of X."""
    n_sites: int

    def __init__(
        self,
        labels: Labels,
        data: Any,
        fixed: Any,
        candidates: Any,
        current: Any = None,
        per_site: tuple[Any, ...] = (),
    ) -> None:
        """`per_site` has the arguments that `values` will be asked for."""
        self._labels, self._data = labels, data
        self._given = {"fixed_centers": fixed, "candidates": candidates, "current_centers": current}
        self.chosen = {
            name: labels.chosen_sites(name, own, data.shape) for name, own in self._given.items()
        }
        self._n = self.n_sites = data.shape[labels.site_axis]
        self._coordinates: dict[str, NDArray[Any]] = {}
        self.fixed = self._numbered("fixed_centers") if fixed is not None else _NONE
        self._first_new = self.n_sites
        self.candidates = None if candidates is None else self._numbered("candidates")
        self._first_added = self.n_sites
        self._first_index = 0 if "candidates" in self._coordinates else self._n
        self.current = _NONE
        if current is not None or any(values is not None for values in per_site):
            self._list_sites({np.size(values) for values in per_site if np.ndim(values)})

    def _numbered(self, name: str) -> Indices:
        sites: Any = self._labels.sites_for_core(self.chosen[name])
        return np.asarray(sites) if sites.ndim == 1 else self._append(name, sites)

    def _append(self, name: str, rows: NDArray[Any]) -> Indices:
        self._coordinates[name] = rows
        self.n_sites += len(rows)
        return np.arange(self.n_sites - len(rows), self.n_sites)

    def _list_sites(self, lengths: set[int]) -> None:
        """Finds the site that each of a list of values is for."""
        for name, sites in self.chosen.items():
            if sites is not None and sites.ndim == 1 and np.any((sites < 0) | (sites >= self._n)):
                raise InputError(f"{option(name)} must lie from 0 to {self._n - 1}")
        offered = self._offered = np.arange(self._n) if self.candidates is None else self.candidates
        others = offered[~np.isin(offered, self.fixed)]
        self._is_own_fixed = ~np.isin(self.fixed, offered)
        self._is_own_current = np.zeros(0, bool)
        if self._given["current_centers"] is not None:
            self.current = self._current_sites(np.r_[self.fixed, others])
            self._is_own_current = ~np.isin(self.current, np.r_[self.fixed, offered])
        added = self.current[self._is_own_current]
        n_apart = self._is_own_fixed.sum() + len(added) + len(offered)
        # Arrays with a value for each fixed center apart say that none is the same as a candidate.
        if self._labels.are_points and self._is_own_fixed.any() and n_apart not in lengths:
            others = self._merge_fixed(others[~np.isin(others, self.current)], others)
        self._listed = np.r_[self.fixed[self._is_own_fixed], added, self._offered]
        if self.candidates is not None or len(added) or self._offered is not offered:
            self.candidates = np.r_[others, added]

    def _current_sites(self, known: Indices) -> Indices:
        given = np.asarray(self._labels.sites_for_core(self.chosen["current_centers"]))
        if given.ndim == 1 and len(np.unique(given)) < len(given):
            raise InputError(f"{option('current_centers')} names a site twice")
        if given.ndim == 1 and "candidates" not in self._coordinates:
            if "fixed_centers" not in self._coordinates:
                return given
            twins = self._twins(self._data[given], self.fixed)
            return np.where(twins < 0, given, twins)
        places = given if given.ndim == 2 else self._data[given]
        sites = self._twins(places, known)
        is_added = sites < 0
        sites[is_added] = self._append("current_centers", places[is_added])
        return sites

    def _merge_fixed(self, unclaimed: Indices, others: Indices) -> Indices:
        """A fixed center at a candidate's coordinates is that candidate. Returns the rest."""
        has_coordinates = (self.fixed >= self._n) | ("candidates" in self._coordinates)
        asking = np.flatnonzero(self._is_own_fixed & has_coordinates)
        twins = self._twins(self._places(self.fixed[asking]), unclaimed)
        for at, twin in zip(asking[twins >= 0], twins[twins >= 0], strict=True):
            self._offered = np.where(self._offered == twin, self.fixed[at], self._offered)
            self._is_own_fixed[at] = False
        return others[~np.isin(others, twins)]

    def _places(self, sites: Indices, columns: slice = slice(None)) -> Any:
        extra = stacked([self._data[:0], *self._coordinates.values()], np.float64)
        return rows_at(self._data[:, columns], extra[:, columns], sites)

    def _twins(self, places: NDArray[Any], sites: Indices) -> Indices:
        """For each place a site of its own with the same coordinates, or -1."""
        is_any_sparse = any(map(is_sparse, (places, self._data, *self._coordinates.values())))
        if not is_any_sparse:
            sites = sites[np.isin(self._places(sites, slice(1))[:, 0], places[:, 0])]
        keys_of = sparse_keys if is_any_sparse else _keys
        free: dict[object, list[int]] = defaultdict(list)
        for site, key in zip(sites[::-1], keys_of(self._places(sites[::-1])), strict=True):
            free[key].append(site)
        found = [own.pop() if (own := free[key]) else -1 for key in keys_of(places)]
        return np.array(found, np.int64)

    @property
    def extra_sites(self) -> list[NDArray[Any]]:
        """The coordinates of the sites after those of X."""
        return list(self._coordinates.values())

    @property
    def used(self) -> Indices | None:
        """Where a center may stand, if not at every site."""
        return None if self.candidates is None else np.r_[self.fixed, self.candidates]

    def pose(self, run: "_core.RunOptions") -> Posed:
        extra, labels = self.extra_sites, self._labels
        rows = stacked(extra, np.float64) if extra else None
        posed = pose(self._data, labels.metric, labels.direction, run, None, rows, self.used)
        return Posed(posed.source, self.fixed, self.candidates, posed.points, posed.extra_sites)

    def indices(self, sites: Indices) -> Indices:
        """As `center_indices_` counts them, with -1 for a fixed center's coordinates."""
        if self.n_sites == self._n:
            return self._labels.callers_sites(sites)
        beyond = np.where(sites < self._first_new, -1, sites - self._first_new + self._first_index)
        return np.where(sites < self._n, sites, beyond)

    def sites_at(self, indices: Indices) -> Indices:
        """The reverse, for new centers."""
        if self.n_sites == self._n:
            return np.asarray(self._labels.sites_for_core(indices))
        is_row = indices < self._first_index
        return np.where(is_row, indices, indices - self._first_index + self._first_new)

    def names_given(self, name: str) -> Names | None:
        """Of all the sites in one argument."""
        if self._given[name] is None and name != "candidates":
            return None
        return self._labels.site_names(self._given[name], self.chosen[name])

    def names(self, sites: Indices) -> Names | None:
        """Of sites that are not fixed centers. Today's go by their own names, if need be."""
        if self._labels.sites is None and self.candidates is None and not len(self.current):
            return None
        is_added = sites >= self._first_added
        given = self._given["candidates"], self.chosen["candidates"]
        known = self._labels.site_names(*given, self.indices(sites[~is_added]))
        today = self.names_given("current_centers")
        if known is None and today is None:
            return None
        names = np.full(len(sites), None, object)
        if today is not None:
            by_site = dict(zip(self.current.tolist(), today, strict=True))
            for at, site in enumerate(sites.tolist()):
                names[at] = by_site.get(site)
        if known is not None:
            names[~is_added] = known
        return names

    def in_order(self, name: str, values: Any) -> Any:
        """A Series in the order of the sites that it is for. Anything else stays as it is."""
        if _matching.rows_of(values) is None or (offered := self.names_given("candidates")) is None:
            return values
        Index = sys.modules["pandas"].Index  # The Series has loaded it.
        first = [
            [None] * is_own.sum() if names is None else list(names[is_own])
            for names, is_own in (
                (self.names_given("fixed_centers"), self._is_own_fixed),
                (self.names_given("current_centers"), self._is_own_current),
            )
        ]
        wanted, of = [*first[0], *first[1], *offered], "the candidates"
        n_first = len(wanted) - len(offered)
        if n_first and any(own is None for own in wanted):
            if len(values) != len(wanted):
                return values
            rest = _matching.with_rows(name, values.iloc[n_first:], Index(list(offered)), of)
            return np.r_[values.iloc[:n_first], rest]
        if len(values) > len(wanted) and not _matching.is_default(values.index):
            return values.iloc[_matching.positions_of(of, wanted, values.index, f"those in {name}")]
        return _matching.with_rows(name, values, Index(wanted), of)

    def values(self, name: str, values: Any) -> Floats | None:
        """One for all sites, or one for each site of the source, from what `in_order` returns."""
        if values is None:
            return None
        array = _checks.floats(name, values)
        if array.ndim == 0:
            return array.reshape(1)
        if array.shape != self._listed.shape:
            raise InputError(
                f"{option(name)} has shape {array.shape}, but must be one number, or "
                f"{len(self._listed)}: {self._expected()}"
            )
        spread = np.zeros(self.n_sites)
        listed = self._listed
        if self.chosen["candidates"] is None and self._labels.site_order is not None:
            listed = np.argsort(self._labels.site_order)
        spread[listed] = array
        if not np.array_equal(spread[listed], array, equal_nan=True):
            raise InputError(f"a candidate is named twice, with two values of {option(name)}")
        return spread

    def _expected(self) -> str:
        each = "site of X" if self.chosen["candidates"] is None else "candidate"
        counts = (self._is_own_fixed.sum(), "fixed"), (self._is_own_current.sum(), "current")
        first = [
            f"{count} for the {kind} center{'s that are' if count > 1 else ' that is'} no {each}"
            for count, kind in counts
            if count
        ]
        return ", then ".join([*first, f"one for each {each}"])
