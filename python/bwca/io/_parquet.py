"""Parquet and Feather, through Arrow, which holds each value in the type that the file gave it."""

import base64
import json
import math
import os
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import compute, types

from bwca._errors import InputError
from bwca._geometry import WGS84
from bwca._memory import require
from bwca._suspicion import warn
from bwca.io._file import USE_NPY, File
from bwca.io._formats import parquet_parts
from bwca.io._numbers import as_numpy, mostly_numbers
from bwca.io._table import Cells, Floats, Indices, Table
from bwca.io._wording import count

_STORED_BYTES = {"BOOLEAN": 1 / 8, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}  # 8 for other types.
_ARROW_MARKS = (b"ARRO", b"FEA1", b"\xff" * 4)
_ROWS_AT_ONCE = 4096
_ROW_GROUP_BYTES = 64_000_000
_VIEWED = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}
_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


class ParquetTable(Table):
    def __init__(self, file: File, stored: pa.Table, leaves: list[Any]) -> None:
        super().__init__(file, [name.strip() for name in stored.column_names], stored.num_rows)
        self.stored = stored
        self.leaves = leaves  # The columns as Parquet itself describes them.
        self._intervals = {leaf.path for leaf in leaves if leaf.converted_type == "INTERVAL"}
        index = (stored.schema.pandas_metadata or {}).get("index_columns", ())
        self.index_columns = [c for c, name in enumerate(stored.column_names) if name in index]

    def __getstate__(self) -> dict[str, Any]:
        """The leaves cannot be pickled, and serve only for writing."""
        return vars(self) | {"leaves": []}

    def _plain(self, column: int) -> pa.ChunkedArray:
        """With categories spelled out, and durations as counts of their unit."""
        values = self.stored.column(column)
        if types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        return values.cast(pa.int64()) if types.is_duration(values.type) else values

    def stored_type(self, column: int) -> pa.DataType:
        return self.stored.field(column).type

    def is_numeric(self, column: int) -> bool:
        values = self._plain(column)
        if values.type in _TEXT:
            return mostly_numbers(self.text(column)[self._sample_rows])
        return _is_number(values.type) and values.null_count < self.n_rows

    def is_vector(self, column: int) -> bool:
        kind = self.storage_type(column)
        return isinstance(kind, _LISTS) and _is_number(kind.value_type)

    def vectors(self, column: int) -> Floats:
        if not self.is_vector(column):
            return super().vectors(column)
        lists = self.stored.column(column).cast(self.storage_type(column))
        lengths = compute.list_value_length(lists).fill_null(0).to_numpy()
        if not lengths.all():
            raise self.error(int(np.argmin(lengths)), column, "the list is missing or empty")
        width = int(np.bincount(lengths).argmax())
        if (lengths != width).any():
            row = int(np.argmax(lengths != width))
            cause = f"the list has {count(lengths[row], 'number')}, and others have {width:,}"
            raise self.error(row, column, cause)
        is_single = lists.type.value_type in (pa.float16(), pa.float32())
        self._require_room(width * (4 if is_single else 8), [column])
        kind = pa.float32() if is_single else pa.float64()
        parts = [part.flatten().cast(kind, safe=False) for part in lists.chunks]
        values = np.concatenate([part.to_numpy(zero_copy_only=False) for part in parts])
        if not np.isfinite([values.min(), values.max()]).all():
            row, item = divmod(int(np.argmin(np.isfinite(values))), width)
            raise self.error(row, column, f"number {item + 1} of the list is missing or infinite")
        return values.reshape(-1, width)

    def spelled(self, column: int) -> Cells:
        self._require_room(self.BYTES_PER_STRING, [column])
        values = self._plain(column)
        kind = values.type
        if self.stored.field(column).name in self._intervals:
            return np.fromiter(map(_spell_interval, values.to_pylist()), object, self.n_rows)
        if types.is_floating(kind):  # Arrow would spell 1.0 as 1.
            return np.where(
                values.is_null(), np.array(None), values.to_numpy().astype(str).astype(object)
            )
        if kind in _TEXT or types.is_primitive(kind) or types.is_decimal(kind):
            values = values.cast(pa.large_string())
            if types.is_temporal(kind):
                values = compute.replace_substring_regex(values, r"\.0+($|[Z+-])", r"\1")
            values = values.cast(pa.large_binary())  # Damaged text must not stop the reading.
        return np.fromiter(map(_spell, values.to_pylist()), object, self.n_rows)

    def text(self, column: int) -> Cells:
        cells = (cell.strip() if cell else "" for cell in self.spelled(column))
        return np.fromiter(cells, object, self.n_rows)

    def _column(self, column: int) -> Floats:
        values = self._plain(column)
        if types.is_decimal(values.type):  # Arrow rounds correctly only from text.
            values = values.cast(pa.string())
        try:
            return as_numpy(values.cast(pa.float64(), safe=False))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return self._convert(column, pa.chunked_array([pa.array(self.text(column))]))

    def take(self, column: int, rows: Indices) -> pa.ChunkedArray:
        kind = _without_views(self.stored.field(column)).type
        return self.stored.column(column).cast(kind).take(rows)

    def spool(self, rows: Sequence[Indices], paths: Sequence[Path]) -> None:
        """Append some rows to each file, as an Arrow stream."""
        schema = pa.schema(map(_without_views, self.stored.schema))
        whole = self.stored.cast(schema).combine_chunks()  # Once, not in every `take`.
        for some, path in zip(rows, paths, strict=True):
            with path.open("ab") as stream, pa.ipc.new_stream(stream, schema) as writer:
                writer.write_table(whole.take(some))

    def unspool(self, spooled: Path, path: Path) -> None:
        """Replace what `spool` wrote, of this and other batches, by one Parquet file."""

        def pieces(stream: BinaryIO) -> Iterator[pa.RecordBatch]:
            while stream.tell() < spooled.stat().st_size:
                yield from pa.ipc.open_stream(stream)

        with spooled.open("rb") as stream:
            write_parquet(path, self.stored.schema, pieces(stream), self.leaves)
        spooled.unlink()


def _is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def _without_views(field: pa.Field) -> pa.Field:
    """Arrow can neither take rows from, nor always write, its views of text."""
    kind = field.type
    inner = [_without_views(kind.field(i)) for i in range(kind.num_fields)]
    if all(own == kind.field(i) for i, own in enumerate(inner)):
        return field.with_type(_VIEWED.get(kind.id, kind))
    if types.is_map(kind):
        return field.with_type(pa.map_(*inner[0].type))
    if types.is_fixed_size_list(kind):
        return field.with_type(pa.list_(inner[0], kind.list_size))
    return field.with_type(pa.struct(inner) if types.is_struct(kind) else pa.large_list(inner[0]))


def _spell_interval(value: bytes | None) -> str | None:
    """As in ISO 8601."""
    if value is None:
        return None
    months, days, milliseconds = struct.unpack("<3I", value)
    return f"P{months}M{days}DT{milliseconds / 1000}S"


def _spell(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


def parquet_batches(file: File, n_bytes: float = math.inf) -> Iterator[ParquetTable]:
    """Tables of about so many bytes; by default, one table."""
    leaves: list[Any] = []
    first_row = 0
    parts = parquet_parts(file.path) if file.path.is_dir() else []
    read = _folder_pieces if parts else _file_pieces
    keys = _partition(parts[0].relative_to(file.path)) if parts else {}
    for stored in _gather(read(file, n_bytes, leaves), n_bytes):
        table = ParquetTable(file, stored, leaves)
        table.partition_columns = [c for c, name in enumerate(stored.column_names) if name in keys]
        table.first_row, first_row = first_row, first_row + table.n_rows
        yield table


def geometry_of(file: File, schema: pa.Schema) -> dict[str, Any] | None:
    """The "name", "encoding" and "crs" of GeoParquet's main geometry, if the table has one."""
    if (text := (schema.metadata or {}).get(b"geo")) is None:
        return None
    try:
        metadata = json.loads(text)
        name = metadata["primary_column"]
        about = metadata["columns"][name]
        # GeoParquet's default is longitude and latitude, and its null means unknown.
        found = {"name": name, "encoding": str(about["encoding"]), "crs": about.get("crs", WGS84)}
    except (ValueError, KeyError, TypeError):
        raise file.error("its GeoParquet metadata is damaged") from None
    return found if name in schema.names else None


@contextmanager
def _reading(file: File) -> Iterator[tuple[BinaryIO, bytes]]:
    """The stream, and the mark at its start."""
    with file.path.open("rb") as stream:
        mark = stream.peek(4)[:4]
        try:
            yield stream, mark
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            name = "Arrow" if mark in _ARROW_MARKS else "Parquet"
            raise file.error(f"the {name} data is damaged ({str(error).splitlines()[0]})") from None


def _file_pieces(file: File, n_bytes: float, leaves: list[Any]) -> Iterator[pa.RecordBatch]:
    """Sets `leaves` to the file's columns as Parquet describes them."""
    with _reading(file) as (stream, mark):
        if mark in _ARROW_MARKS:
            yield from _arrow_pieces(file, stream, mark, n_bytes)
        else:
            reader = _open(stream, _int96_unit(file, stream))
            leaves[:] = reader.schema
            yield from _pieces(file, reader, n_bytes)


def _arrow_pieces(
    file: File, stream: BinaryIO, mark: bytes, n_bytes: float
) -> Iterator[pa.RecordBatch]:
    if n_bytes == math.inf:
        require(file.path.stat().st_size, f"reading {file.path}", USE_NPY)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if mark == b"ARRO":
        reader = pa.ipc.open_file(stream, options=options)
        pieces = map(reader.get_batch, range(reader.num_record_batches))
    elif mark == b"FEA1":
        raise file.error("this is Feather of version 1; save it as version 2")
    else:
        pieces = reader = pa.ipc.open_stream(stream, options=options)
    yield pa.RecordBatch.from_pylist([], reader.schema)
    size = 0
    for piece in pieces:
        piece.validate(full=True)  # Arrow trusts the offsets in its own format.
        size += piece.get_total_buffer_size()
        if n_bytes == math.inf:  # Compressed data does not state its size.
            require(size, f"reading beyond {size // 10**6:,} MB of {file.path}", USE_NPY)
        yield piece


def _folder_pieces(folder: File, n_bytes: float, leaves: list[Any]) -> Iterator[pa.RecordBatch]:
    """The parts as one table, with a column for each key of folders named key=value."""
    parts = [File(path) for path in parquet_parts(folder.path)]
    keys = [_partition(part.path.relative_to(folder.path)) for part in parts]
    schemas, least = [], 0.0
    for part, own in zip(parts, keys, strict=True):
        with _reading(part) as (stream, _):
            reader = _open(stream, _int96_unit(part, stream))
        schemas.append(reader.schema_arrow)
        least += _least_bytes(reader)
        if sorted(schemas[-1].names) != sorted(schemas[0].names) or own.keys() != keys[0].keys():
            raise part.error(f"its columns are not those of {parts[0].path}")
        if geometry_of(part, schemas[-1]) != geometry_of(parts[0], schemas[0]):
            raise part.error(f"its geometry or reference system is not that of {parts[0].path}")
    if n_bytes == math.inf:
        require(least, f"reading {folder.path}", USE_NPY)
    added = [name for name in keys[0] if name not in schemas[0].names]
    with _joining(folder):
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    for part, own in zip(parts, keys, strict=True):
        for piece in _file_pieces(part, n_bytes, leaves):
            with _joining(folder):
                piece = piece.select(schema.names).cast(schema)
            for name in added:
                value = pa.scalar(own[name], pa.string())
                piece = piece.append_column(name, pa.repeat(value, len(piece)))
            yield piece.replace_schema_metadata(schema.metadata)


@contextmanager
def _joining(folder: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowTypeError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise folder.error(f"the parts disagree on a column's type ({error})") from None


def _partition(path: Path) -> dict[str, str | None]:
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _open(stream: BinaryIO, int96_unit: str) -> Any:
    from pyarrow import parquet  # slow to load, and every reader loads this module

    return parquet.ParquetFile(
        stream,
        buffer_size=1 << 20,
        pre_buffer=False,
        coerce_int96_timestamp_unit=int96_unit,
        arrow_extensions_enabled=True,
    )


def _int96_unit(file: File, stream: BinaryIO) -> str:
    """Spark's timestamps have nanoseconds, in which 64 bits hold only the years 1677 to 2262."""

    def counts(unit: str) -> Iterator[Indices]:
        reader = _open(stream, unit)
        paths = [leaf.path for leaf in reader.schema if leaf.physical_type == "INT96"]
        for batch in reader.iter_batches(columns=paths, use_threads=False) if paths else ():
            yield from _timestamps(batch.to_struct_array())

    if all((np.abs(micros) < 2**63 // 1000).all() for micros in counts("us")):
        return "ns"
    # Whether any has nanoseconds. Out of range, both sides overflow to the same value.
    if any((us * 1000 != ns).any() for us, ns in zip(counts("us"), counts("ns"), strict=True)):
        message = f"{file.path} has INT96 timestamps beyond the years 1677 to 2262"
        warn(f"{message}, so all lose their nanoseconds")
    return "us"


def _timestamps(values: pa.Array) -> Iterator[Indices]:
    """The timestamps at any depth of nesting, as counts of their unit."""
    if types.is_timestamp(values.type):
        yield values.drop_null().cast(pa.int64()).to_numpy()
    elif types.is_nested(values.type):
        for inner in values.flatten() if types.is_struct(values.type) else [values.values]:
            yield from _timestamps(inner)


def _least_bytes(reader: Any) -> float:
    groups = map(reader.metadata.row_group, range(reader.num_row_groups))
    chunks = (group.column(c) for group in groups for c in range(group.num_columns))
    return float(sum(_STORED_BYTES.get(c.physical_type, 8) * c.num_values for c in chunks))


def _pieces(file: File, reader: Any, n_bytes: float) -> Iterator[pa.RecordBatch]:
    groups = [reader.metadata.row_group(g) for g in range(reader.num_row_groups)]
    least = _least_bytes(reader)
    if n_bytes == math.inf:
        require(least, f"reading {file.path}", USE_NPY)
    if reader.metadata.num_rows == 0:
        yield pa.RecordBatch.from_pylist([], reader.schema_arrow)
    whole = max(1, least, sum(group.total_byte_size for group in groups))
    n_rows = 1 + int(min(_ROWS_AT_ONCE, n_bytes / whole * max(1, reader.metadata.num_rows)))
    size = 0
    for group in range(len(groups)):  # Arrow cannot join nested categories across groups.
        for piece in reader.iter_batches(n_rows, [group], use_threads=False):
            size += piece.get_total_buffer_size()
            if n_bytes == math.inf and size > 2 * least:  # The footer has no lengths of texts.
                require(size, f"reading beyond {size // 10**6:,} MB of {file.path}", USE_NPY)
            yield piece


def _gather(pieces: Iterable[pa.RecordBatch], n_bytes: float) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    size = 0
    for piece in pieces:
        if size >= n_bytes and len(piece) and any(map(len, held)):
            yield pa.Table.from_batches(held)
            held, size = [], 0
        held.append(piece)
        size += piece.get_total_buffer_size()
    if held:
        yield pa.Table.from_batches(held)


def write_parquet(
    path: Path, schema: pa.Schema, pieces: Iterable[pa.RecordBatch], leaves: Sequence[Any] = ()
) -> None:
    """`leaves` are those of the `ParquetTable` that columns were taken from."""
    from pyarrow import parquet

    # Arrow writes all timestamps as INT96 or none, and the others would lose their unit and zone.
    has_int96 = any(leaf.physical_type == "INT96" for leaf in leaves)
    as_int96 = has_int96 and not any(leaf.logical_type.type == "TIMESTAMP" for leaf in leaves)
    plain = pa.schema(map(_without_views, schema), schema.metadata)
    with (
        path.open("wb") as stream,
        parquet.ParquetWriter(stream, plain, use_deprecated_int96_timestamps=as_int96) as writer,
    ):
        # Parquet has one type of text, and this says how Arrow held it.
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(schema.serialize())})
        for group in _gather(pieces, _ROW_GROUP_BYTES):
            # With several dictionaries, Arrow writes categories in a way that Polars 1 cannot read.
            writer.write_table(group.unify_dictionaries())
    if any(leaf.converted_type == "INTERVAL" for leaf in leaves):
        _mark_intervals(path, leaves)


def _mark_intervals(path: Path, leaves: Sequence[Any]) -> None:
    """Arrow holds an INTERVAL as 12 plain bytes, so the footer must get its type back."""
    from pyarrow import parquet

    def plain(leaves: Iterable[Any]) -> list[Any]:
        kinds = ("NONE", "INTERVAL")
        return [leaf for leaf in leaves if leaf.length == 12 and leaf.converted_type in kinds]

    with path.open("r+b") as stream:
        written = plain(parquet.ParquetFile(stream).schema)
        stream.seek(-8, os.SEEK_END)
        start = stream.seek(-8 - int.from_bytes(stream.read(4), "little"), os.SEEK_END)
        footer, at = bytearray(stream.read()[:-8]), 0
        for leaf, original in zip(written, plain(leaves), strict=True):
            # In Thrift's compact form: fixed bytes, 12 of them, any repetition, and the name.
            element = rb"\x15\x0e\x15\x18\x15.\x18[\x80-\xff]*." + re.escape(leaf.name.encode())
            found = re.compile(element + rb"(?=[\x00\x55])", re.DOTALL).search(footer, at)
            if found is None:
                raise InputError(f"column {leaf.name} cannot keep its type in Parquet; write CSV")
            at = found.end()
            if original.converted_type == "INTERVAL":
                # Field 6 is 21. A field id that follows counts from there, and not from field 4.
                footer[at : at + 1] = b"\x25\x2a" + (b"\x35" if footer[at] else b"\x00")
        stream.seek(start)
        stream.write(footer + len(footer).to_bytes(4, "little") + b"PAR1")
