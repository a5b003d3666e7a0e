"""At which seconds of a section do many of a probe's edges meet one of the video's?

A second takes one bit, so one instruction counts for 256 of them. The section is folded into
columns, and a later second is then a lower row, which a plain load finds:

    row 0     0   3   6   9  ...      An edge 4 s after a probe's centre reads rows 4 to 6,
    row 1     1   4   7  10  ...      where one at the centre reads rows 0 to 2.
    row 2     2   5   8  11  ...
    row 3     3   6   9  12  ...
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.bits import (
    WORD_BITS,
    WORDS,
    Bits,
    all_if,
    load_bits,
    store_bits,
)
from facesig_spark.matching.compiled.jit import inlined, inner, kernel, view
from facesig_spark.matching.compiled.vectors import NARROW
from facesig_spark.matching.shortlist.probes import CELL, Probes
from facesig_spark.matching.shortlist.timeline import MARGIN_CELLS
from facesig_spark.signature.arrays import Ints

MARGIN = MARGIN_CELLS * CELL
MOST_ROWS = NARROW  # so that one vector holds the exact sums of a column
# The table has blank rows, and then the starts' and the ends' rows by turns.
ROW_WORDS = 2 * WORDS
FIRST_WORD = MOST_ROWS * ROW_WORDS
TABLE_WORDS = FIRST_WORD + (MOST_ROWS + 2 * MARGIN) * ROW_WORDS
MOST_EDGES = 64  # as far as six bits count. A probe with more is counted by those in its middle


class CountedEdges(NamedTuple):
    """Of each probe, with each second's starts as one edge, and likewise its ends.

    They are counted by eights. The places that are left over read the blank rows.
    """

    number: Ints  # [probe]
    words: Ints  # [probe, variant, four, edge]: where it reads the table


@kernel
def counted_edges(probes: Probes) -> CountedEdges:
    edges, (size, variants) = probes.edges, probes.speeds.shape
    number, words = np.zeros(size, np.int64), np.zeros((size, variants, MOST_EDGES), np.uint16)
    term_at = np.empty(4 * MARGIN, np.int64)  # by second and kind
    for probe in range(size):
        term_at[:] = 0
        for term in range(edges.first[probe] + 2, edges.first[probe + 1]):
            term_at[2 * (MARGIN + edges.shift[term]) + (term & 1)] = term
        terms = term_at[np.flatnonzero(term_at)]
        terms = terms[max(0, len(terms) - MOST_EDGES) // 2 :][:MOST_EDGES]
        number[probe] = len(terms)
        for variant in range(variants):
            for edge, term in enumerate(terms):
                row = MARGIN + edges.shift[variant * len(edges.curve) + term]
                words[probe, variant, edge] = FIRST_WORD + row * ROW_WORDS + (term & 1) * WORDS
    return CountedEdges(number, words.reshape(size, variants, MOST_EDGES // 4, 4))


@view
def new_table() -> Ints:
    room = np.zeros(TABLE_WORDS + WORDS, np.uint64)
    return room[-room.ctypes.data // 8 % WORDS :]  # so that no row lies across two cache lines


@inner
def fold(table: Ints, kind: int, curve: Ints, least: float, rows: int) -> None:
    """Set the bits of the seconds at which the curve, of starts or of ends, reaches `least`."""
    for word in range(WORDS):
        for first_row in range(rows):
            bits = np.uint64(0)
            # A word's next row is the same bits, one column on.
            for row in range(first_row - (WORD_BITS - 1) * rows, rows + 2 * MARGIN, rows):
                is_set = curve[row + ((word + 1) * WORD_BITS - 1) * rows] >= least
                bits = bits >> np.uint64(1) | np.uint64(is_set) << np.uint64(WORD_BITS - 1)
                if row >= 0:
                    table[FIRST_WORD + row * ROW_WORDS + kind * WORDS + word] = bits


@inlined
def mark_columns(table: Ints, words: Ints, edges: int, least: int, rows: int, marks: Ints) -> None:
    """Set the bits of the columns with a second at which `least` of the edges, from 1, meet one."""
    start = MOST_EDGES - least  # a counter that starts here overflows at `least`
    overflow = all_if(False)
    for at in range(0, rows * ROW_WORDS, ROW_WORDS):
        ones, twos, fours = all_if(start & 1), all_if(start & 2), all_if(start & 4)
        eights, sixteens, thirty_twos = all_if(start & 8), all_if(start & 16), all_if(start & 32)
        for eight in range((edges + 7) // 8):
            ones, twos, some = _add_four(table, at, words[2 * eight], ones, twos)
            ones, twos, more = _add_four(table, at, words[2 * eight + 1], ones, twos)
            fours, carry = _add(fours, some, more)
            eights, carry = eights ^ carry, eights & carry
            sixteens, carry = sixteens ^ carry, sixteens & carry
            thirty_twos, carry = thirty_twos ^ carry, thirty_twos & carry
            overflow = overflow | carry
    store_bits(marks, 0, overflow)


@inlined
def _add_four(table: Ints, at: int, words: Ints, ones: Bits, twos: Bits) -> tuple[Bits, Bits, Bits]:
    """The counter's two lowest bits, and what they carry into the third."""
    ones, some = _add(ones, load_bits(table, at + words[0]), load_bits(table, at + words[1]))
    ones, more = _add(ones, load_bits(table, at + words[2]), load_bits(table, at + words[3]))
    twos, carry = _add(twos, some, more)
    return ones, twos, carry


@inlined
def _add(total: Bits, one: Bits, other: Bits) -> tuple[Bits, Bits]:
    """A full adder in each column: the sum's low bit, and its carry."""
    either = one ^ other
    return total ^ either, one & other | total & either
