"""The one way in to every reader.

A reader is a module of `formats` with `read(split, options) -> Iterator[Rows]`. It finds
the cells and says where they were; what they may hold is decided in `cells`, once for all formats.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import chain

import pyarrow as pa

from facesig_spark.errors import InputError
from facesig_spark.signature.quartets import QUARTETS
from facesig_spark.sources.cells import detection_rows, quartet_rows
from facesig_spark.sources.cells.arrays import repeated
from facesig_spark.sources.cells.headers import layout_of
from facesig_spark.sources.cells.rows import Rows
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
    """The split's quartets, in tables of the schema `QUARTETS`. Bad input is an InputError."""
    reader = import_module(f"{__package__}.formats.{split.reader}")
    with blaming(split.origin):
        batches = (_with_video(rows, split.video_id) for rows in reader.read(split, options))
        yield from filter(len, _quartets(batches, split.origin, options))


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


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Parsers fail on damaged files in many ways. To the user they are all one bad file."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"{origin}: not {error.encoding.upper()} text. Save it as UTF-8 or, for CSV and RTTM, "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    except Exception as error:
        raise InputError(f"{origin}: can't be read: {str(error).strip():.300}") from error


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
