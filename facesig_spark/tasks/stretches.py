"""The arithmetic of recurring footage, on arrays.

A stretch is a matched part of a video that is short enough to be a title or an advert.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from facesig_spark.tasks.columns import Columns, numbered

LONGEST = 320.0  # seconds: longer footage is content, however many videos hold it
BRIEF = 75.0  # longer footage than this needs proportionally more works
SAME_WORK = 0.4  # agreement of contexts; episodes of one series reach about 0.1
MOSTLY = 0.7
LITTLE_MORE = 45.0  # seconds beside recurring footage that chance may have added to its bounds
# Now and then it adds more. Up to these seconds, the rest must earn these nats by itself.
SOME_MORE, OWN_NATS = 120.0, 14.0


def name_stretches(
    owner: pa.ChunkedArray,
    low: np.ndarray,
    high: np.ndarray,
    holder_seconds: np.ndarray,
    asked: np.ndarray,
) -> pa.Array:
    """Name the `asked` segments that are short enough to recur, alike where they coincide."""
    names: list[str | None] = [None] * len(low)
    known: dict[int, list[int]] = defaultdict(list)
    number, seconds = numbered(owner), high - low
    for row in np.flatnonzero(
        asked & (seconds <= LONGEST) & (seconds < holder_seconds / 2)
    ).tolist():
        span = low[row], high[row]
        same = (
            first
            for first in known[number[row]]
            if _coincide(span, (low[first], high[first]), MOSTLY)
        )
        if (first := next(same, row)) == row:
            known[number[row]].append(row)
        names[row] = f"{low[first]:.0f} {high[first]:.0f} {owner[first].as_py()}"
    return pa.array(names, pa.string())


def _coincide(one: tuple[float, float], other: tuple[float, float], share: float) -> bool:
    return min(one[1], other[1]) - max(one[0], other[0]) >= share * (
        max(one[1], other[1]) - min(one[0], other[0])
    )


def seconds_recurring(
    low: np.ndarray, high: np.ndarray, around: np.ndarray, works_needed: int
) -> float:
    """How much of a stretch enough works hold. Two adverts in a row may each have their own."""
    moments = np.linspace(low.min(), high.max(), 50)
    holds = (low[:, None] <= moments) & (moments <= high[:, None])
    holds = holds * np.minimum(1, BRIEF / np.maximum(high - low, 1))[:, None]
    works = np.zeros(len(moments))
    left = np.flatnonzero(around.any(axis=1))  # a video that is only this footage is no other work
    while len(left) and works.min() < works_needed:
        shared = np.bitwise_count(around[left] & around[left[0]]).sum(axis=1)
        either = np.bitwise_count(around[left] | around[left[0]]).sum(axis=1)
        is_same = shared >= SAME_WORK * either
        works += holds[left[is_same]].max(axis=0)
        left = left[~is_same]
    return float((high.max() - low.min()) * np.mean(works >= works_needed))


def nats_to_stand_alone(
    length: float, recurring: float, spans: np.ndarray, nats: np.ndarray
) -> float:
    """The evidence that a match of a stretch needs to be more than the recurring seconds in it.

    `spans` and `nats` are of the stretch's holders.
    """
    if length - recurring < min(recurring, LITTLE_MORE):
        return np.inf
    holds_only_that = spans < recurring + LITTLE_MORE / 2
    if recurring and length - recurring < SOME_MORE and holds_only_that.any():
        return float(np.median(nats[holds_only_that])) + OWN_NATS
    return -np.inf


def distinct_footage(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    """Stretches that meet at a place are the same footage. Places come by video, then by start."""
    parent: dict[str, str] = {}

    def root(stretch: str) -> str:
        while parent.setdefault(stretch, stretch) != stretch:
            parent[stretch] = stretch = parent[parent[stretch]]
        return stretch

    spots: list[tuple[str, float, float, str]] = []
    for batch in batches:
        for video, start, end, stretch in zip(
            *batch.select(["video_id", "start", "end", "stretch"]).to_pydict().values(), strict=True
        ):
            if (
                spots
                and spots[-1][0] == video
                and min(end, spots[-1][2]) - start
                >= min(end - start, spots[-1][2] - spots[-1][1]) / 2
            ):
                parent[root(stretch)] = root(spots[-1][3])
                spots[-1] = (video, spots[-1][1], max(end, spots[-1][2]), stretch)
            else:
                spots.append((video, start, end, stretch))
    footage = defaultdict(list)
    for video, start, end, stretch in spots:
        footage[root(stretch)].append((end - start, video, start, end))
    for places in footage.values():
        _, video, start, end = sorted(places)[len(places) // 2]
        videos = len({place[1] for place in places})
        yield {
            "video_id": [video],
            "start": [round(start, 3)],
            "end": [round(end, 3)],
            "videos": [videos],
        }
