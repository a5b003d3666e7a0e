"""What `match` and `dedup` wrote, read back: a CSV or Parquet file, or a Delta table."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.arrays import matches
from facesig_spark.sources.cells.numbers import DecimalMark, numbers
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.failures import blaming
from facesig_spark.sources.formats import delimited, delta
from facesig_spark.sources.formats.csv_head import HEAD_CHARACTERS, Head, find_columns
from facesig_spark.sources.listing import entries
from facesig_spark.sources.reading import READERS
from facesig_spark.sources.split import Split

_OPTIONAL = {"assignment", "evidence", "outcome", "face_evalue", "motion_evalue"}
_OPTIONAL |= {"query_footage", "query_frame_rate"}
_ALWAYS = ("query_id", "rank", "accepted", "video_a", "video_b", "relation")
_WITH_A_VIDEO = ("offset", "speed", "query_start", "query_end")


def plan_results(given: str, columns: list[str]) -> list[Split]:
    """Their headers are checked here, before Spark starts."""
    files: list[Split] = []
    with blaming(given):
        for entry in entries(given):
            reader = READERS.get(entry.name.rpartition(".")[2].lower())
            if not entry.info.is_file:
                files += delta.active_files(entry)
            elif reader in ("delimited", "parquet"):
                size, paths = entry.info.size, (entry.info.path,)
                files.append(Split(entry.origin, size, reader, "", entry.filesystem, paths))
            else:
                raise InputError(f"{entry.origin}: results are CSV, Parquet or a Delta table")
    if not files:
        raise InputError(f"{given}: no results there")
    for file in files:
        with blaming(file.origin):
            check_columns(headers_of(file, columns), columns, file.origin)
    return files


def check_columns(found: list[str], wanted: list[str], origin: str) -> None:
    if "ref_id" in found:
        raise InputError(f"{origin} is in the vsc format. Run `match` with --report instead")
    if missing := [name for name in wanted if name not in {*found, *_OPTIONAL}]:
        raise InputError(
            f"{origin} is not what `match` or `dedup` writes: it has no column {missing[0]}"
        )


def read_results(file: Split, schema: pa.Schema) -> Iterator[pa.Table]:
    with blaming(file.origin):
        done = 0
        for rows in (_parquet if file.reader == "parquet" else _csv)(file, schema):
            _check_cells(rows, file.origin, done)
            done += len(rows)
            yield rows


def headers_of(file: Split, columns: list[str]) -> list[str]:
    if file.reader == "parquet":
        with file.filesystem.open_input_file(file.paths[0]) as stream:
            return pq.read_schema(stream).names
    return _head(file, columns).headers


def _head(file: Split, columns: list[str]) -> Head:
    with file.open_text() as stream:
        return find_columns(stream.read(HEAD_CHARACTERS), columns)


def _parquet(file: Split, schema: pa.Schema) -> Iterator[pa.Table]:
    with file.filesystem.open_input_file(file.paths[0]) as stream:
        for batch in pq.ParquetFile(stream).iter_batches():
            fields = [field for field in schema if field.name in batch.column_names]
            yield pa.table({field.name: batch[field.name].cast(field.type) for field in fields})


def _csv(file: Split, schema: pa.Schema) -> Iterator[pa.Table]:
    """It may have been through a spreadsheet."""
    head, mark, first = _head(file, schema.names), DecimalMark(), 0
    fields = [field for field in schema if field.name in head.headers]
    numeric = [field.name for field in fields if field.type not in (pa.string(), pa.bool_())]
    for columns in delimited.text_batches(file, head, "utf-8"):
        place = partial(delimited.place_of, file, head, "utf-8", first)
        rows = Rows(dict(zip(head.headers, columns, strict=True)), place)
        rows.decimal_comma, first = head.delimiter == ";", first + len(columns[0])
        mark.settle(rows, numeric)
        is_filled = reduce(np.logical_or, (matches(cells, r"\S") for cells in columns))
        yield pa.table({field.name: _typed(rows, field) for field in fields}).filter(is_filled)


def _typed(rows: Rows, field: pa.Field) -> pa.Array:
    if field.type not in (pa.string(), pa.bool_()):
        return pa.array(numbers(rows, field.name), from_pandas=True).cast(field.type)
    text = pc.utf8_trim_whitespace(delimited.names_in(rows.cells[field.name]).cast(pa.string()))
    return pc.if_else(pc.equal(text, ""), None, text).cast(field.type)


def _check_cells(rows: pa.Table, origin: str, rows_before: int) -> None:
    def refuse(flags: pa.ChunkedArray, problem: str) -> None:
        if (row := pc.index(flags, True).as_py()) >= 0:
            raise InputError(f"{origin}, row {rows_before + row + 1} of the data: {problem}")

    for name, cells in zip(rows.column_names, rows.columns, strict=True):
        if name in _ALWAYS:
            refuse(cells.is_null(), f"{name} is empty")
        if name in _WITH_A_VIDEO and "video_id" in rows.column_names:
            refuse(pc.and_(cells.is_null(), rows["video_id"].is_valid()), f"{name} is empty")
        if pa.types.is_floating(cells.type):
            refuse(pc.invert(pc.is_finite(cells)), f"{name} is not a finite number")
        if name == "speed":
            refuse(pc.less_equal(cells, 0), "speed must be above 0")
