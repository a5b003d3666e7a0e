"""Workbooks: every visible sheet that holds a table."""

import io
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.arrays import strings
from facesig_spark.sources.cells.headers import MAX_TITLE_ROWS, header_position, layout_of, likeness
from facesig_spark.sources.cells.rows import TEXT_BATCH_ROWS, Rows
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

MAX_UNZIPPED_BYTES = 2**30  # a sheet with all its million rows in use is about a quarter of this


class _Sheet(NamedTuple):
    cells: CalamineSheet
    header_row: int
    headers: list[str]


def header_rows(split: Split, options: ReadOptions) -> list[list[str]]:
    return [sheet.headers for sheet in _sheets(split, options)]


def grids(split: Split, options: ReadOptions) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name, and all its cells as text."""
    for sheet in _sheets(split, options):
        yield sheet.cells.name, [list(map(_text, row)) for row in _unmerged(sheet.cells)]


def _sheets(split: Split, options: ReadOptions) -> Iterator[_Sheet]:
    content = io.BytesIO(split.content())
    parts = zipfile.ZipFile(content).infolist() if zipfile.is_zipfile(content) else []
    if sum(part.file_size for part in parts) > MAX_UNZIPPED_BYTES:
        raise InputError(f"{split.origin}: more than 1 GB when unzipped. Save it as CSV")
    content.seek(0)
    book = CalamineWorkbook.from_filelike(content)
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
            if sheet.height:
                top = [list(map(_text, row)) for row in sheet.to_python(False, MAX_TITLE_ROWS)]
                position = header_position(top, options.columns)
                yield _Sheet(sheet, position, top[position])


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    sheets = list(_sheets(split, options))
    if not sheets:
        raise InputError(f"{split.origin}: the workbook is empty")

    # A sheet of notes or a cast list is passed over; one that is nearly a table is an error.
    tables = [s for s in sheets if likeness(s.headers, options.columns) >= 2] or sheets[:1]
    for sheet, position, headers in tables:
        origin = f"{split.origin}, sheet {sheet.name!r}"
        layout = layout_of(headers, options.columns, origin)
        if len(tables) > 1 and "video_id" not in layout:
            raise InputError(
                f"{origin}: one of several tables, with no video_id column to say whether they are "
                "one video. Add the column, or save each sheet as a file"
            )
        grid = _unmerged(sheet)
        for first in range(position + 1, max(len(grid), position + 2), TEXT_BATCH_ROWS):
            batch = grid[first : first + TEXT_BATCH_ROWS]

            def place(row: int, origin: str = origin, first: int = first) -> str:
                return f"{origin}, row {first + row + 1}"

            columns = {
                column.position: strings([_text(row[column.position]) for row in batch])
                for column in layout.values()
            }
            yield Rows.of(layout, columns, place)


def _unmerged(sheet: CalamineSheet) -> list[list]:
    """A name merged down over several rows belongs to each of them."""
    grid: list[list] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = grid[top][left]
    return grid


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes:.0f}:{seconds:09.6f}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
