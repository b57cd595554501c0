"""Large CSV files and Parquet, through DuckDB.

DuckDB sees only scratch copies and links under names of ours, and columns only by position, so
nothing that a user names can become SQL, a glob or a URL.
"""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from bwca.io._file import File
from bwca.io._table import Cells, Floats, Indices, Table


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
        yield database, Path(scratch)


def csv_scan(path: Path, delimiter: str, types: Sequence[str]) -> str:
    """SQL that reads a headerless file strictly, as columns c0, c1 and so on."""
    columns = ", ".join(f"c{column}: {literal(kind)}" for column, kind in enumerate(types))
    return (
        f"read_csv({literal(path)}, columns = {{{columns}}}, delim = {literal(delimiter)}, "
        "auto_detect = false, header = false, quote = '\"', escape = '\"', "
        "hive_partitioning = false)"
    )


class SqlTable(Table):
    def __init__(self, file: File, names: list[str], database: duckdb.DuckDBPyConnection) -> None:
        super().__init__(file, names, database.execute("SELECT count(*) FROM t").fetchall()[0][0])
        self._database = database

    def _cells(self, column: int) -> Cells:
        query = f"SELECT coalesce(c{column}::VARCHAR, '') AS cell FROM t"
        cells = self._database.execute(query).fetchnumpy()["cell"]
        return np.fromiter(map(str.strip, cells), object, len(cells))

    def _floats(self, columns: Sequence[int]) -> Floats:
        kind = "FLOAT" if all(self.types.get(c) == "FLOAT" for c in columns) else "DOUBLE"
        casts = ", ".join(f"coalesce(try_cast(c{c} AS {kind}), 'nan') AS v{c}" for c in columns)
        values = self._database.execute(f"SELECT {casts} FROM t").fetchnumpy()
        return np.column_stack([np.asarray(values[f"v{column}"]) for column in columns])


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
            except (duckdb.Error, UnicodeDecodeError) as error:
                cause = str(error).splitlines()[0].replace(str(link), file.path.name)
                raise file.error(f"the Parquet data is damaged ({cause})") from None

        schema = ask(f"DESCRIBE FROM {scan}")
        n_rows = ask(f"SELECT count(*) FROM {scan}")[0][0]
        row_bytes = max(8 * len(schema), file.path.stat().st_size / max(n_rows, 1))
        size = int(min(n_rows, n_bytes / row_bytes)) + 1
        aliases = ", ".join(f"c{column}" for column in range(len(schema)))
        for first in range(0, max(n_rows, 1), size):
            rows = f"WHERE file_row_number BETWEEN {first} AND {first + size - 1}" * (
                size <= n_rows
            )
            ask(f"CREATE OR REPLACE TABLE t AS FROM {scan} AS source({aliases}) {rows}")
            batch = ParquetBatch(file, schema, database, folder)
            batch.first_row = first
            yield batch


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
