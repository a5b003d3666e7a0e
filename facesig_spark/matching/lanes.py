"""Small questions about signatures and their lanes. A lane is one person in one signature."""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures

MS = 0.001  # one millisecond, in seconds
TOUCHING_MS = 250  # pulses of one person that lie closer, or overlap by less, only touch
NOBODY = -1  # in place of a lane
EXTENT = np.dtype([("low", np.float64), ("high", np.float64)])


@inner
def first_at_least(values: Ints | Floats, low: int, high: int, wanted: float) -> int:
    """The first index in `low:high` whose sorted value is `wanted` or more."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def find_lane(signatures: Signatures, index: int, person: int) -> int:
    low, high = signatures.first_lane[index], signatures.first_lane[index + 1]
    lane = first_at_least(signatures.person, low, high, person)
    return lane if lane < high and signatures.person[lane] == person else NOBODY


@kernel
def sorted_order(values: Floats) -> Ints:
    """Compiled once here, as each use of numba's own sort costs seconds of compilation."""
    return np.argsort(values, kind="mergesort")


@kernel
def extents(signatures: Signatures) -> Records:
    """Each signature's first start and last end; zeros for one that shows nobody."""
    result = np.zeros(len(signatures.first_lane) - 1, EXTENT)
    for index in range(len(result)):
        low = signatures.first_quartet[signatures.first_lane[index]]
        high = signatures.first_quartet[signatures.first_lane[index + 1]]
        if high > low:
            result[index].low = signatures.start_ms[low:high].min() * MS
            result[index].high = signatures.end_ms[low:high].max() * MS
    return result


@kernel
def is_disjoint(signatures: Signatures) -> bool:
    """Whether no quartet is empty or overlaps that person's last: then no copy need be made."""
    start, end = signatures.start_ms, signatures.end_ms
    for lane in range(len(signatures.person)):
        first = signatures.first_quartet[lane]
        for row in range(first, signatures.first_quartet[lane + 1]):
            if start[row] == end[row] or (row > first and start[row] < end[row - 1]):
                return False
    return True


def as_pulses(signatures: Signatures, closed_ms: int | Ints = 0) -> Signatures:
    """Drop what adds nothing to a person's on/off signal: empty quartets and those inside others.

    Gaps shorter than `closed_ms`, which may differ for each signature, are closed.
    Pulses that barely overlap are made to touch. Ends then rise along a lane, as starts do.
    Confidence may not be carried over.
    """
    if not np.any(closed_ms) and is_disjoint(signatures):
        return signatures
    each = np.broadcast_to(closed_ms, signatures.size)
    return _pulses(signatures, np.repeat(each, np.diff(signatures.first_lane)))


@kernel
def _pulses(signatures: Signatures, closed_ms: Ints) -> Signatures:
    start, end = np.empty_like(signatures.start_ms), np.empty_like(signatures.end_ms)
    first_quartet = np.zeros_like(signatures.first_quartet)
    count = 0
    for lane in range(len(signatures.person)):
        first = count
        for row in range(signatures.first_quartet[lane], signatures.first_quartet[lane + 1]):
            begins, ends = signatures.start_ms[row], signatures.end_ms[row]
            if ends == begins or (count > first and ends <= end[count - 1]):
                continue
            if count > first and 0 <= begins - end[count - 1] < closed_ms[lane]:
                end[count - 1] = ends
                continue
            if count > first and begins == start[count - 1]:
                count -= 1
            if count > first and 0 < end[count - 1] - begins < TOUCHING_MS:
                end[count - 1] = begins
            start[count], end[count] = begins, ends
            count += 1
        first_quartet[lane + 1] = count
    return Signatures(
        signatures.first_lane,
        signatures.person,
        first_quartet,
        start[:count],
        end[:count],
        np.empty(0, np.float32),
    )
