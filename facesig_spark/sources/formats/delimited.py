"""CSV and TSV, streamed."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.arrays import strings
from facesig_spark.sources.cells.headers import header_position, layout_of, likeness
from facesig_spark.sources.cells.rows import (
    TEXT_BATCH_ROWS,
    Rows,
    partition_columns,
    partition_headers,
)
from facesig_spark.sources.cells.spreadsheet_text import restore
from facesig_spark.sources.formats.csv_head import HEAD_CHARACTERS, Head, find_head
from facesig_spark.sources.formats.text_lines import MAX_ROW_BYTES, Lines
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

BLOCK_BYTES = 4 * 2**20  # Arrow reads up to 32 blocks ahead


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    head = _head(split, options)
    headers = partition_headers(head.headers, split.partition)
    layout = layout_of(headers, options.columns, split.origin)
    named = {c.position for r, c in layout.items() if r.startswith(("video_id", "person", "scope"))}

    line_of = partial(place_of, split, head, options.encoding)
    first, last_cell = 0, ""
    for columns in text_batches(split, head, options.encoding):
        count, last_cell = len(columns[0]), columns[-1][-1].as_py() or ""
        columns = [names_in(c) if i in named else c for i, c in enumerate(columns)]
        columns += partition_columns(split.partition, count)
        rows = Rows.of(layout, columns, partial(line_of, first))
        rows.decimal_comma = head.delimiter == ";"
        yield rows
        first += count
    # Both parsers let a quotation that is never closed swallow the rest of the file.
    if last_cell.partition("\n")[2].count(head.delimiter) >= max(len(head.headers) - 1, 1):
        raise InputError(f"{line_of(first, -1)}: the last cell's quotation mark isn't closed")
    if not first:
        yield Rows.from_text(layout, [], lambda _: split.origin)


def place_of(split: Split, head: Head, encoding: str, first: int, row: int) -> str:
    line, _ = next(islice(_numbered_rows(split, head, encoding), first + row, None))
    return f"{split.origin}, line {line}"


def _head(split: Split, options: ReadOptions) -> Head:
    with split.open_text(options.encoding) as stream:
        text = stream.read(HEAD_CHARACTERS)
    if not text.strip():
        raise InputError(f"{split.origin}: the file is empty")
    return find_head(
        text,
        partial(likeness, renames=options.columns),
        partial(header_position, renames=options.columns),
    )


def text_batches(split: Split, head: Head, encoding: str) -> Iterator[list[pa.Array]]:
    """Arrow reads for as long as it can, and `csv`, which is slow but counts lines, the rest.

    Arrow's own hooks for odd rows and other encodings are Python objects that its threads may
    release while the interpreter exits, which aborts the process.
    """
    done = 0
    if codecs.lookup(encoding).name == "utf-8":
        names = [str(position) for position in range(len(head.headers))]
        reading = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK_BYTES, skip_rows=head.lines, column_names=names
        )
        parsing = pyarrow.csv.ParseOptions(delimiter=head.delimiter, newlines_in_values=True)
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        )
        with suppress(pa.ArrowInvalid), split.open() as stream:
            for batch in filter(len, pyarrow.csv.open_csv(stream, reading, parsing, converting)):
                yield batch.columns
                done += len(batch)
            return
    rest = (row for _, row in islice(_numbered_rows(split, head, encoding), done, None))
    while rows := list(islice(rest, TEXT_BATCH_ROWS)):
        yield [strings(column) for column in zip(*rows, strict=True)]


def _numbered_rows(split: Split, head: Head, encoding: str) -> Iterator[tuple[int, list[str]]]:
    with split.open_text(encoding) as stream:
        lines = Lines(stream, split.origin, MAX_ROW_BYTES, spans=True)
        for _ in islice(lines, head.lines):
            lines.end_record()
        reader = csv.reader(lines, delimiter=head.delimiter)
        line = head.lines + 1
        for row in reader:
            lines.end_record()
            if len(row) == len(head.headers):
                yield line, row
            elif "".join(row).strip():
                raise InputError(
                    f"{split.origin}, line {line}: the header has {len(head.headers)} cells and "
                    f"this row {len(row)}. Is the row cut short, a quotation mark unmatched, or "
                    f"a {head.delimiter!r} in a cell unquoted?"
                )
            line = head.lines + reader.line_num + 1


def names_in(cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    # After a comma and a space, Arrow takes quotation marks for part of the text.
    names = pc.replace_substring_regex(encoded.dictionary, r'^ +"(.*)" *$', r"\1")
    return pa.DictionaryArray.from_arrays(encoded.indices, restore(names), safe=False)
