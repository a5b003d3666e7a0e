"""Which seconds of a match its previews show.

    segments   |-------------------------|      |--------|
    excerpts     ===    ===    ===    ===          ===
    preview    ===============

Both sides' previews run on the query's clock, so they are in step at equal times.
"""

from collections import Counter
from collections.abc import Sequence

from facesig_spark.reporting.content import Excerpt

EXCERPTS = 5
FRAME_MS = 80
MAX_FRAMES = 38  # of one excerpt: three seconds
WHOLE_SECONDS = EXCERPTS * MAX_FRAMES * FRAME_MS / 1000


def spread_over(spans: Sequence[tuple[float, float]]) -> list[Excerpt]:
    """Each of the longest spans gets one, and the rest go where they lie furthest apart."""
    shares: Counter[int] = Counter()

    def claim(index: int) -> tuple[bool, float]:
        start, end = spans[index]
        return not shares[index], (end - start) / (shares[index] + 1)

    for _ in range(EXCERPTS):
        shares[max(range(len(spans)), key=claim)] += 1
    excerpts = []
    for index, share in sorted(shares.items()):
        start, end = spans[index]
        room = (end - start) / share
        seconds = max(1, min(MAX_FRAMES, int(room * 1000 / FRAME_MS))) * FRAME_MS / 1000
        for number in range(share):
            begin = start + number * room + max(0, room - seconds) / 2
            excerpts.append(Excerpt(segment=index, start=round(begin, 3), seconds=seconds))
    return excerpts


def frame_times(excerpt: Excerpt, offset: float = 0, speed: float = 1) -> list[int]:
    """In milliseconds of the file whose time is `offset + speed * query time`."""
    steps = range(0, round(excerpt["seconds"] * 1000), FRAME_MS)
    first = 1000 * (offset + speed * excerpt["start"])
    return [max(0, round(first + speed * step)) for step in steps]
