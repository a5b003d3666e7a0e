"""Where a CSV file's header is, and what parts its cells."""

import csv
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from facesig_spark.sources.cells.headers import MAX_TITLE_ROWS

HEAD_CHARACTERS = 2**16


class Head(NamedTuple):
    delimiter: str
    headers: list[str]
    lines: int  # up to and including the header


def spelled_as(names: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The headers, with each of `names` in place of its spelling in other case or spacing."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text).lower()

    known = {letters(name): name for name in names}
    return [known.get(letters(header), header) for header in headers]


def find_columns(text: str, names: Sequence[str]) -> Head:
    """For a file whose columns have fixed `names`."""
    head = find_head(text, lambda row: len(set(names) & set(spelled_as(names, row))))
    return head._replace(headers=spelled_as(names, head.headers))


def find_head(
    text: str,
    likeness: Callable[[Sequence[str]], int],
    position: Callable[[list[list[str]]], int] | None = None,
) -> Head:
    """The delimiter is the one under which a header appears.

    `position` picks the header among the first rows. By default it is the first of the likest.
    """
    text = text[:HEAD_CHARACTERS]
    heads = []
    for delimiter in [mark for mark in ",;\t|" if mark in text] or [","]:
        reader = csv.reader(text.split("\n"), delimiter=delimiter)
        found = [Head(delimiter, row, reader.line_num) for row in islice(reader, MAX_TITLE_ROWS)]
        rows = [head.headers for head in found]
        heads.append(found[position(rows) if position else rows.index(max(rows, key=likeness))])
    return max(heads, key=lambda head: (likeness(head.headers), len(head.headers)))
