"""The scan for people who have no names: by when anyone enters, and when anyone leaves.

No cast can narrow it, so it reads every second of every video. It counts the edges that meet,
which is quick, and takes the exact sum at the few seconds where most do.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.bits import ROW_BITS, WORD_BITS, WORDS
from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.compiled.vectors import NARROW, lowest_bit, sum_narrow_rows
from facesig_spark.matching.shortlist.edge_counts import (
    MARGIN,
    MOST_ROWS,
    CountedEdges,
    counted_edges,
    fold,
    mark_columns,
    new_table,
)
from facesig_spark.matching.shortlist.edge_curves import MET, chance_to_meet, draw_curve
from facesig_spark.matching.shortlist.inverted_index import new_lookup
from facesig_spark.matching.shortlist.meetings import Meetings, probes_meeting
from facesig_spark.matching.shortlist.probes import CELL, Probes
from facesig_spark.matching.shortlist.pruning import Pruning
from facesig_spark.matching.shortlist.scope import Scope, Videos
from facesig_spark.matching.shortlist.seeds import (
    Place,
    Shortlist,
    enlarged,
    has_room,
    is_worth_keeping,
    keep,
)
from facesig_spark.matching.shortlist.sums import OFF_SPEED, peak_second
from facesig_spark.matching.shortlist.timeline import (
    EDGE_BINS,
    NAT,
    Section,
    cells_of,
    section_from,
)
from facesig_spark.signature.arrays import Floats, Ints, Records

HEAD_START = 5.0  # nats: without names a true seed scores lower
BAR_STEP = 0.2  # the most that one section moves a probe's bar
FEW_SUMS = 10  # a section with fewer says little of how many a probe wastes
SEED_SECONDS = 128  # give one seed at most
TABLE_CELLS = MOST_ROWS * ROW_BITS // CELL  # as many as the table of bits holds

PEAK = np.dtype([("score", np.float32), ("second", np.int32), ("variant", np.int32)])


class Sieve(NamedTuple):
    """A probe takes the exact sum where its count of edges is `bar` deviations above chance.

    Chance differs between catalogues, so each probe moves its bar until it wastes what it may.
    """

    edges: CountedEdges
    reads: Ints  # [variant, term]: where each of the probes' edges reads the curves
    bar: Floats  # [probe]
    lowest_bar: float
    vain_share: float  # of all seconds and speeds, at which a sum may come to nothing


def new_sieve(probes: Probes, videos: Videos, pruning: Pruning) -> Sieve:
    variants, seconds = probes.speeds.shape[1], (videos.extent["high"] - videos.extent["low"]).sum()
    share = min(0.999, max(pruning.vain_share, pruning.vain_sums / (variants * seconds + 1)))
    bar = NormalDist().inv_cdf(1 - share)
    reads = probes.edges.shift.reshape(variants, -1) + np.int16(MARGIN)
    reads[:, 1::2] += EDGE_BINS
    return Sieve(counted_edges(probes), reads, np.full(len(probes.query), bar), bar - 1, share)


class _Drawn(NamedTuple):
    """A section, and room for the work of one probe on it."""

    curves: Ints  # everyone's starts, then their ends, EDGE_BINS of each
    table: Ints
    marks: Ints  # a bit for each column
    sums: Ints  # of one column
    peaks: Records  # of PEAK, for each SEED_SECONDS


@kernel
def scan_unnamed(
    probes: Probes,
    meetings: Meetings,
    videos: Videos,
    between: tuple[int, int],
    scope: Scope,
    sieve: Sieve,
    shortlist: Shortlist,
) -> Shortlist:
    """Like `scan`, for the pairs that `meetings` brings together."""
    curves, marks = np.zeros(2 * EDGE_BINS, np.int16), np.empty(WORDS, np.int64)
    peaks = np.empty(TABLE_CELLS * CELL // SEED_SECONDS, PEAK)
    drawn = _Drawn(curves, new_table(), marks, np.empty(NARROW, np.int16), peaks)
    lookup, room = new_lookup(len(probes.query)), np.empty(len(probes.query), np.int64)
    signatures = videos.signatures
    for video in range(*between):
        candidates = room[: probes_meeting(video, meetings, scope, lookup, room)]
        first = signatures.first_quartet[signatures.first_lane[video]]
        last = signatures.first_quartet[signatures.first_lane[video + 1]]
        first_cell, last_cell = cells_of(videos.extent, video)
        for begin in range(first_cell, last_cell if len(candidates) else first_cell, TABLE_CELLS):
            section = section_from(video, begin, min(last_cell, begin + TABLE_CELLS))
            bins = section.cells * CELL + 2 * MARGIN
            for kind, edge_ms in enumerate((signatures.start_ms, signatures.end_ms)):
                draw_curve(curves[kind * EDGE_BINS :], edge_ms[first:last], section.origin, bins)
                fold(drawn.table, kind, curves[kind * EDGE_BINS :], MET, _rows(section))
            chance = chance_to_meet(curves)
            for probe in candidates:
                if not has_room(shortlist, section.cells):
                    shortlist = enlarged(shortlist)
                _compare(probes, probe, sieve, section, chance, drawn, shortlist)
    return shortlist


@inlined
def _rows(section: Section) -> int:
    return -(-section.cells * CELL // ROW_BITS)


@inner
def _compare(
    probes: Probes,
    probe: int,
    sieve: Sieve,
    section: Section,
    chance: float,
    drawn: _Drawn,
    shortlist: Shortlist,
) -> None:
    shortlist.searched[probe, 0] += section.cells
    edges, rows, seconds = sieve.edges.number[probe], _rows(section), section.cells * CELL
    least = edges * chance + sieve.bar[probe] * np.sqrt(edges * chance * (1 - chance))
    least = max(1, min(edges, int(np.ceil(least))))
    variants, vain, has_peak = probes.speeds.shape[1], 0, 0
    for variant in range(variants):
        words = sieve.edges.words[probe, variant]
        mark_columns(drawn.table, words, edges, least, rows, drawn.marks)
        reads = sieve.reads[variant, probes.edges.first[probe] + 2 : probes.edges.first[probe + 1]]
        for word, bits in enumerate(drawn.marks):
            while bits:
                first, bits = (word * WORD_BITS + lowest_bit(bits)) * rows, bits & (bits - 1)
                total = sum_narrow_rows(drawn.curves, first, reads, None, len(reads), drawn.sums)
                score = (total - OFF_SPEED * (variant > 0)) / NAT + HEAD_START
                if first >= seconds or not is_worth_keeping(shortlist, probe, score):
                    vain += 1
                    continue
                second = first + peak_second(drawn.sums)
                block = min(second, seconds - 1) // SEED_SECONDS
                peak = drawn.peaks[block]
                if not has_peak >> block & 1 or score > peak.score:
                    peak.score, peak.second, peak.variant = score, second, variant
                    has_peak |= 1 << block
    while has_peak:
        peak = drawn.peaks[lowest_bit(has_peak)]
        has_peak &= has_peak - 1
        if is_worth_keeping(shortlist, probe, peak.score):
            centre = section.origin + MARGIN + peak.second
            keep(shortlist, Place(probe, section.video, centre, 0), peak.variant, peak.score)
    allowed = sieve.vain_share * seconds * variants
    bar = sieve.bar[probe] + BAR_STEP * (vain - allowed) / (vain + allowed + FEW_SUMS)
    sieve.bar[probe] = max(sieve.lowest_bar, bar)
