"""How predictable each edge of a query is without any reference: the score's null model.

An edge is a start or an end. Edge `2 * pulse` is that pulse's start, and the next is its end.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled import inner, kernel
from facesig_spark.matching.lanes import MS, sorted_order
from facesig_spark.signature.arrays import Floats, Ints, Signatures

NEIGHBOURS = 48  # edges on each side that an edge is judged among
GREATEST_SURPRISE = 4.5  # nats; longer absences are the cast's pattern, which the search pays for
FIRST_SURPRISE = 3.5  # of a person's first entry, which follows nothing
BANDWIDTH = 0.9  # on the scale log(1 + seconds)
FINEST_GRID = 0.04  # seconds: one frame
TELLING = 0.7  # nats: an edge that can't earn more could be guessed every other time
TIE_RINGS = (0.05, 0.15, 0.4, 1.0)  # seconds

SURPRISE = 0  # minus the log of the chance density of this edge, per second
CEILING = 1  # the most that it can earn, given grids and repeats
WEIGHT = 2  # the chance that it is not the same cut as the edge before it


class Edges(NamedTuple):
    """One query. Lane `k` owns pulses `first[k] : first[k + 1]`."""

    person: Ints
    first: Ints
    time: Floats
    chance: Floats  # [row, edge]
    in_order: Floats  # the times again, ascending
    low: float
    high: float


@kernel
def describe(queries: Signatures, query: int) -> Edges:
    first_lane, last_lane = queries.first_lane[query], queries.first_lane[query + 1]
    base = queries.first_quartet[first_lane]
    first = np.empty(last_lane - first_lane + 1, np.int64)
    for lane in range(len(first)):
        first[lane] = queries.first_quartet[first_lane + lane] - base
    size = 2 * first[-1]
    time, stream = np.empty(size), np.empty(size, np.int32)
    for lane in range(len(first) - 1):
        for edge in range(2 * first[lane], 2 * first[lane + 1], 2):
            time[edge] = queries.start_ms[base + edge // 2] * MS
            time[edge + 1] = queries.end_ms[base + edge // 2] * MS
            stream[edge], stream[edge + 1] = 2 * lane, 2 * lane + 1

    # In time order from here: the wait since this person's last edge, and the gap since anyone's.
    order = sorted_order(time)
    kind, in_order = np.empty(size, np.int32), np.empty(size)
    wait, gap, log_wait = np.empty((3, size), np.float32)
    for rank, edge in enumerate(order):
        kind[rank], in_order[rank] = stream[edge], time[edge]
        follows = edge > 2 * first[stream[edge] // 2]
        wait[rank] = time[edge] - time[edge - 1] if follows else 1e9
        log_wait[rank] = np.copysign(np.log(np.float32(1) + abs(wait[rank])), wait[rank])
        gap[rank] = time[edge] - time[order[rank - 1]] if rank else 1e9

    chance = np.empty((3, size), np.float32)
    surprise, ceiling, weight = chance[SURPRISE], chance[CEILING], chance[WEIGHT]
    for begin in range(0, size, 2 * NEIGHBOURS):
        low = max(0, min(begin, size - 2 * NEIGHBOURS))
        high = min(size, low + 2 * NEIGHBOURS)
        grid, tied = _grid(gap[low:high]), _tied_shares(gap[low:high])
        for rank in range(begin, high):
            edge = order[rank]
            surprise[edge] = _surprise(kind[low:high], log_wait[low:high], rank - low)
            repeats = _repeated_share(kind[low:high], wait[low:high], gap[low:high], rank - low)
            ceiling[edge] = max(0.0, surprise[edge] - np.log(grid))
            if repeats > 0:
                ceiling[edge] = min(ceiling[edge], -np.log(repeats))
            weight[edge] = 1 - tied[_ring(gap[rank])]
    person = queries.person[first_lane:last_lane]
    return Edges(person, first, time, chance, in_order, time[order[0]], time[order[-1]])


@inner
def distinct_edges(edges: Edges) -> float:
    """How many separate moments in the query could tell it from another."""
    count = 0.0
    for edge, time in enumerate(edges.time):
        if edges.low < time < edges.high and edges.chance[CEILING, edge] > TELLING:
            count += edges.chance[WEIGHT, edge]
    return count


@inner
def _surprise(stream: Ints, log_wait: Floats, edge: int) -> float:
    """From a kernel density of other waits for this kind of edge, the person's own first."""
    own, at = stream[edge], log_wait[edge]
    if at > 20:
        return FIRST_SURPRISE
    near = total = np.float32(0)
    folds = np.float32(own & 1)
    for other in range(len(stream)):
        counts = np.float32(
            ((stream[other] ^ own) & 1 == 0) & (log_wait[other] < 20) & (other != edge)
        )
        counts *= np.float32(1) if stream[other] == own else np.float32(0.5)
        # The second term folds back what the kernel would put below zero.
        near += counts * (_triangle(log_wait[other] - at) + folds * _triangle(log_wait[other] + at))
        total += counts
    prior_count, prior_density = 2.0, 0.3
    density = (near / BANDWIDTH + prior_count * prior_density) / (total + prior_count)
    return min(GREATEST_SURPRISE, abs(at) - np.log(density))


@inner
def _triangle(distance: np.float32) -> np.float32:
    return max(np.float32(0), np.float32(1) - abs(distance) * np.float32(1 / BANDWIDTH))


@inner
def _repeated_share(stream: Ints, wait: Floats, gap: Floats, edge: int) -> float:
    """How often this edge's timing recurs, where that is more than chance: a beat, or a loop."""
    own, waited, gapped = stream[edge], wait[edge], gap[edge]
    near_wait = np.float32(0.03) + np.float32(0.1) * abs(waited)
    near_gap = np.float32(0.03) + np.float32(0.1) * gapped
    same_wait = kin = same_own_wait = own_kin = same_gap = cuts = np.int32(-1)
    for other in range(len(stream)):
        is_kin, is_own = (stream[other] ^ own) & 1 == 0, stream[other] == own
        is_alike, is_cut = abs(wait[other] - waited) <= near_wait, gap[other] > np.float32(0.4)
        kin, same_wait = np.int32(kin + is_kin), np.int32(same_wait + (is_kin & is_alike))
        own_kin = np.int32(own_kin + is_own)
        same_own_wait = np.int32(same_own_wait + (is_own & is_alike))
        cuts = np.int32(cuts + is_cut)
        same_gap = np.int32(same_gap + (is_cut & (abs(gap[other] - gapped) <= near_gap)))
    share = _beyond_chance(same_gap, cuts) if gapped > 0.4 else 0.0
    if waited < 1e8:
        share = max(share, _beyond_chance(same_wait, kin), _beyond_chance(same_own_wait, own_kin))
    return share


@inner
def _beyond_chance(alike: int, others: int) -> float:
    # Irregular waits fall within a tenth of each other about 7% of the time.
    return alike / others if alike >= 2 and alike >= 1.5 + 0.2 * others else 0.0


@inner
def _grid(gaps: Floats) -> float:
    """The coarsest step that nearly all gaps are multiples of, such as a sampling interval."""
    smallest = 1e9
    for gap in gaps:
        if 1.5 * FINEST_GRID < gap < smallest:
            smallest = gap
    for parts in range(1, 13):
        step = smallest / parts
        if step < 1.5 * FINEST_GRID:
            break
        on_grid = cuts = 0
        for gap in gaps:
            is_cut = (gap > 1.5 * FINEST_GRID) & (gap < 60 * step)
            cuts += is_cut
            on_grid += is_cut & (abs(gap / step - np.rint(gap / step)) < 0.08)
        if cuts >= 3 and on_grid >= 1 + 0.8 * (cuts - 1):
            return step
    return FINEST_GRID


@inner
def _ring(gap: float) -> int:
    ring = 0
    for bound in TIE_RINGS:
        ring += gap > bound
    return ring


@kernel
def _tied_shares(gaps: Floats) -> Floats:
    """For each ring of short gaps, the share that independent edges would not have put there."""
    counts, seconds = np.zeros(len(TIE_RINGS) + 1), 0.0
    for gap in gaps:
        counts[_ring(gap)] += 1
        seconds += min(gap, 30.0) if gap < 1e8 else 0.0
    loose, inner = len(gaps) - 1.0, 0.0
    for ring, outer in enumerate(TIE_RINGS):
        rate = loose / max(seconds, 1.0)
        expected = loose * (np.exp(-rate * inner) - np.exp(-rate * outer))
        excess = max(0.0, counts[ring] - expected - np.sqrt(expected) * (ring > 0))
        counts[ring] = excess / max(counts[ring], 1.0)
        loose, inner = loose - excess, outer
    counts[-1] = 0.0
    return counts
