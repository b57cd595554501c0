import numpy as np
from numpy.typing import NDArray

from . import Clustering, SitingOptions, Source

class CenterClustering(Clustering):
    @property
    def radius(self) -> float: ...
    @property
    def farthest_point(self) -> int: ...
    @property
    def radii(self) -> NDArray[np.float64]: ...

def k_center(
    source: Source, siting: SitingOptions, method: str, radius: float | None
) -> CenterClustering: ...
