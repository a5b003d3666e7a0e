"""What `match` and `dedup` wrote, read back: a CSV or Parquet file, or a Delta table."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from facesig_spark.errors import InputError
from facesig_spark.sources import delta
from facesig_spark.sources.csv_head import HEAD_CHARACTERS, Head, find_head
from facesig_spark.sources.listing import entries
from facesig_spark.sources.reading import READERS, blaming
from facesig_spark.sources.split import Split
from facesig_spark.sources.spreadsheet_text import restore

_OPTIONAL = {"assignment", "evidence"}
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
            check_columns(_headers(file, columns), columns, file.origin)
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


def _headers(file: Split, columns: list[str]) -> list[str]:
    if file.reader == "parquet":
        return pq.read_schema(file.paths[0], filesystem=file.filesystem).names
    return _head(file, columns).headers


def _head(file: Split, columns: list[str]) -> Head:
    with file.open_text() as stream:
        return find_head(stream.read(HEAD_CHARACTERS), lambda row: len({*row} & {*columns}))


def _parquet(file: Split, schema: pa.Schema) -> Iterator[pa.Table]:
    with file.filesystem.open_input_file(file.paths[0]) as stream:
        for batch in pq.ParquetFile(stream).iter_batches():
            fields = [field for field in schema if field.name in batch.column_names]
            yield pa.table({field.name: batch[field.name].cast(field.type) for field in fields})


def _csv(file: Split, schema: pa.Schema) -> Iterator[pa.Table]:
    head = _head(file, schema.names)
    reading = pyarrow.csv.ReadOptions(use_threads=False, skip_rows=head.lines - 1)
    parsing = pyarrow.csv.ParseOptions(delimiter=head.delimiter, newlines_in_values=True)
    converting = pyarrow.csv.ConvertOptions(
        column_types=schema,
        null_values=[""],
        strings_can_be_null=True,
        include_columns=schema.names,
        include_missing_columns=True,
    )
    with file.open() as stream:
        for batch in pyarrow.csv.open_csv(stream, reading, parsing, converting):
            cells = [restore(own) if own.type == pa.string() else own for own in batch.columns]
            yield pa.table(cells, schema=schema)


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
