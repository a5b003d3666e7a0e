"""Where in a section do many of a probe's edges meet one of the video's?

A place takes one bit, so one instruction counts for 256 of them. The section is cut into eight
parts, one for each bit of a byte. A later place is then a later byte, which a plain load finds:

    byte      0   1   2   3 ...       These are seconds, in a section of 512.
    bit 0     0   2   4   6 ...       An edge 4 s after a probe's centre reads from byte 2.
    bit 1    64  66  68  70 ...       For the half seconds between, there are more such rows.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.bits import (
    BYTES,
    WORD_BYTES,
    Bits,
    all_if,
    load_bits,
    occupied_words,
    store_bits,
)
from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.shortlist.edge_curves import (
    BINS_A_SECOND,
    CURVE_BINS,
    MARGIN_BINS,
    SECTION_SECONDS,
    Curves,
)
from facesig_spark.matching.shortlist.probes import Probes
from facesig_spark.signature.arrays import Ints

PARTS = 8
BYTE_BINS = 2 * BINS_A_SECOND  # from one byte's place to the next
PART_BYTES = SECTION_SECONDS * BINS_A_SECOND // BYTE_BINS // PARTS  # at most
ROW_BYTES = PART_BYTES + 2 * MARGIN_BINS // BYTE_BINS
# The table has a row for each bin of a byte, and those of a second more, so that a second later is
# always the same way further on. Each is of starts, and then of ends. Blank rows come first.
ROWS = BYTE_BINS + BINS_A_SECOND
A_SECOND_LATER = BINS_A_SECOND * 2 * ROW_BYTES
FIRST_ROW = A_SECOND_LATER + ROW_BYTES
TABLE_BYTES = FIRST_ROW + ROWS * 2 * ROW_BYTES
MOST_EDGES = 64  # as far as six bits count. A probe with more is counted by those in its middle


class CountedEdges(NamedTuple):
    """Of each probe, with each second's starts as one edge, and likewise its ends.

    They are counted by eights. The places that are left over read the blank rows.
    """

    number: Ints  # [probe]
    reads: Ints  # [probe, variant, four, edge]: where it reads the table


@kernel
def counted_edges(probes: Probes, bins: Ints) -> CountedEdges:
    """`bins` are its `edge_bins`."""
    edges, (size, variants) = probes.edges, probes.speeds.shape
    number, reads = np.zeros(size, np.int64), np.zeros((size, variants, MOST_EDGES), np.uint16)
    term_at = np.empty(4 * MARGIN_BINS // BINS_A_SECOND, np.int64)  # by second and kind
    for probe in range(size):
        term_at[:] = 0
        for term in range(edges.first[probe] + 2, edges.first[probe + 1]):
            term_at[len(term_at) // 2 + 2 * edges.shift[term] + (term & 1)] = term
        terms = term_at[np.flatnonzero(term_at)]
        terms = terms[max(0, len(terms) - MOST_EDGES) // 2 :][:MOST_EDGES]
        number[probe] = len(terms)
        for variant in range(variants):
            for edge, term in enumerate(terms):
                byte, row = divmod(bins[variant, term], BYTE_BINS)
                reads[probe, variant, edge] = _row_at(row, term & 1) + byte
    return CountedEdges(number, reads.reshape(size, variants, MOST_EDGES // 4, 4))


@inlined
def _row_at(row: int, kind: int) -> int:
    return FIRST_ROW + (2 * row + kind) * ROW_BYTES


@inlined
def part_bytes(seconds: int) -> int:
    """For a section of this length, in whole vectors."""
    return -(-seconds * BINS_A_SECOND // (BYTE_BINS * PARTS * BYTES)) * BYTES


@inner
def fold(table: Ints, curves: Curves, width: int) -> None:
    """Set the bits of the places at which an edge meets one. `width` is the parts' bytes."""
    for kind in range(2):
        for row in range(ROWS):
            is_met, bytes_ = curves.is_met[kind * CURVE_BINS + row :], table[_row_at(row, kind) :]
            # No edge is so far from its probe's centre as to read the margin's last byte.
            for byte in range(width + 2 * MARGIN_BINS // BYTE_BINS - 1):
                bits = 0
                for part in range(PARTS):
                    bits |= is_met[np.uint32((part * width + byte) * BYTE_BINS)] << part
                bytes_[byte] = bits


@inlined
def mark(
    table: Ints, reads: Ints, edges: int, least: int, width: int, is_thorough: bool, marks: Ints
) -> int:
    """Set the bits at whose odd second `least` of the edges, from 1, meet one.

    If thorough, the even second may do too. Returns a bit for each four bytes that have any set.
    """
    occupied = 0
    for at in range(0, width, BYTES):
        bits = all_if(False)
        for second in range(0 if is_thorough else 1, 2):
            bits = bits | _reach(table, at + second * A_SECOND_LATER, reads, edges, least)
        store_bits(marks, at // WORD_BYTES, bits)
        occupied |= occupied_words(bits) << at // WORD_BYTES
    return occupied


@inlined
def _reach(table: Ints, at: int, reads: Ints, edges: int, least: int) -> Bits:
    start = MOST_EDGES - least  # a counter that starts here overflows at `least`
    ones, twos, fours = all_if(start & 1), all_if(start & 2), all_if(start & 4)
    eights, sixteens, thirty_twos = all_if(start & 8), all_if(start & 16), all_if(start & 32)
    overflow = all_if(False)
    for eight in range((edges + 7) // 8):
        ones, twos, some = _add_four(table, at, reads[2 * eight], ones, twos)
        ones, twos, more = _add_four(table, at, reads[2 * eight + 1], ones, twos)
        fours, carry = _add(fours, some, more)
        eights, carry = eights ^ carry, eights & carry
        sixteens, carry = sixteens ^ carry, sixteens & carry
        thirty_twos, carry = thirty_twos ^ carry, thirty_twos & carry
        overflow = overflow | carry
    return overflow


@inlined
def _add_four(table: Ints, at: int, reads: Ints, ones: Bits, twos: Bits) -> tuple[Bits, Bits, Bits]:
    """The counter's two lowest bits, and what they carry into the third."""
    ones, some = _add(ones, load_bits(table, at + reads[0]), load_bits(table, at + reads[1]))
    ones, more = _add(ones, load_bits(table, at + reads[2]), load_bits(table, at + reads[3]))
    twos, carry = _add(twos, some, more)
    return ones, twos, carry


@inlined
def _add(total: Bits, one: Bits, other: Bits) -> tuple[Bits, Bits]:
    """A full adder in each column: the sum's low bit, and its carry."""
    either = one ^ other
    return total ^ either, one & other | total & either
