"""The library's messages, reworded for someone who typed flags and not Python."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bwca.io._ids import Ids

_FLAGS = {
    "n_clusters": "-k",
    "n_outliers": "--outliers",
    "n_shards": "-k",
    "n_replicas": "--replicas",
    "size_min": "--size-min",
    "size_max": "--size-max",
    "n_instances": "--instances",
    "n_points": "--points",
    "n_classes": "--classes",
    "n_held_out": "--held-out",
    "held_out": "--held-out",
    "max_trees": "--max-trees",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "sample_weight": "--weight",
    "fixed_centers": "--fixed",
    "swap_size": "--swap-size",
    "max_distance": "--max-distance",
    "time_limit": "--time-limit",
    "source": "--from",
    "target": "--to",
}
_PARAMETER = re.compile(r"\b(" + "|".join(name for name in _FLAGS if "_" in name) + r")\b(=?)")
_SETTING = re.compile(r"""\b(method|metric|direction|unreachable|objective)=["'](\w+)["']""")
_READER_OPTION = re.compile(r"`(\w+)=([^`]*)`")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """Text from a file must not move the cursor or start a new line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(message: str) -> str:
    def flag(match: re.Match[str]) -> str:
        start = "--no-" if match[2] == "False" else "--"
        name = _FLAGS.get(match[1], start + match[1].replace("_", "-"))
        return name if match[2] in ("", "True", "False") else f"{name} {shlex.quote(match[2])}"

    return printable(" ".join(_READER_OPTION.sub(flag, message).splitlines()))


def worded(warning: Warning | str) -> str:
    from bwca._errors import InputWarning

    return _with_flags(str(warning)) if isinstance(warning, InputWarning) else str(warning)


def _with_flags(message: str) -> str:
    message = _PARAMETER.sub(lambda match: _FLAGS[match[1]] + " " * len(match[2]), message)
    return _SETTING.sub(r"--\1 \2", message)


@contextmanager
def in_flags_terms(*unless: type[Exception]) -> Iterator[None]:
    """Reword errors with flags, unless they are of the given kinds."""
    from bwca._errors import UndecidedError

    try:
        yield
    except unless:
        raise
    except UndecidedError as error:
        raise UndecidedError(_with_flags(str(error))) from None
    except (ValueError, TypeError, MemoryError) as error:
        raise ValueError(_with_flags(str(error)) or "out of memory") from None


@contextmanager
def in_users_terms(noun: str, ids: "Ids") -> Iterator[None]:
    """Reword a solver's errors with flags, and with the ids of the points at fault."""
    from bwca._errors import PointError, UndecidedError
    from bwca.io._wording import named

    try:
        with in_flags_terms(PointError, UndecidedError):
            yield
    except (PointError, UndecidedError) as error:
        message = _with_flags(error.reason)
        if len(error.points):
            message += f": {named(noun, ids[error.points], limit=10)}"
        raise (ValueError if isinstance(error, PointError) else UndecidedError)(message) from None


@contextmanager
def in_instances_terms(paths: Sequence[Path]) -> Iterator[None]:
    """Reword the tuner's errors with flags, and with the file of the instance at fault."""
    try:
        with in_flags_terms():
            yield
    except ValueError as error:
        if paths and (found := re.match(r"instance (\d+)", str(error))):
            raise ValueError(f"{paths[int(found[1])]}{str(error)[found.end() :]}") from None
        raise
