"""An upload's matches as cases: one for each source, however many duplicates that source has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from facesig_spark.sources.rights.verdict_lists import COPY, NOT_A_COPY
from facesig_spark.tasks.rights.allowance import Allowance
from facesig_spark.tasks.rights.uploads import Row, Upload

CONFIRMED, TO_REVIEW, UNCHECKED = "confirmed", "to_review", "unchecked"
STATES = (TO_REVIEW, UNCHECKED, CONFIRMED)
# Of a match's time in the upload. With this much inside another, it adds nothing to claim.
SAME_FOOTAGE = 0.8


@dataclass
class Case:
    best: Row
    stretches: list[Row]  # that are not allowed
    said: Row | None  # the verdict
    first_run: int
    duplicates: list["Case"] = field(default_factory=list)

    @property
    def verdict(self) -> str | None:
        return self.said["verdict"] if self.said else None

    @property
    def seconds(self) -> float:
        return float(sum(row["query_end"] - row["query_start"] for row in self.stretches))

    def lies_in(self, other: "Case") -> bool:
        shared = sum(
            max(0, min(a["query_end"], b["query_end"]) - max(a["query_start"], b["query_start"]))
            for a in self.stretches
            for b in other.stretches
        )
        return bool(shared >= SAME_FOOTAGE * self.seconds > 0)


def cases_of(upload: Upload, allowance: Allowance) -> Iterator[tuple[str, Case]]:
    """Each with its state. What is allowed or rejected is no case."""
    pairs = pairs_of(upload, allowance)
    rejected = [pair for pair in pairs if pair.verdict == NOT_A_COPY and pair.best["accepted"]]
    unreviewed = [
        pair
        for pair in pairs
        if pair.best["accepted"]
        and not pair.verdict
        and not any(_is_rejected_with(pair, other) for other in rejected)
    ]
    confirmed = [pair for pair in pairs if pair.verdict == COPY]
    for case in folded([*by_strength(confirmed), *by_strength(unreviewed)]):
        yield CONFIRMED if case.verdict else TO_REVIEW, case
    latest = max(upload.rows, key=lambda row: (row["run"], -row["rank"]))
    # A copy of an unnamed source can't be claimed, so that verdict leaves the upload to review.
    is_reviewed = any(one or said["verdict"] != COPY for one, said in upload.verdicts.items())
    is_found = any(row["accepted"] for row in upload.rows)
    if latest["outcome"] == UNCHECKED and not (is_found or is_reviewed or allowance.covers(latest)):
        yield UNCHECKED, Case(latest, [], None, upload.first_run)


def pairs_of(upload: Upload, allowance: Allowance) -> list[Case]:
    """One for each video of which something is not allowed."""
    by_video, verdicts = defaultdict(list), upload.verdicts
    for row in upload.rows:
        if row["is_current"]:
            by_video[row["video_id"]].append(row)
    if not any(row["accepted"] for row in upload.rows):  # a reviewer may have found it by eye
        for video_id in verdicts.keys() - {None, *(row["video_id"] for row in upload.rows)}:
            by_video[video_id] = [_without_a_match(upload.rows[-1], video_id)]
    pairs = []
    for video_id, rows in by_video.items():
        rows = [row for row in rows if row["accepted"]] or rows
        best = max(rows, key=lambda row: (row["run"], row["file"] or "", -row["rank"]))
        same = ("run", "file", "query_id")
        latest = [row for row in rows if all(row[name] == best[name] for name in same)]
        latest = latest if best["accepted"] else [best]
        if not all(map(allowance.covers, latest)):
            stretches = [left for row in latest for left in allowance.left_of(row)]
            first_run = min(row["run"] for row in rows)
            pairs.append(Case(best, stretches, verdicts.get(video_id), first_run))
    return pairs


def by_strength(pairs: Iterable[Case]) -> list[Case]:
    """Duplicates differ by a second or two, so among them the evidence decides."""
    pairs = sorted(pairs, key=lambda pair: (-(pair.best["evidence"] or 0), pair.best["video_id"]))
    return sorted(pairs, key=lambda one: any(_is_a_part_of(one, other) for other in pairs))


def folded(pairs: Iterable[Case]) -> list[Case]:
    """Each joins the first that holds its footage."""
    cases: list[Case] = []
    for pair in pairs:
        if holder := next(filter(pair.lies_in, cases), None):
            holder.duplicates.append(pair)
        else:
            cases.append(pair)
    return cases


def _is_a_part_of(pair: Case, other: Case) -> bool:
    return pair.lies_in(other) and not other.lies_in(pair)


def _is_rejected_with(pair: Case, rejected: Case) -> bool:
    """A video that came after the verdict may be the true source, and is reviewed afresh."""
    assert rejected.said
    was_known = pair.first_run <= rejected.said["decided"]
    return was_known and pair.lies_in(rejected) and rejected.lies_in(pair)


def _without_a_match(row: Row, video_id: str | None) -> Row:
    blank = dict.fromkeys(["query_start", "query_end", "speed", "evalue", "evidence", "outcome"])
    return row | blank | {"video_id": video_id, "accepted": False}
