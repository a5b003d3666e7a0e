"""A table that people keep by hand, read whole and as text: CSV, a workbook or Parquet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.headers import MAX_TITLE_ROWS
from facesig_spark.sources.cells.spreadsheet_text import restore
from facesig_spark.sources.failures import blaming
from facesig_spark.sources.formats.csv_head import find_columns, spelled_as
from facesig_spark.sources.listing import entries
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.reading import READERS
from facesig_spark.sources.sidecars import extension_of
from facesig_spark.sources.split import Split


class Line(NamedTuple):
    place: str  # as in "line 7"
    cells: dict[str, str]  # by column; a blank one is ""


@dataclass(frozen=True)
class Sheet:
    origin: str
    header_place: str
    columns: list[str]
    lines: list[Line]  # that are not blank

    def fault(self, place: str, cause: str) -> InputError:
        return InputError(f"{self.origin}, {place}: {cause}")

    def lacks(self, wanted: str) -> InputError:
        shown = ", ".join(name[:40] for name in self.columns[:20]) or "none"
        return InputError(f"{self.origin}: it needs {wanted}. Its columns are: {shown}")


Numbered = Iterator[tuple[str, list[str]]]  # each row's place and cells, the header first


def read_sheet(given: str | Path | pa.Table, expected: Sequence[str], encoding: str) -> Sheet:
    """The header is the row with the most `expected` names, in whatever case or spacing."""
    if isinstance(given, pa.Table):
        with blaming("the DataFrame"):
            return _sheet("the DataFrame", _of_arrow(given), expected)
    found = entries(str(given))
    if len(found) != 1 or not found[0].is_named or not found[0].info.is_file:
        raise InputError(f"{given}: name one CSV, Excel or Parquet file")
    entry = found[0]
    file = Split(entry.origin, entry.info.size, "", "", entry.filesystem, (entry.info.path,))
    with blaming(file.origin):
        match READERS.get(extension_of(entry.name)):
            case "parquet":
                rows = _of_arrow(pq.read_table(pa.BufferReader(file.content())))
            case "excel":
                rows = _of_workbook(file, expected)
            case _:
                rows = _of_csv(file, expected, encoding)
        return _sheet(file.origin, rows, expected)


def column_name(header: str) -> str:
    """`Upload date` gives upload_date, which Delta and SQL take as it is."""
    folded = unicodedata.normalize("NFKC", header).lower()
    return re.sub(r"[\W_]+", "_", folded).strip("_")


def _sheet(origin: str, rows: Numbered, expected: Sequence[str]) -> Sheet:
    header_place, headers = next(rows)
    names = list(map(column_name, spelled_as(expected, headers)))
    sheet = Sheet(origin, header_place, list(filter(None, names)), [])
    if twice := next((name for name in sheet.columns if names.count(name) > 1), None):
        raise sheet.fault(header_place, f"two columns are named {twice}. Rename one")
    places, grid = [], []
    for place, cells in rows:
        cells = [cell.strip() for cell in cells] + [""] * (len(names) - len(cells))
        # pandas leaves its index, the first column, without a header.
        for name, cell in zip([*names, *[""] * len(cells)][1:], cells[1:], strict=False):
            if cell and not name:
                cause = f"{cell[:40]!r} is under no header. Does a cell with a comma lack quotes?"
                raise sheet.fault(place, cause)
        if any(named := [cell for name, cell in zip(names, cells, strict=False) if name]):
            places.append(place)
            grid.append(named)
    columns = [restore(pa.array(column)).to_pylist() for column in zip(*grid, strict=True)]
    for place, *cells in zip(places, *columns, strict=True):
        sheet.lines.append(Line(place, dict(zip(sheet.columns, cells, strict=True))))
    return sheet


def _of_csv(file: Split, expected: Sequence[str], encoding: str) -> Numbered:
    lines = list(io.TextIOWrapper(io.BytesIO(file.content()), encoding))
    if not (text := "".join(lines).removeprefix("\ufeff")).strip():
        raise InputError(f"{file.origin}: the file is empty")
    head = find_columns(text, expected)
    yield f"line {head.lines}", head.headers
    # A quotation that is never closed would swallow the rest of the file, and with it this row.
    rows = [*lines[head.lines :], "\n", "end"]
    reader = csv.reader(rows, delimiter=head.delimiter, skipinitialspace=True)
    place = f"line {head.lines + 1}"
    for cells in reader:
        if reader.line_num < len(rows):
            yield place, cells
        elif cells != ["end"]:
            raise InputError(f"{file.origin}, {place}: a quotation mark isn't closed")
        place = f"line {head.lines + reader.line_num + 1}"


def _of_workbook(file: Split, expected: Sequence[str]) -> Numbered:
    from facesig_spark.sources.formats.excel import grids

    def likeness(row: list[str]) -> int:
        return len(set(expected) & set(spelled_as(expected, row)))

    found = dict(grids(file, ReadOptions()))
    scores = {name: max(map(likeness, grid[:MAX_TITLE_ROWS])) for name, grid in found.items()}
    if not scores:
        raise InputError(f"{file.origin}: the workbook is empty")
    name, *others = (name for name in scores if scores[name] == max(scores.values()))
    if others and scores[name]:
        raise InputError(
            f"{file.origin}: the sheets {name!r} and {others[0]!r} could both be the table. "
            "Put their rows on one sheet"
        )
    first = list(map(likeness, found[name][:MAX_TITLE_ROWS])).index(scores[name])
    for number, cells in enumerate(found[name][first:], first + 1):
        yield f"sheet {name!r}, row {number}", cells


def _of_arrow(table: pa.Table) -> Numbered:
    def text(value: object) -> str:
        if isinstance(value, float):  # pandas makes floats of whole numbers beside a blank
            return str(value).removesuffix(".0").removesuffix("nan")
        return "" if value is None else str(value)

    yield "its header", table.column_names
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    for number, row in enumerate(rows, 1):
        yield f"row {number}", list(map(text, row))
