"""What a page shows."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

Kind = Literal["match", "nightly", "backlog", "dedup"]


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
    outcomes: dict[str, int]  # of queries; for dedup, of rows. Each has a filter, even at 0
    asides: list[Aside] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Segment(TypedDict, total=False):
    """In seconds. Video time = offset + speed * query time."""

    query_start: float
    query_end: float
    video_start: float
    video_end: float
    offset: float
    speed: float
    similarity: float
    evalue: float
    face_evalue: float
    motion_evalue: float
    assignment: str  # JSON
    allowed: bool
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


class Excerpt(TypedDict):
    segment: int  # its index
    start: float  # in the query
    seconds: float


class Pictures(TypedDict, total=False):
    excerpts: list[Excerpt]
    frames: list[str]  # one for each excerpt: WebP, as base64
    preview: str  # the name of the file that holds the excerpts, end to end
    problem: str  # why there are none
    is_other_file: bool  # something else has taken the file's place, and must not be played


class Member(TypedDict):
    """Of a group of duplicates. See schemas/groups.ddl."""

    video_id: str
    keep: bool
    reason: str | None
    path: str | None
    bytes: int | None
    width: int | None
    height: int | None
    seconds: float | None
    own_seconds: float | None
    start: float | None  # of a video that has no file: its first appearance
    shared: list[list[float]]  # the times that some other video has too


class Claim(TypedDict):
    """What would be sent, were its pair confirmed."""

    claim: str  # the same for duplicates of one programme, of which only one is sent
    preference: int  # the least
    cells: str  # JSON, by column


class Pair(TypedDict, total=False):
    """A row of the list. For dedup, the query is `video_b` and the video is `video_a`.

    A row may have no video: a query that matched nothing, or a group, whose query is the keeper.

    What is unknown is absent.
    """

    query_key: str  # tells apart a night's queries with one id
    query_id: str
    video_id: str
    outcome: str  # copy, not a copy, unchecked, set aside; for dedup, also a relation or group
    is_copy: bool
    reason: str
    evalue: float
    seconds: float  # of the query, in all segments
    segment_count: int
    segments: list[Segment]
    file: str
    rechecked: bool
    allowed: bool
    verdict: str  # as recorded: copy, or not a copy
    reviewer: str
    note: str
    claims: list[Claim]
    group_id: str
    members: list[Member]  # the keeper first
    spare: int
    spare_bytes: int
    # These have a twin for the video.
    query_footage: str  # the same for the same footage, whatever its id. Marks belong to it
    query_metadata: list[tuple[str, str]]
    query_pictures: Pictures
    query_extent: list[float]  # of the file, or else from the first appearance to the last
    query_coverage: float
    query_keep: bool
    query_drawing: Drawing
    video_footage: str
    video_metadata: list[tuple[str, str]]
    video_pictures: Pictures
    video_extent: list[float]
    video_coverage: float
    video_keep: bool
    video_drawing: Drawing
