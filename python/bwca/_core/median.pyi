from . import Clustering, SitingOptions, Source

def k_median(
    source: Source,
    siting: SitingOptions,
    method: str,
    power: float,
    swap_size: int,
    max_distance: float,
) -> Clustering: ...
