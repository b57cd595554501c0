"""`bwca.Dispatcher` without scikit-learn."""

import json
import math
import os
import tempfile
import zipfile
import zlib
from dataclasses import KW_ONLY
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bwca import _checks, _core, _memory
from bwca._base import Base, require_fitted, with_constructor
from bwca._dispatch.baselines import HashRule, RandomRule, TreeRule
from bwca._dispatch.graph import GraphRule
from bwca._dispatch.neighbor import NeighborRule
from bwca._dispatch.price import PriceRule
from bwca._dispatch.products import axes_of, rank_by_product
from bwca._dispatch.rule import Indices, Limits, Points, Rule, Setting, Training, loads_of
from bwca._errors import InputError, InputTypeError, mark
from bwca._labels import Labels, labelled
from bwca._matching import rows_of, with_columns
from bwca._metrics import ALIASES
from bwca._run import RandomState, quiet_run, running, seed_from
from bwca._sources import as_points, is_sparse, widened

RULES: dict[str, type[Rule]] = {
    "price": PriceRule,
    "graph": GraphRule,
    "neighbor": NeighborRule,
    "random": RandomRule,
    "tree": TreeRule,
    "lsh": HashRule,
}
# The distance that points are stored by, for each metric of a search.
METRICS = {"euclidean": "euclidean", "cosine": "cosine", "inner_product": "euclidean"}
_Self = TypeVar("_Self", bound="Dispatcher")
_FORMAT = "bwca dispatcher"
_VERSIONS = (1, 2)
_FEW_POINTS = 16
_PLAIN_TYPES = "efd" + np.typecodes["AllInteger"]
_USUAL_BALANCE = 0.1
_LEARNED = "price, graph and neighbor"
DERIVED = ("_router", "_axes")  # from the rule at first use, and so neither saved nor pickled


def _turn(points: Points, first_row: int) -> int:
    """A number that differs from batch to batch, and is the same for the same batch."""
    head = widened(points[:64])
    content = head.data.tobytes() + head.indices.tobytes() if is_sparse(head) else head.tobytes()
    return first_row + zlib.crc32(content)


def _place(rule: Rule, points: Points, setting: Setting, first_row: int) -> Indices:
    """The shards that store each point, with -1 last for a copy that is not made."""
    placed = rule.place(points, setting, _turn(points, first_row))
    if not setting.has_dummy:
        return placed
    order = np.argsort(placed == setting.n_shards, axis=1, kind="stable")
    return np.take_along_axis(np.where(placed == setting.n_shards, -1, placed), order, axis=1)


def _points_for(rule: str, X: Any) -> Points:
    points = as_points(X)
    if is_sparse(points) and not RULES[rule].takes_sparse:
        raise InputTypeError(
            f"the rule {rule} needs dense points; use price, or reduce them with TruncatedSVD"
        )
    return points


def _version_for(parameters: dict[str, Any]) -> int:
    """The earliest format that holds this dispatcher, so that older readers open what they can."""
    is_new = parameters["rule"] == "graph" or parameters["metric"] == "inner_product"
    return 2 if is_new or parameters["n_replicas"] % 1 else 1


def with_fitted_columns(model: Any, X: Any) -> Any:
    names = getattr(model, "feature_names_in_", None)
    return with_columns("X", X, names, "those in fit")


@with_constructor
class Dispatcher(Base):
    n_shards: int = 8
    n_replicas: float = 1
    balance: float | str | None = "auto"
    _: KW_ONLY
    share_min: ArrayLike | None = None
    share_max: ArrayLike | None = None
    metric: str = "euclidean"
    rule: str = "price"
    sample_size: int | None = None
    random_state: RandomState = None
    n_jobs: int | None = None
    verbose: bool | int = False

    def fit(self: _Self, X: Any, y: object = None) -> _Self:
        """Learn the routing rule, and return the dispatcher.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_points, n_features)
            Points that are representative of those to be routed.
        y : None
            It is ignored.
        """
        self.fit_route(X)
        return self

    def fit_route(self, X: Any) -> Indices:
        """Learn the routing rule, and return the shards of the training points as `route` does.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_points, n_features)
            The points.
        """
        k = _checks.count("n_shards", self.n_shards)
        replicas = self._replicas()
        if replicas > k:
            raise InputError(
                mark(f"`n_replicas={replicas}` distinct shards are more than `n_shards={k}`")
            )
        metric, kind = METRICS[self._metric()], self._kind()
        if not kind.takes_limits and (replicas % 1 or self.metric == "inner_product"):
            asked = f"`n_replicas={replicas}`" if replicas % 1 else "`metric='inner_product'`"
            raise InputError(
                mark(f"{asked} needs centers, which the rule {self.rule} lacks; {_LEARNED} have")
            )
        size = kind.usual_sample_size(k) if self.sample_size is None else self.sample_size
        size = _checks.count("sample_size", size, least=k)
        limits, seed = self._limits(k, replicas), seed_from(self.random_state)
        data, labels = labelled(X, metric)
        points = _points_for(self.rule, data)
        if len(points) < k:
            raise InputError(
                mark(f"`n_shards={k}` is more than there are points (n_samples={len(points)})")
            )
        _memory.require_for_points("sharding", len(points), 100 * math.ceil(replicas))
        with running(self.n_jobs, seed, verbose=self.verbose) as run:
            setting = Setting(k, replicas, metric, run)
            with labels:  # so that an error names a row of X, and not one of a sample
                setting.pose(points)
            rule = kind.learn(Training(points, setting, limits, size, np.random.default_rng(seed)))
            placed = _place(rule, points, setting, 0)
        self._note_columns(X)
        self._keep(rule.finished(), loads_of(placed, k))
        return placed

    def _metric(self) -> str:
        """Without an alias."""
        aliases = [alias for alias, name in ALIASES.items() if name in METRICS]
        given = _checks.choice("metric", self.metric, [*METRICS, *aliases])
        return ALIASES.get(given, given)

    def _replicas(self) -> float:
        """An int if it is whole."""
        replicas = _checks.number("n_replicas", self.n_replicas, least=1)
        return replicas if replicas % 1 else int(replicas)

    def _limits(self, k: int, replicas: float) -> Limits:
        lower = _checks.limits("share_min", self.share_min)
        upper = _checks.limits("share_max", self.share_max)
        for name, shares, sign in (("share_min", lower, 1), ("share_max", upper, -1)):
            if shares is None:
                continue
            if len(shares) not in (1, k) or not np.all((shares >= 0) & (shares <= 1)):
                raise InputError(f"{name} must be a fraction from 0 to 1, or one for each shard")
            if sign * (k * shares.mean() - replicas) > 1e-9:
                raise InputError(
                    f"{name} adds up to {k * shares.mean():g} over the shards, "
                    f"but their shares add up to n_replicas={replicas}"
                )
        return Limits(self._balance(), lower, upper)

    def _kind(self) -> type[Rule]:
        return RULES[_checks.choice("rule", self.rule, RULES)]

    def _balance(self) -> float | None:
        """The one that is to hold. A limit that the fit would ignore is refused."""
        has_shares = self.share_min is not None or self.share_max is not None
        is_usual = isinstance(self.balance, str) and self.balance == "auto"
        balance = (
            None if is_usual or self.balance is None else _checks.share("balance", self.balance)
        )
        if not self._kind().takes_limits:
            if has_shares or balance is not None:
                raise InputError(
                    f"the rule {self.rule} cannot keep a balance or shares; {_LEARNED} can"
                )
            return None
        if has_shares and balance is not None:
            raise InputError("give balance, or share_min and share_max, but not both")
        return _USUAL_BALANCE if is_usual and not has_shares else balance

    def _keep(self, rule: Rule, loads: Indices) -> None:
        """Later changes of the parameters do not reach a fitted rule."""
        self._rule, self.loads_ = rule, loads
        self._fitted_with = self.get_params()
        self._fitted_with |= {"n_replicas": self._replicas(), "metric": self._metric()}
        for name in ("cluster_centers_", "prices_", *DERIVED):
            self.__dict__.pop(name, None)
        if hasattr(rule, "centers"):
            self.cluster_centers_ = rule.centers
        if hasattr(rule, "prices"):
            self.prices_ = rule.prices[: len(loads)]

    def _setting(self, run: _core.RunOptions) -> Setting:
        fitted = self._fitted_with
        return Setting(len(self.loads_), fitted["n_replicas"], METRICS[fitted["metric"]], run)

    @cached_property
    def _router(self) -> _core.Router | None:
        return self._rule.router(self._setting(quiet_run(1)))

    @cached_property
    def _axes(self) -> NDArray[np.float64] | None:
        by_product = self._fitted_with["metric"] == "inner_product"
        return axes_of(self.cluster_centers_, len(self.loads_)) if by_product else None

    def route(
        self, X: Any, *, down: ArrayLike = (), n_probes: int | None = None, first_row: int = 0
    ) -> Indices:
        """Return the shards that store each point, or those to search for it, the best first.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_points, n_features)
            The points or queries.
        down : array of int, optional
            Shards that are unavailable. A point's remaining shards then come first, followed by the
            best substitutes.
        n_probes : int, optional
            Return this many shards to search, starting with those that would store the point. Under
            "inner_product" they are ranked by the product alone.
        first_row : int, default=0
            The number of rows before this batch. Copies of a very common point are spread over
            several shards, and this makes identical batches spread them differently.

        Returns
        -------
        ndarray of shape (n_points, ceil(n_replicas)), or (n_points, n_probes)
            Distinct shard numbers. With a fractional `n_replicas`, the last column has -1 where a
            point gets no further copy.
        """
        if (few := self._route_few(X, down, n_probes, first_row)) is not None:
            return few
        require_fitted(self, "loads_")
        k, replicas = len(self.loads_), self._fitted_with["n_replicas"]
        failed = np.unique(_checks.indices("down", np.atleast_1d(down), k))
        if np.any((failed < 0) | (failed >= k)):
            raise InputError(f"down must list shards from 0 to {k - 1}")
        width = math.ceil(replicas) if n_probes is None else _checks.count("n_probes", n_probes)
        if width > k - len(failed):
            asked = f"n_replicas={replicas}" if n_probes is None else f"n_probes={width}"
            raise InputError(f"{asked}, but only {k - len(failed)} shards are up")
        first_row = _checks.count("first_row", first_row, 0)
        X = with_fitted_columns(self, X)
        points = _points_for(self._fitted_with["rule"], X)
        labels = Labels("euclidean", points=rows_of(X))
        self._check_columns(X)
        with running(self.n_jobs, verbose=self.verbose) as run, labels:
            setting = self._setting(run)
            if n_probes is not None and self._axes is not None:
                setting.pose(points)  # refuses NaNs by row
                return rank_by_product(points, self._axes, width, failed.tolist())
            placed = _place(self._rule, points, setting, first_row)
            if n_probes is not None and width > replicas:
                return self._fill_up(points, setting, placed, failed, width)
            shards = np.ascontiguousarray(placed[:, :width])
            if len(failed) and len(hit := np.flatnonzero(np.isin(shards, failed).any(axis=1))):
                filled = self._fill_up(points[hit], setting, placed[hit], failed, width)
                shards[hit] = np.where(shards[hit] < 0, -1, filled)
        return shards

    def _route_few(self, X: Any, down: Any, n_probes: Any, first_row: Any) -> Indices | None:
        """The same answer in microseconds, for a few plain points with plain arguments.

        Anything else gets None, and then its answer or its error from the rest of `route`.
        """
        fitted = self.__dict__
        if not (
            type(X) is np.ndarray
            and X.ndim == 2
            and 0 < len(X) <= _FEW_POINTS
            and X.dtype.char in _PLAIN_TYPES
            and "_rule" in fitted
            and "feature_names_in_" not in fitted
            and (n_probes is None or (type(n_probes) is int and 0 < n_probes <= len(self.loads_)))
            and type(first_row) is int
            and 0 <= first_row < 2**62
            and type(down) in (tuple, list)
            and (not down or all(type(j) is int and 0 <= j < len(self.loads_) for j in down))
        ):
            return None
        if n_probes is None or self._axes is None:
            return None if self._router is None else self._router.route(X, n_probes, down)
        dims, k = self._axes.shape
        # The sum of squares is the quickest test. Where it only overflows, the long way answers.
        if X.shape[1] != dims or n_probes + len(down) > k or not math.isfinite(np.vdot(X, X)):
            return None
        return rank_by_product(X, self._axes, n_probes, list(down))

    def _fill_up(
        self, points: Points, setting: Setting, placed: Indices, failed: Indices, width: int
    ) -> Indices:
        """The shards that store each point and then the next best, without those that failed."""
        ranked = self._rule.rank(points, setting, placed, width + len(failed))
        shards: Indices = np.c_[placed, ranked]
        is_kept = ~np.isin(shards, failed) & (shards >= 0)
        for store in placed.T:
            is_kept[:, setting.most_copies :] &= ranked != store[:, np.newaxis]
        return shards[is_kept & (is_kept.cumsum(axis=1) <= width)].reshape(-1, width)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted dispatcher as a NumPy archive without pickles.

        Parameters
        ----------
        path : str or path
            The file, which is written completely or not at all.
        """
        require_fitted(self, "loads_")
        parameters = self._fitted_with | {"n_jobs": None, "verbose": False}
        if not isinstance(parameters["random_state"], int | np.integer):
            parameters["random_state"] = None
        header = {
            "format": _FORMAT,
            "version": _version_for(parameters),
            "parameters": parameters,
            "n_features": self.n_features_in_,
            "feature_names": getattr(self, "feature_names_in_", None),
        }
        text = json.dumps(header, default=lambda value: np.asarray(value).tolist())
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(prefix=".bwca-", dir=target.parent) as folder:
            draft = Path(folder, "dispatcher.npz")
            np.savez(draft, header=text, loads=self.loads_, **vars(self._rule))
            draft.replace(target)

    @classmethod
    def load(cls: type[_Self], path: str | os.PathLike[str]) -> _Self:
        """Read a dispatcher that `save` wrote. No code in the file is run.

        Parameters
        ----------
        path : str or path
            The file to read.
        """
        refusal = f"{path} is not a whole saved dispatcher"
        with Path(path).open("rb") as stream:
            try:
                arrays = dict(np.lib.npyio.NpzFile(stream, allow_pickle=False))
                header = json.loads(str(arrays.pop("header")))
                if header["format"] != _FORMAT:
                    raise InputError(header["format"])
                if header["version"] in _VERSIONS:
                    return cls._from_archive(header, arrays)
            except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError) as error:
                raise InputError(refusal) from error
        raise InputError(f"{path} has format version {header['version']}; upgrade bwca to read it")

    @classmethod
    def _from_archive(cls: type[_Self], header: dict[str, Any], arrays: dict[str, Any]) -> _Self:
        dispatcher, loads = cls(**header["parameters"]), arrays.pop("loads")
        kind = RULES[dispatcher.rule]
        # Version 0.1.0 saved limits that it had ignored, and that a new fit would refuse.
        if not kind.takes_limits:
            dispatcher.balance = dispatcher.share_min = dispatcher.share_max = None
        if dispatcher.share_min is not None or dispatcher.share_max is not None:
            dispatcher.balance = None
        dispatcher._keep(kind(**arrays), loads)
        dispatcher.n_features_in_ = header["n_features"]
        if header["feature_names"] is not None:
            dispatcher.feature_names_in_ = np.array(header["feature_names"], object)
        return dispatcher
