"""One file for each shard, which grows a batch at a time.

Text and workbooks give text, NumPy's files give .npy, and Parquet and Feather give Parquet.
"""

import gzip
import io
import operator
import re
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from bwca._cli._writing import Texts, as_lines, as_text
from bwca.io._arrays import dense_array
from bwca.io._batches import Batch, Batches
from bwca.io._file import text_suffix
from bwca.io._parquet import ParquetTable
from bwca.io._table import Indices, Table


def shard_paths(folder: Path, k: int, suffix: str) -> list[Path]:
    return [folder / f"shard-{j:0{len(str(k - 1))}}{suffix}" for j in range(k)]


class ShardFiles(ABC):
    def __init__(self, batches: Batches, folder: Path, k: int, suffix: str) -> None:
        self._batches = batches
        self.n_guarded = 0  # Rows in which a cell got an apostrophe.
        self.paths = shard_paths(folder, k, suffix)

    @abstractmethod
    def append(self, batch: Batch, rows: list[Indices]) -> None:
        """`rows` has the batch's rows for each shard."""

    def finish(self) -> None:
        """Complete the files."""
        return


class _TextFiles(ShardFiles):
    """Rows are copied as they were written, in UTF-8."""

    def __init__(self, batches: Batches, folder: Path, k: int, verbatim: bool) -> None:
        suffix = text_suffix(batches.file.path)
        is_zipped = batches.file.path.suffix.lower() == ".gz"
        suffix = suffix if re.fullmatch(r"\.\w+", suffix) else ".txt"
        suffix = ".csv" if batches.file.kind == "workbook" else suffix
        super().__init__(batches, folder, k, suffix + ".gz" * is_zipped)
        self._verbatim = verbatim

    def append(self, batch: Batch, rows: list[Indices]) -> None:
        layout = self._batches.layout
        assert batch.rows is not None
        assert layout is not None
        names, delimiter = layout.names[layout.has_row_names :], layout.delimiter
        titles = names if self._verbatim else as_text(names)
        header = _line_of([title or None for title in titles], delimiter) if any(names) else ""
        safe = batch.rows
        if not self._verbatim:
            safe = _without_formulas(batch.rows, batch.table, delimiter)
        if safe is not batch.rows:
            self.n_guarded += sum(map(operator.is_not, safe, batch.rows))
        lines = np.array(safe, object)
        for path, some in zip(self.paths, rows, strict=True):
            data = (header * (not path.exists()) + "".join(lines[some])).encode()
            with path.open("ab") as stream:
                stream.write(gzip.compress(data, 1, mtime=0) if path.suffix == ".gz" else data)


def _line_of(cells: Texts, delimiter: str) -> str:
    return as_lines([[cell] for cell in cells], delimiter)


def _without_formulas(lines: list[str], table: Table, delimiter: str) -> list[str]:
    end = rf'[ "]*(?:{re.escape(delimiter)}|\n)'
    risky = re.compile(rf"[=@]|[+-](?![\d.,]*\d(?:[eE][+-]?\d+)?{end})")
    if not risky.search("".join(lines)):
        return lines

    columns = [table.spelled(column) for column in table.columns]

    def safe(row: int, line: str) -> str:
        cells = [column[row] for column in columns]
        return line if as_text(cells) == cells else _line_of(as_text(cells), delimiter)

    return [safe(row, line) if risky.search(line) else line for row, line in enumerate(lines)]


class _NpyFiles(ShardFiles):
    """NumPy pads a header so that the number of rows can grow in place."""

    def __init__(self, batches: Batches, folder: Path, k: int) -> None:
        super().__init__(batches, folder, k, ".npy")
        self._whole = dense_array(batches.file)
        self._sizes = [0] * k

    def append(self, batch: Batch, rows: list[Indices]) -> None:
        for shard, (path, some) in enumerate(zip(self.paths, rows, strict=True)):
            self._sizes[shard] += len(some)
            shape = (self._sizes[shard], *self._whole.shape[1:])
            header = {"descr": self._whole.dtype.str, "fortran_order": False, "shape": shape}
            with path.open("r+b" if path.exists() else "wb") as stream:
                npy.write_array_header_1_0(stream, header)
                stream.seek(0, io.SEEK_END)
                stream.write(self._whole[batch.table.first_row + some].tobytes())


class _ParquetFiles(ShardFiles):
    """Parquet cannot be appended to, so a shard's rows wait in a file of Arrow streams."""

    def __init__(self, batches: Batches, folder: Path, k: int) -> None:
        super().__init__(batches, folder, k, ".parquet")

    def append(self, batch: Batch, rows: list[Indices]) -> None:
        assert isinstance(batch.table, ParquetTable)
        self._table = batch.table
        batch.table.spool(rows, [path.with_suffix(".arrows") for path in self.paths])

    def finish(self) -> None:
        for path in self.paths:
            self._table.unspool(path.with_suffix(".arrows"), path)


def shard_files(batches: Batches, folder: Path, k: int, verbatim: bool) -> ShardFiles:
    if batches.file.kind in ("text", "workbook"):
        return _TextFiles(batches, folder, k, verbatim)
    return (_ParquetFiles if batches.file.kind == "parquet" else _NpyFiles)(batches, folder, k)
