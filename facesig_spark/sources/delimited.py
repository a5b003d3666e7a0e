"""CSV and TSV, streamed."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from facesig_spark.errors import InputError
from facesig_spark.sources.headers import MAX_TITLE_ROWS, header_position, layout_of, likeness
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.rows import Rows, partition_columns, partition_headers
from facesig_spark.sources.split import Split
from facesig_spark.sources.spreadsheet_text import restore

BLOCK_BYTES = 4 * 2**20  # Arrow reads up to 32 blocks ahead; also the limit on one row
HEAD_CHARACTERS = 2**16


class Head(NamedTuple):
    delimiter: str
    headers: list[str]
    lines: int  # up to and including the header
    has_rows: bool


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    head = _head(split, options)
    headers = partition_headers(head.headers, split.partition)
    layout = layout_of(headers, options.columns, split.origin)
    if not head.has_rows:
        yield Rows.from_text(layout, [], lambda _: split.origin)
        return
    named = {c.position for r, c in layout.items() if r.startswith(("video_id", "person", "scope"))}
    first = 0
    for batch in _batches(split, head, options.encoding):

        def place(row: int, first: int = first) -> str:
            return f"{split.origin}, line {_line_of(first + row, split, head, options.encoding)}"

        columns = [_names(c) if i in named else c for i, c in enumerate(batch.columns)]
        rows = Rows.of(layout, columns + partition_columns(split.partition, len(batch)), place)
        rows.decimal_comma = head.delimiter == ";"
        yield rows
        first += len(batch)
    if not first:
        yield Rows.from_text(layout, [], lambda _: split.origin)


def _head(split: Split, options: ReadOptions) -> Head:
    """The delimiter is the one under which a header appears."""
    with split.open_text(options.encoding) as stream:
        text = stream.read(HEAD_CHARACTERS)
    if not text.strip():
        raise InputError(f"{split.origin}: the file is empty")
    lines = text.split("\n")
    heads = []
    for delimiter in [mark for mark in ",;\t|" if mark in text] or [","]:
        reader = csv.reader(lines, delimiter=delimiter)
        rows = [(row, reader.line_num) for row in islice(reader, MAX_TITLE_ROWS)]
        headers, line = rows[header_position((row for row, _ in rows), options.columns)]
        heads.append(Head(delimiter, headers, line, any(lines[line:])))
    return max(heads, key=lambda h: (likeness(h.headers, options.columns), len(h.headers)))


def _batches(split: Split, head: Head, encoding: str) -> Iterator[pa.RecordBatch]:
    names = [str(position) for position in range(len(head.headers))]
    reading = pyarrow.csv.ReadOptions(
        use_threads=False,
        block_size=BLOCK_BYTES,
        skip_rows=head.lines,
        column_names=names,
        encoding=encoding,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=head.delimiter,
        newlines_in_values=True,
        invalid_row_handler=lambda row: (
            "error" if row.text.strip(f" \t{head.delimiter}") else "skip"
        ),
    )
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    last_cell = ""
    try:
        with split.open() as stream:
            for batch in filter(len, pyarrow.csv.open_csv(stream, reading, parsing, converting)):
                last_cell = batch.columns[-1][-1].as_py() or ""
                yield batch
    except pa.ArrowInvalid:
        _line_of(-1, split, head, encoding)
        raise
    # Arrow lets a quotation that is never closed swallow the rest of the file.
    if last_cell.partition("\n")[2].count(head.delimiter) >= len(names) - 1:
        raise InputError(
            f"{split.origin}: the quotation mark before {last_cell!r:.40} isn't closed"
        )


def _line_of(wanted: int, split: Split, head: Head, encoding: str) -> int:
    """The line where a row begins, or an error at a malformed row before it.

    Arrow doesn't count lines, so the file is read again, slowly, once something is wrong.
    """
    with split.open_text(encoding) as stream:
        reader = csv.reader(islice(stream, head.lines, None), delimiter=head.delimiter)
        line, count = head.lines + 1, 0
        for row in reader:
            if len(row) == len(head.headers):
                if count == wanted:
                    break
                count += 1
            elif "".join(row).strip():
                raise InputError(
                    f"{split.origin}, line {line}: {len(row)} cells where the header has "
                    f"{len(head.headers)}. Is the row cut short, a quotation mark unmatched, or "
                    f"a {head.delimiter!r} in a cell unquoted?"
                )
            line = head.lines + reader.line_num + 1
    return line


def _names(cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, restore(encoded.dictionary), safe=False)
