"""Rules to compare with. They take no limits, and put replicas on the shards that follow."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bwca._dispatch.rule import Indices, Limits, Points, Rule, Setting, draw_rows

_PROJECTIONS = 10


def _in_space(points: Points, setting: Setting) -> Points:
    setting.pose(points)  # refuses NaNs and zero vectors by row
    is_cosine = setting.metric == "cosine"
    return points / np.linalg.norm(points, axis=1, keepdims=True) if is_cosine else points


class Baseline(Rule):
    @abstractmethod
    def _first_shard(self, points: Points, n_shards: int, turn: int) -> Indices: ...

    def place(self, points: Points, setting: Setting, turn: int) -> Indices:
        first = self._first_shard(_in_space(points, setting), setting.n_shards, turn)
        return self.rank(points, setting, first[:, np.newaxis], setting.n_replicas)

    def rank(self, points: Points, setting: Setting, placed: Indices, count: int) -> Indices:
        return (placed[:, :1] + np.arange(count)) % setting.n_shards


@dataclass(frozen=True)
class RandomRule(Baseline):
    seed: Indices

    @classmethod
    def learn(
        cls,
        points: Points,
        setting: Setting,
        limits: Limits,
        sample_size: int,
        rng: np.random.Generator,
    ) -> "RandomRule":
        return cls(rng.integers(2**62, size=1))

    def _first_shard(self, points: Points, n_shards: int, turn: int) -> Indices:
        return np.random.default_rng([self.seed[0], turn]).integers(n_shards, size=len(points))


@dataclass(frozen=True)
class TreeRule(Baseline):
    """Halves the shards again and again, at a quantile of a random coordinate.

    The cut between shards j - 1 and j is entry j of the arrays. A trace of the other coordinates
    breaks ties.
    """

    directions: NDArray[np.float64]
    cuts: NDArray[np.float64]

    @classmethod
    def learn(
        cls,
        points: Points,
        setting: Setting,
        limits: Limits,
        sample_size: int,
        rng: np.random.Generator,
    ) -> "TreeRule":
        k, sample = setting.n_shards, _in_space(draw_rows(points, sample_size, rng), setting)
        directions = 1e-6 * rng.normal(size=(k, points.shape[1]))
        directions[np.arange(k), rng.integers(points.shape[1], size=k)] = 1
        spreads = sample.std(axis=0, dtype=np.float64)
        rule = cls(directions / np.where(spreads > 0, spreads, np.inf), np.zeros(k))
        pending = [(0, k, sample)]
        while pending:
            low, high, some = pending.pop()
            if high - low < 2 or len(some) == 0:
                continue
            middle = (low + high) // 2
            values = some @ rule.directions[middle]
            rule.cuts[middle] = np.quantile(values, (middle - low) / (high - low))
            is_above = values > rule.cuts[middle]
            pending += [(low, middle, some[~is_above]), (middle, high, some[is_above])]
        return rule

    def _first_shard(self, points: Points, n_shards: int, turn: int) -> Indices:
        low, high = np.zeros(len(points), np.int64), np.full(len(points), n_shards)
        for _ in range(n_shards.bit_length()):
            middle = (low + high) // 2
            values = np.einsum("ij,ij->i", points, self.directions[middle])
            is_above = (values > self.cuts[middle]) | (middle == low)
            low, high = np.where(is_above, middle, low), np.where(is_above, high, middle)
        return low


@dataclass(frozen=True)
class HashRule(Baseline):
    """Cuts random projections into bins, and hashes the bins of a point to a shard."""

    origin: NDArray[np.float64]
    projections: NDArray[np.float64]
    offsets: NDArray[np.float64]
    factors: Indices

    @classmethod
    def learn(
        cls,
        points: Points,
        setting: Setting,
        limits: Limits,
        sample_size: int,
        rng: np.random.Generator,
    ) -> "HashRule":
        sample = _in_space(draw_rows(points, min(sample_size, 4096), rng), setting)
        origin = sample.mean(axis=0, dtype=np.float64)
        directions = rng.normal(size=(points.shape[1], _PROJECTIONS))
        offsets, factors = rng.random(_PROJECTIONS), rng.integers(2**62, size=_PROJECTIONS)
        # The widest bins that give each shard about two buckets.
        width = 16 * float(np.std((sample - origin) @ directions)) or 1
        for _ in range(40):
            rule = cls(origin, directions / width, offsets, factors)
            if (
                np.count_nonzero(np.unique_counts(rule._buckets(sample)).counts > 1)
                >= 2 * setting.n_shards
            ):
                break
            width /= 1.2
        return rule

    def _buckets(self, points: Points) -> Indices:
        bins = np.floor((points - self.origin) @ self.projections + self.offsets)
        return np.clip(bins, -(2**40), 2**40).astype(np.int64) @ self.factors

    def _first_shard(self, points: Points, n_shards: int, turn: int) -> Indices:
        return (self._buckets(points) >> 20) % n_shards
