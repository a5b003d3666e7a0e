"""From a video's persons to its candidates: the probes that show enough of them.

Each candidate comes with the least agreement of casts at which its timing is compared.
A rare person singles a video out, so a poor agreement will do. The regulars of a daily serial are
in every episode, and only the minutes with nearly the probe's own cast are worth a look.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import first_at_least, sorted_order
from facesig_spark.matching.shortlist.probes import Probes
from facesig_spark.matching.shortlist.scope import Scope
from facesig_spark.signature.arrays import Floats, Ints, Records

WHOLE = 4096  # shares are counted in fractions of this
ROUNDING = 0.03  # by which an agreement in integers may pass its bound

# The share of a probe that one person makes up, and that all the persons met so far do.
SHARE = np.dtype([("time", np.uint16), ("pulses", np.uint16)], align=True)
SHARED = np.dtype([*SHARE.descr, ("least_agreement", np.float32)], align=True)
CANDIDATE = np.dtype([("probe", np.int32), ("least_agreement", np.float32)], align=True)


class InvertedIndex(NamedTuple):
    """Postings `first[slot] : first[slot + 1]` are the probes that show a person, ascending."""

    first: Ints
    probe: Ints  # [posting]
    share: Records  # [posting] of SHARE
    least_agreement: Floats  # [slot]: in a video that is known by this person
    least_share: float  # of a probe's pulses, whose persons a video must show


class Lookup(NamedTuple):
    """Room in which to look up one video after another."""

    met: Ints  # the probes that show any of its persons
    shared: Records  # [probe] of SHARED; its shares are zero between videos
    candidates: Records


@kernel
def index_probes(probes: Probes, least_agreement: Floats, least_share: float) -> InvertedIndex:
    first_edge, curve, shift = probes.edges.first, probes.edges.curve, probes.edges.shift
    # A counting sort. Counts go two places up, so that filling leaves each start in its own place.
    first = np.zeros(len(least_agreement) + 2, np.int64)
    for probe in range(len(probes.query)):
        for term in range(first_edge[probe] + 2, first_edge[probe + 1], 2):
            first[curve[term] // 2 + 2] += curve[term] != curve[term - 2]
    for slot in range(len(least_agreement) + 1):
        first[slot + 1] += first[slot]
    owner, share = np.empty(first[-1], np.int32), np.empty(first[-1], SHARE)
    for probe in range(len(probes.query)):
        begin, stop = first_edge[probe] + 2, first_edge[probe + 1]
        all_seconds = seconds = pulses = 0
        for term in range(begin, stop, 2):
            all_seconds += shift[term + 1] - shift[term] + 1
        for term in range(begin, stop, 2):
            seconds, pulses = seconds + shift[term + 1] - shift[term] + 1, pulses + 1
            if term + 2 == stop or curve[term + 2] != curve[term]:
                slot = curve[term] // 2
                posting = first[slot + 1]
                first[slot + 1] += 1
                owner[posting] = probe
                share[posting].time = WHOLE * seconds // all_seconds
                # Rounded up, so that a probe that has been met never has a share of zero.
                share[posting].pulses = 2 * WHOLE * pulses // (stop - begin) + 1
                seconds = pulses = 0
    return InvertedIndex(first, owner, share, least_agreement, least_share)


@kernel
def new_lookup(probes: int) -> Lookup:
    return Lookup(
        np.empty(probes + 1, np.int32), np.zeros(probes, SHARED), np.empty(probes + 1, CANDIDATE)
    )


@kernel
def candidates_for(
    index: InvertedIndex, cast: Ints, video: int, scope: Scope, lookup: Lookup
) -> Records:
    """A probe's least agreement is that of the rarest persons who make up enough of it."""
    asked = np.empty(len(cast))
    for person, slot in enumerate(cast):
        asked[person] = index.least_agreement[slot]
    enough, met = int(index.least_share * WHOLE), 0
    for person in sorted_order(asked):
        met = _add_postings(index, cast[person], scope.first_probe[video], enough, lookup, met)
    return lookup.candidates[: _admit(video, scope, enough, lookup, met)]


@inner
def _add_postings(
    index: InvertedIndex, slot: int, first_probe: int, enough: int, lookup: Lookup, met: int
) -> int:
    """Returns the number of probes `met`, updated. It has no branch, as none is predictable."""
    last, asked = index.first[slot + 1], index.least_agreement[slot]
    first = first_at_least(index.probe, index.first[slot], last, first_probe)
    probes, shares = index.probe[first:last], index.share[first:last]
    for posting in range(len(probes)):
        probe = lookup.met[np.uint32(met)] = np.uint32(probes[posting])
        shared, share = lookup.shared[probe], shares[posting]
        time, pulses, so_far = shared.time, shared.pulses, shared.least_agreement
        met += pulses == 0
        shared.time, shared.pulses = time + share.time, pulses + share.pulses
        shared.least_agreement = so_far if pulses > enough else asked
    return met


@inner
def _admit(video: int, scope: Scope, enough: int, lookup: Lookup, met: int) -> int:
    """Casts can't agree better than the root of the share of time whose persons both show."""
    chosen, is_fresh = 0, scope.fresh_video[video]
    for turn in range(met):
        probe = np.uint32(lookup.met[turn])
        shared, candidate = lookup.shared[probe], lookup.candidates[np.uint32(chosen)]
        time, pulses, asked = shared.time, shared.pulses, shared.least_agreement
        candidate.probe, candidate.least_agreement = probe, asked
        shared.time = shared.pulses = 0
        least = max(0.0, asked - ROUNDING)
        chosen += (
            (video < scope.before[probe])
            & (scope.fresh_probe[probe] | is_fresh)
            & (pulses > enough)
            & (time >= WHOLE * least * least)
        )
    return chosen
