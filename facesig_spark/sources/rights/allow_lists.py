"""An allow-list: uploads and stretches of footage that are never claimed."""

from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facesig_spark.sources.cells import times
from facesig_spark.sources.cells.numbers import DecimalMark
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.rights.dates import one_day
from facesig_spark.sources.rights.metadata import in_order, unreserved
from facesig_spark.sources.rights.sheets import Line, Sheet, read_sheet

OWN = ("video_id", "start", "end", "from", "until", "note")
QUERY_ID = "query_id"  # it may be named like a column of the metadata
MAX_RULES = 100_000  # every task holds them all


class Rule(NamedTuple):
    """See schemas/allow_list.ddl."""

    conditions: dict[str, str]
    source: str | None = None
    start: float | None = None
    end: float | None = None
    first_day: date | None = None
    last_day: date | None = None
    note: str | None = None


def read_allow_list(
    given: str | Path | pa.Table, known: Collection[str], options: ReadOptions
) -> dict[str, Rule]:
    """By the place of each in the file. `known` are the columns that queries' metadata has."""
    prefixed = [f"query_{name}" for name in known]
    sheet = read_sheet(given, (*OWN, QUERY_ID, *known, *prefixed), options.encoding)
    names = {name: _condition(sheet, name, known) for name in sheet.columns if name not in OWN}
    if len(set(names.values())) < len(names):
        raise sheet.fault(sheet.header_place, "one column is there with and without query_")
    if not names and "video_id" not in sheet.columns:
        raise sheet.lacks("video_id, or a column of the queries' metadata such as uploader")
    if len(sheet.lines) > MAX_RULES:
        raise sheet.fault(sheet.lines[MAX_RULES].place, f"the limit is {MAX_RULES:,} rows")
    rules = {}
    for line, (start, end) in zip(sheet.lines, _stretches(sheet, options), strict=True):
        rule = Rule(
            {new: line.cells[old] for old, new in names.items() if line.cells[old]},
            line.cells.get("video_id") or None,
            start,
            end,
            _day(sheet, line, "from"),
            _day(sheet, line, "until"),
            line.cells.get("note") or None,
        )
        if cause := _wrong_with(rule):
            raise sheet.fault(line.place, cause)
        rules[f"{sheet.origin}, {line.place}"] = rule
    return rules


def _condition(sheet: Sheet, column: str, known: Collection[str]) -> str:
    for name in (column, unreserved(column.removeprefix("query_"))):
        if name in known or name == QUERY_ID:
            return name
    raise sheet.fault(
        sheet.header_place,
        f"no query's metadata has the column {column[:40]!r}, so it would allow nothing. The "
        f"metadata has {', '.join(in_order(known))}, and the list's own columns are "
        f"{', '.join(OWN)}. For a column that is yet to come, give its table as --metadata",
    )


def _stretches(sheet: Sheet, options: ReadOptions) -> list[tuple[float | None, float | None]]:
    def place(row: int) -> str:
        return f"{sheet.origin}, {sheet.lines[row].place}"

    if not sheet.lines:
        return []
    roles = ["start", "end"]
    cells = {
        role: pa.array([line.cells.get(role) or None for line in sheet.lines], pa.string())
        for role in roles
    }
    rows = Rows(cells, place)
    DecimalMark().settle(rows, roles)
    starts, ends = (
        [None if np.isnan(one) else float(one) for one in times.seconds(rows, role, options.rate)]
        for role in roles
    )
    return list(zip(starts, ends, strict=True))


def _day(sheet: Sheet, line: Line, column: str) -> date | None:
    try:
        return one_day(text) if (text := line.cells.get(column)) else None
    except ValueError as error:
        raise sheet.fault(line.place, f"{column} {error}") from None


def _wrong_with(rule: Rule) -> str | None:
    for name, text in rule.conditions.items():
        if text.lower() in ("-", "n/a", "#n/a") or text.startswith("*") or text.endswith("*"):
            return f"{name} {text[:40]!r} would be compared as it stands. For any, leave it blank"
    if rule.source is None and (rule.start, rule.end) != (None, None):
        return "start and end are times in one video of the catalogue. Give its video_id"
    if rule.source is None and not rule.conditions:
        return "this row names no upload and no video, and would allow everything"
    if (rule.start or 0) < 0:
        return "start is below 0"
    if rule.end is not None and rule.end <= (rule.start or 0):
        return "end is not after start"
    if rule.first_day and rule.last_day and rule.last_day < rule.first_day:
        return "until is before from"
    return None
