import numpy as np
from numpy.typing import NDArray

from . import ServiceOptions, Solution, Source

class MeansClustering(Solution):
    @property
    def centers(self) -> NDArray[np.float64]: ...
    @property
    def prices(self) -> NDArray[np.float64]: ...
    @property
    def n_rounds(self) -> int: ...

class SparseMeansClustering(MeansClustering): ...

def release_freed_memory(n_bytes: int) -> None: ...
def k_means(
    source: Source,
    service: ServiceOptions,
    k: int,
    fixed: NDArray[np.int64],
    start: NDArray[np.int64],
    is_greedy: bool,
    n_starts: int,
    max_rounds: int,
    tolerance: float,
    bound: bool,
    float_centers: bool = False,
) -> MeansClustering: ...
