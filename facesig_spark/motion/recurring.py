"""Footage that many different works hold is a title, an advert or an ident, and no copy of any.

Videos that hold a stretch are one work if their pictures also surge at the same times around it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facesig_spark.motion.patterns import STEP, flat, moving_mean
from facesig_spark.signature.motion import Motion

AROUND_SECONDS = 150
LEAST_AROUND_SECONDS = 5  # a video with less is only this footage, and no other work
SAME_WORK = 0.7  # of surges agree; by chance, half do


class Holder(NamedTuple):
    offset: float  # video time = offset + speed * query time
    speed: float
    start: float  # in the query
    end: float
    seconds: float  # of the whole video
    surges: bytes


def surges(motion: Motion) -> bytes:
    """Whether more changes in each second than in the five seconds around it."""
    if not len(motion.changes):
        return b""
    amount = np.log(0.15 + np.abs(flat(motion.changes)).mean(axis=1, keepdims=True))
    return np.packbits(moving_mean(amount, 5) > moving_mean(amount, 25)).tobytes()


def share_recurring(start: float, end: float, holders: Sequence[Holder], works: float) -> float:
    """How much of a stretch of the query so many works hold."""
    holders = [one for one in holders if one.start < end and one.end > start]
    if len(holders) < works:
        return 0
    moments = np.linspace(start, end, 52)[1:-1]
    reach = np.arange(STEP, AROUND_SECONDS, STEP)
    around = np.concatenate([start - reach, end + reach])
    known: list[tuple[np.ndarray, np.ndarray]] = []  # each work's surges, and the moments it holds
    for holder in sorted(holders, key=lambda one: -one.seconds):
        own = _signs(holder, around)
        if np.count_nonzero(own) * STEP < LEAST_AROUND_SECONDS:
            continue
        holds = (holder.start <= moments) & (moments <= holder.end)
        for signs, held in known:
            agrees = (own * signs)[own * signs != 0] > 0
            if len(agrees) and agrees.mean() >= SAME_WORK:
                held |= holds
                break
        else:
            known.append((own, holds))
    return float(np.mean(np.sum([held for _, held in known], axis=0) >= works))


def _signs(holder: Holder, query_seconds: np.ndarray) -> np.ndarray:
    """1 for a surge, -1 for none, and 0 outside the video."""
    seconds = holder.offset + holder.speed * query_seconds
    inside = (seconds >= 0) & (seconds < holder.seconds - 2 * STEP)
    bits = np.unpackbits(np.frombuffer(holder.surges, np.uint8)).astype(np.int8)
    signs = np.zeros(len(seconds), np.int8)
    signs[inside] = 2 * bits[(seconds[inside] / STEP).astype(int)] - 1
    return signs
