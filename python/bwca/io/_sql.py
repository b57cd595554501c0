"""Large CSV files, through DuckDB.

DuckDB sees only scratch copies under names of ours, and columns only by position, so
nothing that a user names can become SQL, a glob or a URL.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray

from bwca._memory import require
from bwca.io._file import USE_NPY, File
from bwca.io._table import Cells, Floats, Table

_LEAST_BYTES_PER_STRING = 64  # In Python.


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def sandbox() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A database that can reach a scratch folder, and no other file, host or extension."""
    with tempfile.TemporaryDirectory(prefix="bwca-") as scratch:
        database = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": "",
            }
        )
        database.execute("SET enable_progress_bar = false")
        database.execute(f"SET allowed_directories = [{literal(scratch)}]")
        database.execute("SET enable_external_access = false")
        try:
            yield database, Path(scratch)
        except duckdb.OutOfMemoryException as error:
            raise MemoryError(str(error).splitlines()[0]) from None


def csv_scan(path: Path, delimiter: str, types: Sequence[str]) -> str:
    """SQL that reads a headerless file strictly, as columns c0, c1 and so on."""
    columns = ", ".join(f"c{column}: {literal(kind)}" for column, kind in enumerate(types))
    return (
        f"read_csv({literal(path)}, columns = {{{columns}}}, delim = {literal(delimiter)}, "
        "auto_detect = false, header = false, quote = '\"', escape = '\"', "
        "new_line = '\\n', hive_partitioning = false)"
    )


class SqlTable(Table):
    def __init__(self, file: File, names: list[str], database: duckdb.DuckDBPyConnection) -> None:
        super().__init__(file, names, database.execute("SELECT count(*) FROM t").fetchall()[0][0])
        self._database = database

    def _cells(self, column: int) -> Cells:
        self._require_room(_LEAST_BYTES_PER_STRING, [column])
        query = f"SELECT coalesce(c{column}::VARCHAR, '') AS cell FROM t"
        cells = self._database.execute(query).fetchnumpy()["cell"]
        return np.fromiter(map(str.strip, cells), object, len(cells))

    def _floats(self, columns: Sequence[int]) -> Floats:
        self._require_room(2 * 8, columns)  # Apart, and then side by side.
        return self._fetch(columns)

    def is_numeric(self, column: int) -> bool:
        return bool(self._is_plain_in_sample[column]) or super().is_numeric(column)

    @cached_property
    def _is_plain_in_sample(self) -> NDArray[np.bool_]:
        """One query for all columns, because the cost of any query grows with their number."""
        sample = self._fetch(self.columns, f"WHERE rowid % {self._sample_step} = 0")
        return np.asarray(np.isnan(sample).mean(axis=0) < 0.5)

    def _fetch(self, columns: Sequence[int], rows: str = "") -> Floats:
        casts = ", ".join(f"coalesce({self._cast(c)}, 'nan') AS v{c}" for c in columns)
        values = self._database.execute(f"SELECT {casts} FROM t {rows}").fetchnumpy()
        return np.column_stack([np.asarray(values[f"v{column}"]) for column in columns])

    def _cast(self, column: int) -> str:
        if self.decimals == ",":  # A point must then fail the cast.
            return f"try_cast(replace(replace(c{column}, '.', '?'), ',', '.') AS DOUBLE)"
        return f"try_cast(c{column} AS DOUBLE)"

    def _require_room(self, cell_bytes: int, columns: Sequence[int]) -> None:
        what = f"reading {self.titles(columns)} of {self.file.path}"
        require(cell_bytes * self.n_rows * len(columns), what, USE_NPY)


def read_regular_csv(file: File, body: str, delimiter: str, names: list[str]) -> Table | None:
    """The table, or None if a row is blank, ragged or oddly quoted."""
    with sandbox() as (database, scratch):
        copy = scratch / "table.csv"
        copy.write_bytes(body.encode())
        scan = csv_scan(copy, delimiter, ["VARCHAR"] * len(names))
        try:
            database.execute(f"CREATE TABLE t AS FROM {scan}")
        except duckdb.InvalidInputException:
            return None
    blank = " AND ".join(f"coalesce(trim(c{column}), '') = ''" for column in range(len(names)))
    if database.execute(f"SELECT 1 FROM t WHERE {blank} LIMIT 1").fetchall():
        return None
    return SqlTable(file, names, database)
