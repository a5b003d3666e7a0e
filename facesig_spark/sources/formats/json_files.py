"""JSON and JSON Lines. What the first object holds says whether a vendor wrote it."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.arrays import strings
from facesig_spark.sources.cells.headers import layout_of
from facesig_spark.sources.cells.rows import (
    TEXT_BATCH_ROWS,
    Rows,
    partition_columns,
    partition_headers,
)
from facesig_spark.sources.formats import rekognition, video_indexer
from facesig_spark.sources.formats.json_objects import JsonObject
from facesig_spark.sources.formats.text_lines import Lines
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import MAX_DOCUMENT_BYTES, Split

_SPACE = re.compile(r"\s*")


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    objects = (found for page in range(len(split.paths)) for found in _objects(split, page))
    if (first := next(objects, None)) is None:
        yield Rows.nobody(split.origin)
    elif rekognition.recognises(first):
        yield rekognition.rows(chain([first], objects), split, options)
    elif video_indexer.recognises(first):
        yield from video_indexer.rows(chain([first], objects), split, options)
    else:
        yield from _table(chain([first], objects), split, options)


def _table(objects: Iterator[JsonObject], split: Split, options: ReadOptions) -> Iterator[Rows]:
    keys: dict[str, None] = {}  # a writer may leave out the keys whose values are null
    while batch := list(islice(objects, TEXT_BATCH_ROWS)):
        keys |= dict.fromkeys(key for row in batch for key in row.fields)
        headers = partition_headers(list(keys), split.partition)
        layout = layout_of(headers, options.columns, split.origin)
        columns = dict(enumerate(partition_columns(split.partition, len(batch)), len(keys)))
        for position, key, _ in layout.values():
            if position < len(keys):
                columns[position] = strings([row.text(key) for row in batch])
        yield Rows.of(layout, columns, [row.place for row in batch].__getitem__)


def _objects(split: Split, page: int) -> Iterator[JsonObject]:
    """The objects that follow one another in the file, with outer arrays taken apart."""
    origin = split.page_origin(page)
    try:
        for line, value in _values(split, page):
            if isinstance(value, list):
                for number, item in enumerate(value, 1):
                    yield JsonObject(item, f"{origin}, item {number}")
            else:
                yield JsonObject(value, f"{origin}, line {line}" if line else origin)
    except RecursionError:
        raise InputError(f"{origin}: nested too deeply to be a recogniser's output") from None


def _values(split: Split, page: int) -> Iterator[tuple[int | None, Any]]:
    """Streamed if the first line is a whole value, and otherwise read whole."""
    with split.open_text(page=page) as stream:
        blank = True
        for number, line in enumerate(
            Lines(stream, split.page_origin(page), MAX_DOCUMENT_BYTES), 1
        ):
            if line.strip():
                try:
                    value = json.loads(line)
                except json.JSONDecodeError as error:
                    if blank:
                        text = "\n" * (number - 1) + line + stream.read(MAX_DOCUMENT_BYTES)
                        break
                    raise _malformed(split.page_origin(page), number, error) from None
                blank = False
                yield number, value
        else:
            if blank:
                raise InputError(f"{split.page_origin(page)}: the file is empty")
            return
    split.limit(len(text))
    decoder, position = json.JSONDecoder(), 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, _after_space(text, position))
        except json.JSONDecodeError as error:
            raise _malformed(split.page_origin(page), error.lineno, error) from None
        position = _after_space(text, position)
        yield None, value


def _after_space(text: str, position: int) -> int:
    return space.end() if (space := _SPACE.match(text, position)) else position


def _malformed(origin: str, line: int, error: json.JSONDecodeError) -> InputError:
    cause = "it is cut short" if error.pos >= len(error.doc.rstrip()) else error.msg
    return InputError(f"{origin}, line {line}, column {error.colno}: not valid JSON: {cause}")
