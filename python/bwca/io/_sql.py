"""Large CSV files and Parquet, through DuckDB.

DuckDB sees only scratch copies and links under names of ours, and columns only by position, so
nothing that a user names can become SQL, a glob or a URL.
"""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from bwca._memory import require
from bwca.io._file import USE_NPY, File
from bwca.io._table import Cells, Floats, Indices, Table

_STORED_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 16}  # 8 for other types.
_LEAST_BYTES_PER_STRING = 64  # In Python.


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def sandbox(
    parent: Path | None = None, readable: Path | None = None
) -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A database that can reach a scratch folder and one file, and no other host or extension."""
    with tempfile.TemporaryDirectory(prefix="bwca-", dir=parent) as scratch:
        database = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": "",
            }
        )
        database.execute("SET enable_progress_bar = false")
        database.execute(f"SET allowed_directories = [{literal(scratch)}]")
        if readable is not None:
            database.execute(f"SET allowed_paths = [{literal(readable.resolve())}]")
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
        is_single = all(self.types.get(column) == "FLOAT" for column in columns)
        kind, size = ("FLOAT", 4) if is_single else ("DOUBLE", 8)
        self._require_room(2 * size, columns)  # Apart, and then side by side.
        return self._fetch(columns, kind)

    def is_numeric(self, column: int) -> bool:
        return bool(self._is_plain_in_sample[column]) or super().is_numeric(column)

    @cached_property
    def _is_plain_in_sample(self) -> NDArray[np.bool_]:
        """One query for all columns, because the cost of any query grows with their number."""
        sample = self._fetch(self.columns, "DOUBLE", f"WHERE rowid % {self._sample_step} = 0")
        return np.asarray(np.isnan(sample).mean(axis=0) < 0.5)

    def _fetch(self, columns: Sequence[int], kind: str, rows: str = "") -> Floats:
        casts = ", ".join(f"coalesce({self._cast(c, kind)}, 'nan') AS v{c}" for c in columns)
        values = self._database.execute(f"SELECT {casts} FROM t {rows}").fetchnumpy()
        return np.column_stack([np.asarray(values[f"v{column}"]) for column in columns])

    def _cast(self, column: int, kind: str) -> str:
        if self.decimals == ",":  # A point must then fail the cast.
            return f"try_cast(replace(replace(c{column}, '.', '?'), ',', '.') AS {kind})"
        return f"try_cast(c{column} AS {kind})"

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


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class ParquetBatch(SqlTable):
    def __init__(
        self, file: File, schema: list[Any], database: duckdb.DuckDBPyConnection, scratch: Path
    ) -> None:
        super().__init__(file, [entry[0].strip() for entry in schema], database)
        self.stored_names = [entry[0] for entry in schema]
        self.types = {column: entry[1] for column, entry in enumerate(schema)}
        self._scratch = scratch

    def save(self, rows: Indices, path: Path) -> None:
        """Write some of the rows, which rise."""
        piece = self._scratch / "piece.parquet"
        wanted = "SELECT try_cast(unnest(string_split(?, ',')) AS BIGINT)"
        self._database.execute(
            f"COPY (FROM t WHERE rowid IN ({wanted}) ORDER BY rowid) TO {literal(piece)}",
            [",".join(map(str, rows.tolist()))],
        )
        piece.replace(path)


def parquet_batches(file: File, n_bytes: float, scratch: Path | None) -> Iterator[ParquetBatch]:
    """Each is valid until the next is asked for."""
    with sandbox(scratch, file.path) as (database, folder):
        link = folder / "table.parquet"
        link.symlink_to(file.path.resolve())
        scan = f"read_parquet({literal(link)}, hive_partitioning = false)"

        def ask(query: str) -> list[Any]:
            try:
                return database.execute(query).fetchall()
            except (duckdb.OutOfMemoryException, duckdb.InterruptException):
                raise
            except (duckdb.Error, UnicodeDecodeError) as error:
                cause = str(error).splitlines()[0].replace(str(link), file.path.name)
                raise file.error(f"the Parquet data is damaged ({cause})") from None

        schema = ask(f"DESCRIBE FROM {scan}")
        aliases = ", ".join(f"c{column}" for column in range(len(schema)))
        source = f"{scan} AS source({aliases})"
        table_bytes = _bytes_by_footer(ask, link)
        if n_bytes == math.inf:
            require(table_bytes, f"reading {file.path}", USE_NPY)
            # The footer counts a repeated text once.
            texts = [f"sum(strlen(c{c}))" for c, e in enumerate(schema) if e[1] == "VARCHAR"]
            lengths = ask(f"SELECT {', '.join(texts)} FROM {source}")[0] if texts else ()
            require(table_bytes + sum(filter(None, lengths)), f"reading {file.path}", USE_NPY)
        n_rows = ask(f"SELECT count(*) FROM {scan}")[0][0]
        row_bytes = max(8 * len(schema), max(table_bytes, link.stat().st_size) / max(n_rows, 1))
        size = int(min(n_rows, n_bytes / row_bytes)) + 1
        for first in range(0, max(n_rows, 1), size):
            within = f"WHERE file_row_number BETWEEN {first} AND {first + size - 1}"
            ask(f"CREATE OR REPLACE TABLE t AS FROM {source} {within if size <= n_rows else ''}")
            batch = ParquetBatch(file, schema, database, folder)
            batch.first_row = first
            yield batch


def _bytes_by_footer(ask: Callable[[str], list[Any]], path: Path) -> float:
    """The least that a Parquet file's values take in the database."""
    counts = ask(f"SELECT type, sum(num_values) FROM parquet_metadata({literal(path)}) GROUP BY 1")
    return float(sum(_STORED_BYTES.get(kind, 8) * n_values for kind, n_values in counts))


def read_parquet(file: File) -> Table:
    (table,) = parquet_batches(file, math.inf, None)
    return table


def join_parquet(pieces: Sequence[Path], names: Sequence[str], path: Path) -> None:
    """Turn what `ParquetBatch.save` wrote into one file, with the columns' own names."""
    with sandbox(path.parent) as (database, scratch):
        moved = [piece.replace(scratch / f"{at}.parquet") for at, piece in enumerate(pieces)]
        columns = ", ".join(f"c{column} AS {quoted(name)}" for column, name in enumerate(names))
        scan = f"read_parquet([{', '.join(map(literal, moved))}], hive_partitioning = false)"
        database.execute(
            f"COPY (SELECT {columns} FROM {scan}) TO {literal(scratch / 'all.parquet')}"
        )
        (scratch / "all.parquet").replace(path)
