"""Large CSV files and Parquet, through DuckDB.

DuckDB sees only scratch copies under names of ours, and columns only by position, so nothing that
a user names can become SQL, a glob or a URL.
"""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np

from bwca.io._file import File
from bwca.io._table import Cells, Floats, Table


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def sandbox() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A database that can reach one scratch folder, and no other file, host or extension."""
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


def read_parquet(file: File) -> Table:
    with sandbox() as (database, scratch):
        copy = shutil.copyfile(file.path, scratch / "table.parquet")
        scan = f"read_parquet({literal(copy)}, hive_partitioning = false)"
        try:
            schema = database.execute(f"DESCRIBE FROM {scan}").fetchall()
            aliases = ", ".join(f"c{column}" for column in range(len(schema)))
            database.execute(f"CREATE TABLE t AS FROM {scan} AS source({aliases})")
        except (duckdb.Error, UnicodeDecodeError) as error:
            cause = str(error).splitlines()[0].replace(str(copy), file.path.name)
            raise file.error(f"the Parquet data is damaged ({cause})") from None
    table = SqlTable(file, [entry[0].strip() for entry in schema], database)
    table.types = {column: entry[1] for column, entry in enumerate(schema)}
    return table
