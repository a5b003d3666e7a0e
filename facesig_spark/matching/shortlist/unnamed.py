"""The scan for people who have no names: by when anyone enters, and when anyone leaves.

No cast can narrow it, so it reads every second of every video. It counts the edges that meet,
which is quick, and takes the exact sum at the few places where most do.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.bits import WORD_BYTES
from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.compiled.vectors import NARROW, lowest_bit, sum_narrow_rows
from facesig_spark.matching.shortlist.edge_counts import (
    BYTE_BINS,
    PART_BYTES,
    PARTS,
    TABLE_BYTES,
    CountedEdges,
    counted_edges,
    fold,
    mark,
    part_bytes,
)
from facesig_spark.matching.shortlist.edge_curves import (
    BINS_A_SECOND,
    CURVE_BINS,
    MARGIN_BINS,
    SECTION_SECONDS,
    Curves,
    chance_to_meet,
    draw_curves,
    edge_bins,
    new_curves,
)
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
from facesig_spark.matching.shortlist.timeline import NAT, Section, cells_of, section_from
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures

HEAD_START = 4.0  # nats: without names a true seed scores lower
BAR_STEP = 0.2  # the most that one section moves a probe's bar
FEW_SUMS = 10  # a section with fewer says little of how many a probe wastes
SEED_SECONDS = 128  # give one seed at most
TABLE_CELLS = SECTION_SECONDS // CELL

PEAK = np.dtype([("score", np.float32), ("bin", np.int32), ("variant", np.int32)])


class Sieve(NamedTuple):
    """A probe takes the exact sum where its count of edges is `bar` deviations above chance.

    Chance differs between catalogues, so each probe moves its bar until it wastes what it may.
    """

    edges: CountedEdges
    reads: Ints  # [variant, term]: where each of the probes' edges reads the curves
    is_thorough: np.ndarray  # [variant]: it is counted at every second, not at every other
    bar: Floats  # [probe]
    lowest_bar: float
    vain_sums: float  # for each second of video: those that may come to nothing


def new_sieve(probes: Probes, videos: Videos, pruning: Pruning, any_speed: bool) -> Sieve:
    variants, seconds = probes.speeds.shape[1], (videos.extent["high"] - videos.extent["low"]).sum()
    share = min(0.999, max(pruning.vain_share, pruning.vain_sums / (variants * seconds + 1)))
    bar = NormalDist().inv_cdf(1 - share)
    # Few copies change their speed, so among many videos the search for those gets half the time.
    is_thorough = (np.arange(variants) == 0) | (any_speed or share > pruning.thorough_share)
    reads = edge_bins(probes)
    counted = counted_edges(probes, reads)
    reads[:, 1::2] += CURVE_BINS
    vain_sums = share * (variants + is_thorough.sum()) / 2
    return Sieve(counted, reads, is_thorough, np.full(len(probes.query), bar), bar - 1, vain_sums)


class _Drawn(NamedTuple):
    """A section, and room for the work of one probe on it."""

    curves: Curves
    table: Ints
    marks: Ints  # words of the bits that the count leaves. One holds NARROW bins of each part
    sums: Ints  # of those bins
    peaks: Records  # of PEAK, for each SEED_SECONDS
    has_peak: Ints  # a single number, with a bit for each of those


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
    drawn = _Drawn(
        curves=new_curves(),
        table=np.zeros(TABLE_BYTES, np.uint8),
        marks=np.empty(PART_BYTES // WORD_BYTES, np.uint32),
        sums=np.empty(NARROW, np.int16),
        peaks=np.empty(SECTION_SECONDS // SEED_SECONDS, PEAK),
        has_peak=np.zeros(1, np.int64),
    )
    lookup, room = new_lookup(len(probes.query)), np.empty(len(probes.query), np.int64)
    for video in range(*between):
        candidates = room[: probes_meeting(video, meetings, scope, lookup, room)]
        first, last = cells_of(videos.extent, video)
        for begin in range(first, last if len(candidates) else first, TABLE_CELLS):
            section = section_from(video, begin, min(last, begin + TABLE_CELLS))
            chance = _draw(drawn, videos.signatures, section)
            for probe in candidates:
                if not has_room(shortlist, section.cells):
                    shortlist = enlarged(shortlist)
                _compare(probes, probe, sieve, section, chance, drawn, shortlist)
    return shortlist


@kernel
def _draw(drawn: _Drawn, videos: Signatures, section: Section) -> float:
    """Returns the chance that an edge meets one."""
    first = videos.first_quartet[videos.first_lane[section.video]]
    last = videos.first_quartet[videos.first_lane[section.video + 1]]
    width = part_bytes(section.cells * CELL)
    bins = PARTS * width * BYTE_BINS + 2 * MARGIN_BINS
    for kind, edge_ms in enumerate((videos.start_ms, videos.end_ms)):
        draw_curves(drawn.curves, kind, edge_ms[first:last], section.origin, bins)
    fold(drawn.table, drawn.curves, width)
    return chance_to_meet(drawn.curves, bins)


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
    edges, seconds = sieve.edges.number[probe], section.cells * CELL
    least = edges * chance + sieve.bar[probe] * np.sqrt(edges * chance * (1 - chance))
    least, width, vain = max(1, min(edges, int(np.ceil(least)))), part_bytes(seconds), 0
    for variant, is_thorough in enumerate(sieve.is_thorough):
        counted = sieve.edges.reads[probe, variant]
        words = mark(drawn.table, counted, edges, least, width, is_thorough, drawn.marks)
        reads = sieve.reads[variant, probes.edges.first[probe] + 2 : probes.edges.first[probe + 1]]
        vain += _sum_at_marks(words, reads, probe, variant, seconds, drawn, shortlist)
    _keep_peaks(probe, section, drawn, shortlist)
    allowed = sieve.vain_sums * seconds
    bar = sieve.bar[probe] + BAR_STEP * (vain - allowed) / (vain + allowed + FEW_SUMS)
    sieve.bar[probe] = max(sieve.lowest_bar, bar)


@inlined
def _sum_at_marks(
    words: int,
    reads: Ints,
    probe: int,
    variant: int,
    seconds: int,
    drawn: _Drawn,
    shortlist: Shortlist,
) -> int:
    """`words` has a bit for each word of marks that has any. Returns how many sums were in vain."""
    log_odds, width, vain = drawn.curves.log_odds, part_bytes(seconds), 0
    while words:
        word, words = lowest_bit(words), words & (words - 1)
        parts = int(drawn.marks[word])
        parts = (parts | parts >> 8 | parts >> 16 | parts >> 24) & 0xFF
        while parts:
            part, parts = lowest_bit(parts), parts & (parts - 1)
            first = (part * width + word * WORD_BYTES) * BYTE_BINS
            total = sum_narrow_rows(log_odds, first, reads, None, len(reads), drawn.sums)
            score = (total - OFF_SPEED * (variant > 0)) / NAT + HEAD_START
            if first < seconds * BINS_A_SECOND and is_worth_keeping(shortlist, probe, score):
                _note_peak(drawn, first + peak_second(drawn.sums), variant, score)
            else:
                vain += 1
    return vain


@inlined
def _note_peak(drawn: _Drawn, at: int, variant: int, score: float) -> None:
    block = at // (SEED_SECONDS * BINS_A_SECOND)
    peak = drawn.peaks[block]
    if not drawn.has_peak[0] >> block & 1 or score > peak.score:
        peak.score, peak.bin, peak.variant = score, at, variant
        drawn.has_peak[0] |= 1 << block


@inlined
def _keep_peaks(probe: int, section: Section, drawn: _Drawn, shortlist: Shortlist) -> None:
    blocks, drawn.has_peak[0] = drawn.has_peak[0], 0
    while blocks:
        peak, blocks = drawn.peaks[lowest_bit(blocks)], blocks & (blocks - 1)
        if is_worth_keeping(shortlist, probe, peak.score):
            centre = section.origin + (MARGIN_BINS + peak.bin) / BINS_A_SECOND
            keep(shortlist, Place(probe, section.video, centre, 0), peak.variant, peak.score)
