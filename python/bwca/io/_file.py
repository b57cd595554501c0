"""An input file: what kind it is, and its text."""

import gzip
import json
import os
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bwca._memory import require

PathLike = str | os.PathLike[str]

USE_NPY = "save the numbers as .npy, which is read in place"

_LEAST_MEMORY_PER_BYTE = 5  # the text, its copies, and the table made from it
_PIECE = 1 << 25

_SIGNATURES = {
    b"\x93NUMPY": "npy",
    b"PAR1": "parquet",
    b"PK\x03\x04": "archive",
    b"\xd0\xcf\x11\xe0": "archive",
}


class ReadError(ValueError):
    """A file cannot be read as asked. The message names the file, the place and the cause."""


class EmptyTableError(ReadError):
    """A table has columns but no rows."""


def text_suffix(path: Path) -> str:
    """The suffix in lower case, before any ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def plain_text(text: str) -> str:
    """With one kind of line end, and one spelling of each accent."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


@dataclass
class File:
    path: Path
    encoding: str | None = None
    sheet: str | None = None  # Of a workbook, or the array of an .npz file.

    def error(self, cause: str, line: int | None = None) -> ReadError:
        return ReadError(f"{self.path}{'' if line is None else f', line {line}'}: {cause}")

    @cached_property
    def kind(self) -> str:
        """Either "npy", "parquet" or "text"."""
        if self.path.is_fifo():  # A pipe can be read only once.
            return "text"
        with self.path.open("rb") as stream:
            start = stream.read(8)
        kind = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "text")
        if kind == "archive":
            raise self.error("this is a workbook or a zip archive; save the table as CSV")
        if kind == "parquet" and start[4:].isascii() and start[4:].decode().isprintable():
            return "text"  # A table whose first column is called PAR1.
        return kind

    @cached_property
    def text(self) -> str:
        """The whole of it, as `plain_text`."""
        self._require_room(self.path.stat().st_size, str(self.path))
        data = bytearray()
        with self.unzipped() as stream:
            # Neither gzip nor a pipe states its size.
            while piece := stream.read(_PIECE):
                size = len(data) + len(piece)
                self._require_room(size, f"the first {size // 10**6:,} MB in {self.path}")
                data += piece
            try:
                text = data.decode(self.encoding or json.detect_encoding(data))
            except UnicodeDecodeError as error:
                raise self._undecodable(error, data.count(b"\n", 0, error.start) + 1) from None
        if not (text := text.removeprefix("\ufeff")) or text.isspace():
            raise self.error("the file is empty")
        return plain_text(text)

    @contextmanager
    def unzipped(self) -> Iterator[Any]:
        """A stream of the text's bytes. A failure to unzip or decode them becomes a ReadError."""
        try:
            with self.path.open("rb") as stream:
                yield gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(f"the gzip data is damaged ({error})") from None
        except UnicodeDecodeError as error:
            raise self._undecodable(error) from None
        except LookupError:
            raise self.error(f"{self.encoding!r} is not a known `encoding=`") from None

    def _undecodable(self, error: UnicodeDecodeError, line: int | None = None) -> ReadError:
        cause = f"this is not {error.encoding} text; give its `encoding=`, such as cp1252"
        return self.error(cause, line)

    @staticmethod
    def _require_room(n_bytes: int, what: str) -> None:
        require(_LEAST_MEMORY_PER_BYTE * n_bytes, f"reading {what}", USE_NPY)
