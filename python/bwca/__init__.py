"""Clustering that says how good its answer is."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bwca import io
    from bwca._errors import PointError, UnreachableError
    from bwca._evaluate import Evaluation, evaluate
    from bwca._kcenter import KCenter
    from bwca._kmedian import KMedian, MaxCover

__version__ = "0.1.0"
__all__ = [
    "Evaluation",
    "KCenter",
    "KMedian",
    "MaxCover",
    "PointError",
    "UnreachableError",
    "evaluate",
    "io",
]

# Names load on first use, because importing scikit-learn takes most of a second.
_HOMES = {
    "Evaluation": "_evaluate",
    "KCenter": "_kcenter",
    "KMedian": "_kmedian",
    "MaxCover": "_kmedian",
    "PointError": "_errors",
    "UnreachableError": "_errors",
    "evaluate": "_evaluate",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'bwca' has no attribute {name!r}")
    module = import_module(f"bwca.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
