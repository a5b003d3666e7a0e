"""One cut is one event, however many persons it moves. So what only repeats a cut is left out.

Of a wide shot, both sides keep the pulses with the lowest keys, and so the same persons.
"""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import first_at_least, sorted_order
from facesig_spark.signature.arrays import Ints, Signatures, offsets

MOST_TOGETHER = 4
# A lane echoes another if it has so many pulses, and nearly all begin and end this near to its.
ECHO_PULSES, NEARLY_ALL, ECHO_MS = 3, 0.9, 500


def without_crowds(signatures: Signatures) -> Signatures:
    """Drop each pulse that coincides with MOST_TOGETHER others. Lanes stay, though some empty."""
    return _without(signatures, _surplus(signatures))


def without_echoes(signatures: Signatures) -> Signatures:
    """Empty the lane of each person who only ever comes and goes with one other."""
    return _without(signatures, np.repeat(_echoes(signatures), np.diff(signatures.first_quartet)))


def _without(signatures: Signatures, is_surplus: np.ndarray) -> Signatures:
    if not is_surplus.any():
        return signatures
    return signatures._replace(
        first_quartet=offsets(~is_surplus)[signatures.first_quartet],
        start_ms=signatures.start_ms[~is_surplus],
        end_ms=signatures.end_ms[~is_surplus],
        confidence=signatures.confidence[:0],
    )


@kernel
def _surplus(signatures: Signatures) -> np.ndarray:
    is_surplus = np.zeros(len(signatures.start_ms), np.bool_)
    for index in range(len(signatures.first_lane) - 1):
        first_lane, last_lane = signatures.first_lane[index], signatures.first_lane[index + 1]
        low, high = signatures.first_quartet[first_lane], signatures.first_quartet[last_lane]
        start, end = signatures.start_ms[low:high], signatures.end_ms[low:high]
        if last_lane - first_lane > MOST_TOGETHER and _most_on_screen(start, end) > MOST_TOGETHER:
            _flag_surplus(start, end, sorted_order(start.astype(np.float64)), is_surplus[low:high])
    return is_surplus


@kernel
def _most_on_screen(start_ms: Ints, end_ms: Ints) -> int:
    """Roughly, as it looks only once a second. It spares most signatures a sort."""
    if len(start_ms) == 0:
        return 0
    first = start_ms.min() >> 10
    arrivals = np.zeros((end_ms.max() >> 10) - first + 1, np.int32)
    for pulse in range(len(start_ms)):
        arrivals[np.uint32((start_ms[pulse] >> 10) - first)] += 1
        arrivals[np.uint32((end_ms[pulse] >> 10) - first)] -= 1
    present = most = 0
    for change in arrivals:
        present += change
        most = max(most, present)
    return most


@inner
def _flag_surplus(start: Ints, end: Ints, order: Ints, is_surplus: np.ndarray) -> None:
    """Two pulses coincide if they share half of the time that they span."""
    for rank, own in enumerate(order):
        length, together = end[own] - start[own], 0
        for direction in (-1, 1):
            at = rank + direction
            while 0 <= at < len(order) and together < MOST_TOGETHER:
                other, at = order[at], at + direction
                if abs(start[other] - start[own]) > length:
                    break
                shared = min(end[own], end[other]) - max(start[own], start[other])
                spanned = max(end[own], end[other]) - min(start[own], start[other])
                together += other < own and 2 * shared >= spanned
        is_surplus[own] = together >= MOST_TOGETHER


@kernel
def _echoes(signatures: Signatures) -> np.ndarray:
    is_echo = np.zeros(len(signatures.person), np.bool_)
    for index in range(len(signatures.first_lane) - 1):
        first, last = signatures.first_lane[index], signatures.first_lane[index + 1]
        for lane in range(last - 1, first - 1, -1):
            for other in range(first, last):
                if other != lane and not is_echo[other] and _is_echo(signatures, lane, other):
                    is_echo[lane] = True
                    break
    return is_echo


@inner
def _is_echo(signatures: Signatures, lane: int, other: int) -> bool:
    start, end, first = signatures.start_ms, signatures.end_ms, signatures.first_quartet
    pulses, row, last = first[lane + 1] - first[lane], first[other], first[other + 1]
    spare = (1 - NEARLY_ALL) * pulses
    if pulses < ECHO_PULSES or last - row < pulses - spare:
        return False
    for own in range(first[lane], first[lane + 1]):
        row, is_near = first_at_least(start, row, last, start[own] - ECHO_MS), False
        for theirs in range(row, first_at_least(start, row, last, start[own] + ECHO_MS)):
            is_near |= abs(end[theirs] - end[own]) < ECHO_MS
        if (spare := spare - (not is_near)) < 0:
            return False
    return True
