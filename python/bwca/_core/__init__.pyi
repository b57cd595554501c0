from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from . import center as center
from . import linkage as linkage
from . import median as median
from . import stability as stability

class RunOptions:
    def __init__(
        self,
        seed: int,
        threads: int,
        time_limit: float | None,
        show: Callable[[str, float], None] | None,
    ) -> None: ...

class Source:
    @property
    def n_points(self) -> int: ...
    @property
    def n_sites(self) -> int: ...

class SitingOptions:
    time_limit: float | None
    @property
    def weights(self) -> NDArray[np.float64]: ...
    def __init__(
        self,
        run: RunOptions,
        k: int,
        weights: NDArray[np.float64] | None,
        demand: NDArray[np.float64] | None,
        candidates: NDArray[np.int64] | None,
        fixed: NDArray[np.int64],
        n_outliers: float,
        skip_unreachable: bool,
    ) -> None: ...

class Assignment:
    @property
    def labels(self) -> NDArray[np.int64]: ...
    @property
    def distances(self) -> NDArray[np.float64]: ...
    @property
    def loads(self) -> NDArray[np.float64]: ...

class Clustering(Assignment):
    lower_bound: float | None
    @property
    def centers(self) -> NDArray[np.int64]: ...
    @property
    def cost(self) -> float: ...
    @property
    def n_coincident(self) -> int: ...
    @property
    def gap(self) -> float | None: ...
    @property
    def optimal(self) -> bool: ...

def require_memory(n_bytes: float, job: str, alternative: str) -> None: ...
def point_source(
    points: NDArray[np.floating], metric: str, extra_sites: NDArray[np.float64], run: RunOptions
) -> Source: ...
def matrix_source(matrix: NDArray[np.floating], from_center: bool, run: RunOptions) -> Source: ...
def condensed_source(column: NDArray[np.floating], run: RunOptions) -> Source: ...
def graph_source(
    n_nodes: int,
    tails: NDArray[np.integer],
    heads: NDArray[np.integer],
    lengths: NDArray[np.floating],
    from_center: bool,
    no_through: NDArray[np.int64],
) -> Source: ...
def assign(
    source: Source, centers: NDArray[np.int64], weights: NDArray[np.float64] | None, run: RunOptions
) -> Assignment: ...
