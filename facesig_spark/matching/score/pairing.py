"""The best pairing of one person's edges in a query with that person's edges in a video.

Pairs keep their order, and what is left over must be whole pulses or whole gaps:

    query    __####_####______###_________######__
    video    __#########____________###___###_##__
                 split      invented  dropped  merged

It is a Viterbi path over cells (i, j): OFF before query pulse i and video pulse j, ON inside both.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.score.channels import SCALES, log_density, log_erased, shape_of
from facesig_spark.matching.score.faults import (
    BRIEF_GAP,
    BRIEF_PULSE,
    DROPPED,
    INVENTED,
    MERGED,
    PRICED,
    SPLIT,
    STRAY_NATS,
)
from facesig_spark.signature.arrays import Floats, Ints, Records

QUERY, VIDEO, PAIR = 0, 1, 2  # the first two name a side; all three, a step of the path
OFF, ON = 0, 1
BAND = 24  # the most video pulses that neighbouring query pulses compete for
NEVER = -1e9
AT_THE_END = 0.05


class Frame(NamedTuple):
    """Where each recording begins and ends, on the video's clock."""

    query_low: float
    query_high: float
    video_high: float


class Tables(NamedTuple):
    time: Floats  # [side, edge], on the video's clock
    skip: Floats  # [side, edge]: the cost of leaving over the pulse or gap that begins here
    fault: Ints  # [side, edge]: and its kind
    row: Ints  # [i]: cell (i, j) is number row[i] + j
    best: Floats  # [OFF or ON, cell]: the best path here
    every: Floats  # [OFF or ON, cell]: all paths here
    step: Ints  # [OFF or ON, cell]: the best path's last step


@kernel
def tables_for(pulses: int) -> Tables:
    edges, cells = 2 * pulses + 2, (BAND + 2) * (pulses + 2)
    return Tables(
        time=np.empty((2, edges)),
        skip=np.empty((2, edges)),
        fault=np.empty((2, edges), np.int8),
        row=np.empty(pulses + 2, np.int64),
        best=np.empty((2, cells)),
        every=np.empty((2, cells)),
        step=np.empty((2, cells), np.int8),
    )


@inner
def edge_evidence(
    density: np.float32, surprise: np.float32, ceiling: np.float32, weight: np.float32
) -> np.float32:
    """The nats that one edge earns by lying near its partner. One that is too far is a stray.

    `density` is the log of how likely that distance is in a copy, and `surprise` of how unlikely
    the edge was by chance. `chance.CHANCE` explains the last three.
    """
    nats = max(np.float32(STRAY_NATS), min(ceiling, density + surprise))
    return min(nats, weight * nats)


@inner
def is_cut_off(frame: Frame, kind: int, mine: float, theirs: float, slack: float) -> bool:
    """Where a recording begins or ends is no evidence of who came or went."""
    if kind == 0:
        if theirs <= AT_THE_END and mine < theirs + slack:
            return True
        return mine <= frame.query_low + AT_THE_END and theirs < mine - slack
    if theirs >= frame.video_high - AT_THE_END and mine > theirs - slack:
        return True
    return mine >= frame.query_high - AT_THE_END and theirs > mine + slack


@inner
def price_leftovers(
    tables: Tables, side: int, pulses: int, low: float, high: float, channel: int, costs: Floats
) -> None:
    """A pulse that reaches outside `low` to `high` may have been cut away, and is free."""
    time, skip, fault = tables.time, tables.skip, tables.fault
    for edge in range(0, 2 * pulses, 2):
        start, end = time[side, edge], time[side, edge + 1]
        kind = (DROPPED if side == VIDEO else INVENTED) + (end - start < BRIEF_PULSE)
        erased = 0.0 if start < low or end > high else log_erased(channel, side, end - start)
        fault[side, edge] = PRICED if erased > costs[kind] else kind
        skip[side, edge] = max(erased, costs[kind])
        if edge:
            kind = (MERGED if side == VIDEO else SPLIT) + (start - time[side, edge - 1] < BRIEF_GAP)
            fault[side, edge - 1], skip[side, edge - 1] = kind, costs[kind]


@inner
def _either(a: float, b: float) -> float:
    """log(exp(a) + exp(b)), from below and within 0.04."""
    closeness = max(0.0, 1 - abs(a - b) / 4.0)
    return max(a, b) + 0.69 * closeness * closeness * closeness


@inner
def pair_up(
    tables: Tables, mine: int, theirs: int, chance: Records, frame: Frame, channel: int
) -> tuple[float, float]:
    """Fill the tables. Returns the nats of the best path, and of all paths together.

    The person has `mine` pulses in the query and `theirs` in the video. `chance` begins with the
    first edge of mine.
    """
    time, skip, _, row, best, every, step = tables
    shapes, slack = (shape_of(channel, 0), shape_of(channel, 1)), 2 * SCALES[channel]
    reach = 1.0 + 3 * SCALES[channel]

    def paired(kind: int, i: int, j: int) -> float:
        x, y, edge = time[QUERY, 2 * i + kind], time[VIDEO, 2 * j + kind], chance[2 * i + kind]
        if is_cut_off(frame, kind, x, y, slack):
            return 0.0
        density = log_density(shapes[kind], np.float32(x - y))
        return float(edge_evidence(density, edge.surprise, edge.ceiling, edge.weight))

    def settle(state: int, i: int, j: int, up: int, left: int, source: int, nats: float) -> None:
        """Arrive from the cell `up` or `left` by skipping, or from `source` by a pair of `nats`.

        -1 marks a way that doesn't exist.
        """
        cell = row[i] + j
        top, total, last = NEVER, NEVER, QUERY
        if up >= 0:
            i_cost = skip[QUERY, 2 * i - 2 + state]
            top, total = best[state, up] + i_cost, every[state, up] + i_cost
        if left >= 0:
            j_cost = skip[VIDEO, 2 * j - 2 + state]
            # The two skips are not added up: in either order they are the same explanation.
            total = max(total, every[state, left] + j_cost)
            if best[state, left] + j_cost > top:
                top, last = best[state, left] + j_cost, VIDEO
        if source >= 0:
            total = _either(total, every[1 - state, source] + nats)
            if best[1 - state, source] + nats > top:
                top, last = best[1 - state, source] + nats, PAIR
        best[state, cell], every[state, cell], step[state, cell] = top, total, last

    low = high = cell = 0
    for i in range(mine + 1):
        above_low, above_high, above = low, high, row[i - 1] if i else 0
        low = max(low, high - BAND)
        while low < high and time[VIDEO, 2 * low + 1] < time[QUERY, 2 * i - 2] - reach:
            low += 1
        if i < mine:
            while high < theirs and time[VIDEO, 2 * high] < time[QUERY, 2 * i + 1] + reach:
                high += 1
        else:
            high = theirs
        row[i] = cell - low
        for j in range(low, high + 1):
            up = above + j if i and j <= above_high else -1
            left = cell - 1 if j > low else -1
            ended = above + j - 1 if i and above_low < j <= above_high + 1 else -1
            ends = ended >= 0 and best[ON, ended] > NEVER / 2
            nats = paired(1, i - 1, j - 1) if ends else 0.0
            settle(OFF, i, j, up, left, ended if ends else -1, nats)
            if cell == 0:
                best[OFF, 0] = every[OFF, 0] = 0.0
            best[ON, cell] = every[ON, cell] = NEVER
            if i < mine and j < theirs:
                apart = max(
                    time[VIDEO, 2 * j] - time[QUERY, 2 * i + 1],
                    time[QUERY, 2 * i] - time[VIDEO, 2 * j + 1],
                )
                if apart < reach / 2:
                    settle(ON, i, j, up, left, cell, paired(0, i, j))
            cell += 1
    return best[OFF, cell - 1], every[OFF, cell - 1]
