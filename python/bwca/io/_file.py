"""An input file: what kind it is, and its text."""

import gzip
import io
import json
import os
import unicodedata
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bwca._memory import require

PathLike = str | os.PathLike[str]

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


@dataclass
class File:
    path: Path
    encoding: str | None = None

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
        """The whole text, with one kind of line end and one spelling of each accent."""
        self._require_room(self.path.stat().st_size)
        data = self.path.read_bytes()
        try:
            if data.startswith(b"\x1f\x8b"):
                data = self._unpacked(data)
            text = data.decode(self.encoding or json.detect_encoding(data))
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(f"the gzip data is damaged ({error})") from None
        except UnicodeDecodeError as error:
            raise self.error(
                f"this is not {error.encoding} text; give its `encoding=`, such as cp1252",
                line=data.count(b"\n", 0, error.start) + 1,
            ) from None
        except LookupError:
            raise self.error(f"{self.encoding!r} is not a known `encoding=`") from None
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if not text or text.isspace():
            raise self.error("the file is empty")
        return unicodedata.normalize("NFC", text)

    def _unpacked(self, data: bytes) -> bytes:
        """In pieces, because a gzip file does not reliably state its size."""
        pieces: list[bytes] = []
        with gzip.open(io.BytesIO(data)) as stream:
            while piece := stream.read(_PIECE):
                self._require_room(len(pieces) * _PIECE + len(piece))
                pieces.append(piece)
        return b"".join(pieces)

    def _require_room(self, n_bytes: int) -> None:
        needed = _LEAST_MEMORY_PER_BYTE * n_bytes
        require(needed, f"reading {self.path}", "save the numbers as .npy, which is read in place")
