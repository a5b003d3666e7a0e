"""The one way in to every reader.

A reader is a module of `formats` with `read(split, options) -> Iterator[Rows]`. It finds
the cells and says where they were; what they may hold is decided in `cells`, once for all formats.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain

import pyarrow as pa

from facesig_spark.errors import InputError
from facesig_spark.signature.quartets import QUARTETS
from facesig_spark.sources.cells import detection_rows, quartet_rows
from facesig_spark.sources.cells.arrays import repeated
from facesig_spark.sources.cells.headers import layout_of
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.failures import blaming, resumed
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

READERS = {
    **dict.fromkeys(["csv", "tsv", "txt"], "delimited"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["json", "jsonl", "ndjson"], "json_files"),
    **dict.fromkeys(["xlsx", "xlsm", "xls"], "excel"),
    "rttm": "rttm",
    "vtt": "webvtt",
}


def read(split: Split, options: ReadOptions) -> Iterator[pa.Table]:
    """The split's quartets, in tables of the schema `QUARTETS`.

    Bad input is an InputError, and storage that keeps failing a ReadFailure.
    """
    reader = import_module(f"{__package__}.formats.{split.reader}")

    def tables() -> Iterator[pa.Table]:
        batches = (_with_video(rows, split.video_id) for rows in reader.read(split, options))
        return filter(len, _quartets(batches, split.origin, options))

    with blaming(split.origin):
        yield from resumed(tables)


def check(table: pa.Table, origin: str, options: ReadOptions) -> pa.Table:
    """Rows that come from no file, such as a DataFrame's, checked by the same rules."""
    with blaming(origin):
        layout = layout_of(table.column_names, options.columns, origin)
        if "video_id" not in layout:
            raise InputError(
                f"{origin}: no video_id column. If it has another name, give --column video_id=NAME"
            )

        def rows(batch: pa.RecordBatch) -> Rows:
            def place(row: int) -> str:
                values = (
                    f"{column.header}={batch[column.position].slice(row, 1).to_pylist()[0]!r:.60}"
                    for column in layout.values()
                )
                return f"{origin}, the row with {', '.join(values)}"

            return Rows.of(layout, batch.columns, place)

        tables = list(_quartets(map(rows, table.combine_chunks().to_batches()), origin, options))
    return pa.concat_tables(tables) if tables else pa.Table.from_batches([], QUARTETS)


def _with_video(rows: Rows, video_id: str) -> Rows:
    if "video_id" not in rows.cells:
        if not len(rows):
            rows = Rows.from_text(rows.cells, [[""] * len(rows.cells)], rows.place)
        rows.cells["video_id"] = repeated(video_id, len(rows))
    return rows


def _quartets(batches: Iterable[Rows], origin: str, options: ReadOptions) -> Iterator[pa.Table]:
    batches = filter(len, batches)
    if (first := next(batches, None)) is None:
        return
    if "time" in first.cells:
        yield from detection_rows.quartets(chain([first], batches), origin, options)
    else:
        yield from quartet_rows.quartets(chain([first], batches), options)
