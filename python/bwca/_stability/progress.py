"""Progress from a loop in Python."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from bwca._run import _progress_bar

Show = Callable[[str, float], None]


def showing(verbose: bool | int) -> AbstractContextManager[Show]:
    return _progress_bar() if verbose else nullcontext(lambda _stage, _fraction: None)
