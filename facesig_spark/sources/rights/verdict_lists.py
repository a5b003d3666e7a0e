"""Reviewers' verdicts: query_id, video_id, verdict, or dedup's video_a, video_b, duplicates."""

from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from facesig_spark.sources.rights.footage import KEY
from facesig_spark.sources.rights.sheets import Line, Sheet, read_sheet

COPY, NOT_A_COPY, UNDECIDED = "copy", "not a copy", "undecided"
_OF_UPLOADS, _OF_PAIRS = ("query_id", "video_id", "verdict"), ("video_b", "video_a", "duplicates")
_FURTHER = ("reviewer", "note", "query_footage", "file")
_ANSWERS = {
    **dict.fromkeys(["copy", "yes", "true", "1"], COPY),
    **dict.fromkeys(["not a copy", "no", "false", "0"], NOT_A_COPY),
    "undecided": UNDECIDED,
}


class Verdict(NamedTuple):
    place: str  # the file and the line
    is_of_dedup: bool
    query_id: str
    video_id: str | None
    verdict: str
    reviewer: str | None
    note: str | None
    query_footage: str | None
    file: str | None


def read_verdicts(
    given: str | Path | pa.Table, encoding: str = "utf-8", *, only_of_dedup: bool = False
) -> list[Verdict]:
    """A row with a blank `verdict` has not been reviewed yet, and is passed over."""
    sheet = read_sheet(given, (*_OF_UPLOADS, *_OF_PAIRS, *_FURTHER), encoding)
    if {"video_a", "video_b"} <= set(sheet.columns):
        found = [_verdict(sheet, line, _of_pairs(sheet)) for line in sheet.lines]
    elif only_of_dedup:
        raise sheet.lacks("the columns video_a and video_b")
    elif set(_OF_UPLOADS) <= set(sheet.columns):
        found = [_verdict(sheet, line, _OF_UPLOADS) for line in sheet.lines]
    else:
        raise sheet.lacks("the columns query_id, video_id and verdict, or video_a and video_b")
    return list(filter(None, found))


def _of_pairs(sheet: Sheet) -> tuple[str, str, str]:
    is_renamed = "verdict" in sheet.columns and "duplicates" not in sheet.columns
    return ("video_b", "video_a", "verdict") if is_renamed else _OF_PAIRS


def _verdict(sheet: Sheet, line: Line, columns: tuple[str, str, str]) -> Verdict | None:
    query_id, video_id, said = (line.cells.get(name, "") for name in columns)
    is_of_dedup = columns[0] == "video_b"
    if not said and columns[2] == "verdict":
        return None
    if is_of_dedup and not (query_id and video_id):
        raise sheet.fault(line.place, "a pair needs two videos")
    if not query_id:
        raise sheet.fault(line.place, "query_id is blank")
    if not (answer := _ANSWERS.get(" ".join(said.lower().replace("_", " ").split()) or "no")):
        choices = "'copy', 'not a copy', 'undecided'" if columns[2] == "verdict" else "yes, no"
        raise sheet.fault(line.place, f"{columns[2]} must be {choices} or blank, not {said[:40]!r}")
    reviewer, note, key, file = (line.cells.get(name) or None for name in _FURTHER)
    if key and not KEY.fullmatch(key := key.lower()):
        raise sheet.fault(line.place, f"query_footage {key[:40]!r} is not one that facesig wrote")
    place = f"{sheet.origin}, {line.place}"
    return Verdict(
        place, is_of_dedup, query_id, video_id or None, answer, reviewer, note, key, file
    )
