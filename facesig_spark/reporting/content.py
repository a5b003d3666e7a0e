"""What a page shows."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

Kind = Literal["match", "nightly", "dedup"]


@dataclass(frozen=True)
class Aside:
    """A folded list under the summary, of which the page may hold only the first lines."""

    title: str
    total: int
    lines: list[tuple[str, str]]  # a name, and what is said of it
    rest_in: str  # where the other lines are


@dataclass(frozen=True)
class Summary:
    """Of all the results, however few are listed."""

    kind: Kind
    headline: str
    figures: list[tuple[str, str]]  # a value and its label
    breakdown: dict[str, int]  # rejections by reason, or pairs by relation
    asides: list[Aside] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Segment(TypedDict, total=False):
    """In seconds. Video time = offset + speed * query time."""

    query_start: float
    query_end: float
    offset: float
    speed: float
    similarity: float
    evalue: float
    assignment: str  # JSON
    margin: float  # of query time that is drawn before and after


class Lane(TypedDict):
    person: int  # equal for one person, on both sides
    name: str | None  # as in `assignment`
    enrolled: str | None
    is_local: bool  # a label that holds in one video only
    steps: list[int]  # milliseconds from each time to the next: start, end, start, end...


class Drawing(TypedDict):
    lanes: list[Lane]
    until: float | None  # seconds, if the later quartets were left out


class Pair(TypedDict, total=False):
    """A line of the list. For dedup, the query is `video_b` and the video is `video_a`.

    What is unknown is absent.
    """

    query_key: str  # tells apart a night's queries with one id
    query_id: str
    video_id: str
    verdict: str  # copy, near miss, rejected, set aside, or a relation
    is_copy: bool
    reason: str
    evalue: float
    seconds: float  # of the query, in all segments
    segment_count: int
    segments: list[Segment]
    file: str
    rechecked: bool
    # These have a twin for the video.
    query_extent: list[float]  # from the first appearance to the last
    query_coverage: float
    query_keep: bool
    query_drawing: Drawing
    video_extent: list[float]
    video_coverage: float
    video_keep: bool
    video_drawing: Drawing
