"""How well each of a query's persons agrees with each of a video's, along a line.

Every pulse is compared with every other of its stretch of time. That is far more arithmetic than
following each two lanes side by side, but it has no branches, and so runs in vectors.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.lanes import MS, first_at_least
from facesig_spark.matching.segments import Line
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures

LONG = 8.0  # seconds: sharing more of a pulse than this says no more about who it is
NEAR = 1.5  # seconds: edges that are further apart do not coincide at all
STRETCH = 256.0  # seconds
VECTOR = 8
_NONE, _ONE = np.float32(0), np.float32(1)

LANE_RANGE = np.dtype([("lane", np.int64), ("begin", np.int64), ("stop", np.int64)])


@kernel
def appearing(
    signatures: Signatures, index: int, low: float, high: float, is_taken: np.ndarray
) -> Records:
    """The free lanes with pulses between two times: each one's number, and its range of them."""
    found, count = np.empty(len(is_taken), LANE_RANGE), 0
    for own in range(len(is_taken)):
        lane = signatures.first_lane[index] + own
        first, last = signatures.first_quartet[lane], signatures.first_quartet[lane + 1]
        begin, stop = _between(signatures, first, last, low, high)
        found[count].lane, found[count].begin, found[count].stop = lane, begin, stop
        count += stop > begin and not is_taken[own]
    return found[:count]


@inlined
def _between(
    signatures: Signatures, first: int, last: int, low: float, high: float
) -> tuple[int, int]:
    begin = first_at_least(signatures.end_ms, first, last, low / MS)
    return begin, first_at_least(signatures.start_ms, begin, last, high / MS)


class _Shown(NamedTuple):
    """The video's pulses in one stretch, lane after lane, in seconds from its start."""

    first: Ints  # [lane]
    start: Floats
    end: Floats
    agreement: Floats  # with one lane of the query


@kernel
def add_agreements(
    total: Floats,
    queries: Signatures,
    mine: Records,
    videos: Signatures,
    theirs: Records,
    line: Line,
) -> None:
    """To `total[mine, theirs]`. The lanes are those `appearing` on the line."""
    pulses = VECTOR
    for lane in theirs:
        pulses += lane.stop - lane.begin
    room = np.zeros((3, pulses), np.float32)
    shown = _Shown(np.zeros(len(theirs) + 1, np.int64), room[0], room[1], room[2])
    offset, speed, low, high = line
    for number in range(int((high - low) / STRETCH) + 1):
        since = low + number * STRETCH
        stretch = Line(offset, speed, since, min(high, since + STRETCH))
        _gather(shown, videos, theirs, stretch)
        _add_stretch(total, queries, mine, shown, stretch, number == 0)


@inner
def _gather(shown: _Shown, videos: Signatures, theirs: Records, stretch: Line) -> None:
    offset, speed, low, high = stretch
    count, origin = 0, offset + speed * low
    for column, lane in enumerate(theirs):
        for pulse in range(*_between(videos, lane.begin, lane.stop, origin, offset + speed * high)):
            shown.start[count] = videos.start_ms[pulse] * MS - origin
            shown.end[count] = videos.end_ms[pulse] * MS - origin
            count += 1
        shown.first[column + 1] = count


@inner
def _add_stretch(
    total: Floats, queries: Signatures, mine: Records, shown: _Shown, stretch: Line, is_first: bool
) -> None:
    """Two pulses count in the stretch in which the later one starts, or else in the first."""
    (_, speed, low, high), (first, starts, ends, agreement) = stretch, shown
    earliest = np.float32(-np.inf if is_first else 0)
    count = -(-first[-1] // VECTOR) * VECTOR  # what lies past the last pulse is never added up
    for row, lane in enumerate(mine):
        agreement[:count] = 0
        for own in range(*_between(queries, lane.begin, lane.stop, low, high)):
            start = np.float32(speed * (queries.start_ms[own] * MS - low))
            end = np.float32(speed * (queries.end_ms[own] * MS - low))
            for other in range(count):
                value = _agreement(start, end, starts[other], ends[other])
                agreement[other] += value if max(start, starts[other]) >= earliest else _NONE
        for column in range(len(first) - 1):
            earned = _NONE
            for other in range(first[column], first[column + 1]):
                earned += agreement[np.uint32(other)]
            total[row, column] += earned


@inlined
def _agreement(
    start: np.float32, end: np.float32, begins: np.float32, ends: np.float32
) -> np.float32:
    """Time shared and edges that coincide. People in one scene share much time, but few edges."""
    long, near = np.float32(LONG), np.float32(NEAR)
    shared = min(end, ends) - max(start, begins)
    value = min(shared, long) * shared / (long * max(end - start, ends - begins))
    value += max(_NONE, _ONE - abs(start - begins) / near)
    value += max(_NONE, _ONE - abs(end - ends) / near)
    return value if shared >= _NONE else _NONE
