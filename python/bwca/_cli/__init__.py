"""The `bwca` command. Subcommands import NumPy and the solvers only when they run."""

import gc
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import bwca
from bwca._cli._cluster import cluster
from bwca._cli._evaluate import evaluate
from bwca._cli._messages import one_line
from bwca._cli._options import with_option_groups
from bwca._cli._shard import shard
from bwca._cli._stability import stability
from bwca._cli._tour import tour
from bwca._cli._tree import tree
from bwca._cli._tune import tune
from bwca._cli._verify import verify
from bwca._errors import BAD_INPUT, UndecidedError, message_of

_FAILED = 1
_BAD_INPUT = 2
_UNDECIDED = 3
_INTERRUPTED = 130
_ENDINGS = ("SIGTERM", "SIGHUP")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_NOT_A_NUMBER = re.compile(r"Invalid value for '(--[\w-]+)'.* a valid (int|number|float).*")
_SUBCOMMANDS: Sequence[Callable[..., None]] = (
    cluster,
    verify,
    evaluate,
    tree,
    tune,
    shard,
    stability,
    tour,
)


class _WithoutTypes:
    """Some releases of Typer show `<bool>` beside a switch, and `<path>` beside an argument."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
            elif parameter.param_type_name == "argument":
                parameter.display_type_rich = lambda ctx: ""
        return parameters


class _Group(_WithoutTypes, TyperGroup):
    pass


class _Subcommand(_WithoutTypes, TyperCommand):
    pass


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bwca {bwca.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Clustering that says how good its answer is."""


def _command(first_argument: str = "") -> Any:
    """With only the subcommand that is named, if one is. Building the others takes long."""
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(cls=_Group, callback=_root, add_completion=False, context_settings=settings)
    named = [own for own in _SUBCOMMANDS if own.__name__ == first_argument]
    for subcommand in named or _SUBCOMMANDS:
        app.command(cls=_Subcommand)(with_option_groups(subcommand))
    return typer.main.get_command(app)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Without arguments it owns the process."""
    if arguments is not None:
        return _run(arguments)
    # Searching the imported modules for cycles, as they load and again at exit, finds nothing.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with _unwinding_when_terminated():
        status = _run(sys.argv[1:])
    if status and "--engine mpi" in " ".join(sys.argv).replace("=", " "):
        from bwca._cli._engines import release_other_ranks

        release_other_ranks()
    gc.freeze()
    return status


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, which removes unfinished files, and then die of them."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second must not cut the removal short.
            raise KeyboardInterrupt

    # A signal that is ignored, as SIGHUP is under nohup, stays so.
    fatal = [
        s for s in signal.Signals if s.name in _ENDINGS and signal.getsignal(s) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    command = _command(*arguments[:1])
    try:
        # Warnings wait for success, so that a failure is one line.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            status = command.main(list(arguments) or ["--help"], "bwca", standalone_mode=False)
        # Some libraries make a deprecation a UserWarning too, but it is not for the user.
        shown = [w for w in caught if not issubclass(w.category, DeprecationWarning)]
        for message in dict.fromkeys(message_of(warning.message) for warning in shown):
            _complain(f"warning: {message}")
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except Exception as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            return _INTERRUPTED
        message, status = _explain(error)
        _complain(message)
    return int(status or 0)


def _complain(message: str) -> None:
    parameters = [parameter for own in _command().commands.values() for parameter in own.params]
    is_switch = {flag: getattr(p, "is_flag", False) for p in parameters for flag in p.opts}
    print(f"bwca: {one_line(message, is_switch)}", file=sys.stderr)


def _explain(error: Exception) -> tuple[str, int]:
    # Releases of Typer disagree on the class of usage errors, but not on this method.
    if hasattr(error, "format_message"):
        if found := _NOT_A_NUMBER.fullmatch(message := error.format_message()):
            message = f"{found[1]} takes a {'whole' if found[2] == 'int' else 'plain'} number"
        return message, _BAD_INPUT
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}", _BAD_INPUT
    if isinstance(error, UndecidedError):
        return message_of(error), _UNDECIDED
    if isinstance(error, BAD_INPUT):
        return message_of(error) or "out of memory", _BAD_INPUT
    return f"internal error: {type(error).__name__}: {message_of(error)}", _FAILED
