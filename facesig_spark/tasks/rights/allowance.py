"""What the allow-list leaves of an upload's matches.

    upload     |--------------------------------|
    source A        |======= agency ====|            allowed by a row that names A
    source B   |================================|    a duplicate of A, which no row names
    claimable  |----|                   |-------|

An allowed stretch is one of the upload, so it isn't claimed for another video that holds it too.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from facesig_spark.sources.rights.allow_lists import QUERY_ID, Rule
from facesig_spark.sources.rights.dates import readings
from facesig_spark.sources.rights.verdict_lists import COPY
from facesig_spark.tasks.rights.timecode import moment
from facesig_spark.tasks.rights.uploads import Row, Upload

Stretch = tuple[float, float]  # seconds of the upload
# A match's ends and a logged stretch's are both inexact. What sticks out by less is no claim.
LEAST_SECONDS = 5.0


class AllowList:
    def __init__(self, rules: Iterable[Rule], today: date) -> None:
        self._today = today
        self._by_first_cell: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        for rule in rules:
            conditions = {name: _folded(value) for name, value in rule.conditions.items()}
            first = ("", rule.source) if rule.source else min(conditions.items())
            self._by_first_cell[first].append(rule._replace(conditions=conditions))

    def __bool__(self) -> bool:
        return bool(self._by_first_cell)

    def of(self, upload: Upload) -> "Allowance":
        if not self:
            return Allowance([], upload)
        cells = {(name, _folded(value)) for name, value in upload.metadata.items()}
        cells |= {(QUERY_ID, _folded(row["query_id"])) for row in upload.rows}
        cells |= {("", row["video_id"]) for row in upload.rows}
        cells |= {("", video_id) for video_id in upload.verdicts if video_id}
        # Nobody takes down a licensee of today, nor what was uploaded under a licence.
        uploaded = readings(upload.metadata.get("upload_date", ""))
        days = [self._today, *(uploaded or [moment(upload.first_run).date()])]
        rules = [
            rule
            for cell in cells
            for rule in self._by_first_cell.get(cell, ())
            if cells.issuperset(rule.conditions.items())
            and any((rule.first_day or day) <= day <= (rule.last_day or day) for day in days)
        ]
        return Allowance(rules, upload)


class Allowance:
    """The rules that hold for one upload."""

    def __init__(self, rules: list[Rule], upload: Upload) -> None:
        self._rules = rules
        self.is_whole = any(rule.source is None for rule in rules)
        confirmed = {video for video, said in upload.verdicts.items() if said["verdict"] == COPY}
        copies = (row for row in upload.rows if row["accepted"] or row["video_id"] in confirmed)
        self._stretches = [stretch for row in copies for stretch in self._allowed_in(row)]

    def covers(self, row: Row) -> bool:
        if row["query_start"] is None:
            return self.is_whole or any(rule.source == row["video_id"] for rule in self._rules)
        return not self.left_of(row)

    def left_of(self, row: Row) -> list[Row]:
        """The row, cut to each stretch that may be claimed."""
        if self.is_whole or row["query_start"] is None:
            return []
        whole = row["query_start"], row["query_end"]
        if (left := _without(whole, self._stretches + self._allowed_in(row))) == [whole]:
            return [row]
        return [_cut(row, start, end) for start, end in left if end - start >= LEAST_SECONDS]

    def _allowed_in(self, row: Row) -> list[Stretch]:
        found = []
        for rule in self._rules:
            if rule.source == row["video_id"] and row["query_start"] is not None:
                start, end = (
                    (time - row["offset"]) / row["speed"]
                    for time in (rule.start or -math.inf, rule.end or math.inf)
                )
                found.append((max(start, row["query_start"]), min(end, row["query_end"])))
        return [(start, end) for start, end in found if start <= end]


def _without(whole: Stretch, holes: list[Stretch]) -> list[Stretch]:
    (at, last), left = whole, []
    for start, end in sorted(holes):
        if start <= last and end >= at:
            left.append((at, start))
            at = end
    return [(start, end) for start, end in [*left, (at, last)] if start < end]


def _cut(row: Row, start: float, end: float) -> Row:
    return row | {
        "query_start": start,
        "query_end": end,
        "video_start": row["offset"] + row["speed"] * start,
        "video_end": row["offset"] + row["speed"] * end,
    }


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
