"""One clustering from points that lie in many parts: in process, on Dask or under MPI."""

from bwca.distributed._fit import fit
from bwca.distributed._network import Communication, SiteError
from bwca.distributed._stable import fit_stable

__all__ = ["Communication", "SiteError", "fit", "fit_stable"]
