"""Which probes visit a video, and how well the cast must agree there for them to look closer.

A rare person singles a video out, so a poor agreement will do. The regulars of a daily serial are
in every episode, and only the minutes with nearly the probe's own cast are worth a look.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import first_at_least, sorted_order
from facesig_spark.matching.shortlist.probes import Probes
from facesig_spark.signature.arrays import Floats, Ints

WHOLE, HALF_BITS = 4096, 16  # a share is two fractions of WHOLE in one integer: time, then pulses
PULSE_BITS = (1 << HALF_BITS) - 1
ROUNDING = 0.03  # by which an agreement in integers may pass its bound


class Postings(NamedTuple):
    """The probes that show each slot's person, ascending, and that person's share of each."""

    first: Ints
    probe: Ints
    share: Ints
    bar: Floats  # [slot]: the least agreement in a video that is known by this person
    least_share: float  # of a probe's pulses, whose persons a video must show


class Scope(NamedTuple):
    """A probe visits the videos numbered below its `before`, if it or the video is fresh."""

    before: Ints
    fresh_probe: np.ndarray
    fresh_video: np.ndarray
    is_part: np.ndarray  # [probe]: other probes cover more of its query
    first_probe: Ints  # [video]: none below this one visits it


class Visitors(NamedTuple):
    probe: Ints
    bar: Floats  # [probe]
    shared: Ints  # [probe]: zero between videos


@kernel
def make_postings(probes: Probes, bar: Floats, least_share: float) -> Postings:
    first_edge, plane, shift = probes.edges.first, probes.edges.plane, probes.edges.shift
    first = np.zeros(len(bar) + 2, np.int64)
    for probe in range(len(probes.query)):
        for term in range(first_edge[probe] + 2, first_edge[probe + 1], 2):
            first[plane[term] // 2 + 2] += plane[term] != plane[term - 2]
    for slot in range(len(bar) + 1):
        first[slot + 1] += first[slot]
    owner, share = np.empty(first[-1], np.int32), np.empty(first[-1], np.int32)
    for probe in range(len(probes.query)):
        begin, stop = first_edge[probe] + 2, first_edge[probe + 1]
        all_seconds = seconds = pulses = 0
        for term in range(begin, stop, 2):
            all_seconds += shift[term + 1] - shift[term] + 1
        for term in range(begin, stop, 2):
            seconds, pulses = seconds + shift[term + 1] - shift[term] + 1, pulses + 1
            if term + 2 == stop or plane[term + 2] != plane[term]:
                posting = first[plane[term] // 2 + 1]
                first[plane[term] // 2 + 1] += 1
                owner[posting] = probe
                share[posting] = (WHOLE * seconds // all_seconds << HALF_BITS) + 1
                share[posting] += 2 * WHOLE * pulses // (stop - begin)
                seconds = pulses = 0
    return Postings(first, owner, share, bar, least_share)


@kernel
def no_visitors(probes: int) -> Visitors:
    return Visitors(
        np.empty(probes + 1, np.int32), np.empty(probes, np.float32), np.zeros(probes, np.int32)
    )


@kernel
def choose_visitors(
    postings: Postings, cast: Ints, video: int, scope: Scope, visitors: Visitors
) -> Ints:
    """A probe's bar is that of the rarest persons who make up enough of it."""
    bars = np.empty(len(cast))
    for index, slot in enumerate(cast):
        bars[index] = postings.bar[slot]
    enough, met = int(postings.least_share * WHOLE), 0
    for index in sorted_order(bars):
        met = _meet(postings, cast[index], scope.first_probe[video], enough, visitors, met)
    return visitors.probe[: _admit(video, scope, enough, visitors, met)]


@inner
def _meet(
    postings: Postings, slot: int, first_probe: int, enough: int, visitors: Visitors, met: int
) -> int:
    last, bar = postings.first[slot + 1], postings.bar[slot]
    first = first_at_least(postings.probe, postings.first[slot], last, first_probe)
    probes, shares = postings.probe[first:last], postings.share[first:last]
    for index in range(len(probes)):
        probe = visitors.probe[np.uint32(met)] = np.uint32(probes[index])
        before = visitors.shared[probe]
        met += before == 0
        visitors.shared[probe] = before + shares[index]
        so_far = visitors.bar[probe]
        visitors.bar[probe] = so_far if before & PULSE_BITS > enough else bar
    return met


@inner
def _admit(video: int, scope: Scope, enough: int, visitors: Visitors, met: int) -> int:
    """Casts can't agree better than the root of the share of time whose persons both show."""
    chosen, is_fresh = 0, scope.fresh_video[video]
    for index in range(met):
        probe = visitors.probe[np.uint32(chosen)] = np.uint32(visitors.probe[index])
        shared, bar = visitors.shared[probe], max(0.0, visitors.bar[probe] - ROUNDING)
        visitors.shared[probe] = 0
        chosen += (
            (video < scope.before[probe])
            & (scope.fresh_probe[probe] | is_fresh)
            & (shared & PULSE_BITS > enough)
            & (shared >> HALF_BITS >= WHOLE * bar * bar)
        )
    return chosen
