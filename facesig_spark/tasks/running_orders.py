"""A daily programme that keeps a running order has the same timing every day, with other guests.

So does a copy from a recogniser that gets many names wrong. Two things tell them apart: no running
order is kept to a tenth of a second, and a copy fits one episode far better than the rest.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.matching.significance import (
    MANY_STRANGERS,
    NAMELESS,
    SOME_LIKENESS,
    SOME_STRANGERS,
)
from facesig_spark.tasks.columns import Columns, as_columns, numbered

EPISODES = 3  # with different guests, that make a running order
ABOUT_EQUALLY = 0.5  # of a match's evidence
# Without names they may be noisy copies of one work, so it takes more. And where only the anchors
# keep their times, the luckiest day has several times the evidence of the others.
NAMELESS_EPISODES, NAMELESS_SHARE = 5, 0.25
# Chance doesn't put many videos' likeliest places at one time of the programme, however faint they
# are. A true copy stands further above those days than the luckiest of them does.
SAME_SLOT_SECONDS, LUCK_NATS = 2.0, 50.0
WITNESSES = 2  # dedup needs fewer days, as it keeps only those that fit better than chance does


def rests_on_other_names(segments: pa.Table) -> np.ndarray:
    is_sharp = segments["is_sharp"].to_numpy()
    return (segments["strangers"].to_numpy() >= MANY_STRANGERS) & ~is_sharp


def has_rivals(
    segments: pa.Table, query: np.ndarray, low: np.ndarray, high: np.ndarray, is_likely: np.ndarray
) -> np.ndarray:
    """Flags those that videos with other guests fit about equally. `query` is ascending.

    Copies of one work show the same guests, so however many there are, they are not rivals.
    Without names, only identical copies and sharp ones can be told from episodes.
    """
    nats, guest = segments["nats"].to_numpy(), segments["guest"].to_numpy()
    flags = np.zeros(len(query), bool)
    is_nameless = _is_nameless(segments) & (nats > SOME_LIKENESS)
    has_strangers = (guest != NAMELESS) & (segments["strangers"].to_numpy() >= SOME_STRANGERS)
    for is_in_doubt, identity, episodes, share in (
        (has_strangers & is_likely, guest, EPISODES, ABOUT_EQUALLY),
        (is_nameless, nats.round(2), NAMELESS_EPISODES, NAMELESS_SHARE),
    ):
        for row, others in _with_peers(is_in_doubt, query, episodes):
            middle = (low[row] + high[row]) / 2
            is_rival = (low[others] <= middle) & (middle <= high[others])
            is_rival &= nats[others] >= share * nats[row]
            flags[row] = len(set(identity[others[is_rival]].tolist())) >= episodes
    return flags


def is_same_slot(offsets: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.abs(offsets - others) <= SAME_SLOT_SECONDS


def shares_its_slot(
    segments: pa.Table,
    query: np.ndarray,
    is_witness: np.ndarray | None = None,
    days: int = NAMELESS_EPISODES,
) -> np.ndarray:
    """Flags nameless matches where so many days fit at the same time. `query` is ascending.

    If some rows are mere witnesses, they alone count as days, and are not flagged themselves.
    """
    nats, offset = segments["nats"].to_numpy(), segments["offset"].to_numpy()
    flags = np.zeros(len(query), bool)
    for row, others in _with_peers(_is_nameless(segments), query, days):
        if nats[row] > SOME_LIKENESS and (is_witness is None or not is_witness[row]):
            others = others if is_witness is None else others[is_witness[others]]
            is_day = is_same_slot(offset[others], offset[row])
            is_day &= nats[others] > nats[row] - LUCK_NATS
            flags[row] = len(np.unique(nats[others[is_day]].round(2))) >= days
    return flags


def _with_peers(
    is_in_doubt: np.ndarray, query: np.ndarray, fewest: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Each row in doubt with all such rows of its query, where those are `fewest` or more."""
    rows = np.flatnonzero(is_in_doubt)
    first, last = (np.searchsorted(query[rows], query[rows], side) for side in ("left", "right"))
    for index in np.flatnonzero(last - first >= fewest):
        yield rows[index], rows[first[index] : last[index]]


def _is_nameless(segments: pa.Table) -> np.ndarray:
    """Its names can't vouch for it, and neither can its timing."""
    return (segments["guest"].to_numpy() == NAMELESS) & ~segments["is_sharp"].to_numpy()


def with_doubts(rows: pa.Table) -> Columns:
    """For dedup: flag the evidence, which comes by `video_b`, and all beats chance.

    Rows that are a mere `witness` show who else fits in a slot, and are not returned.
    """
    is_own = ~rows["witness"].to_numpy()
    slots = rows.append_column("offset", pc.subtract(rows["a_start"], rows["b_start"]))
    is_in_a_slot = shares_its_slot(slots, numbered(rows["video_b"]), ~is_own, WITNESSES)[is_own]
    evidence = rows.filter(is_own).drop_columns("witness")
    low, high = evidence["b_start"].to_numpy(), evidence["b_end"].to_numpy()
    video, everyone = numbered(evidence["video_b"]), np.ones(len(evidence), bool)
    return {
        **as_columns(evidence),
        "has_rivals": has_rivals(evidence, video, low, high, everyone) | is_in_a_slot,
        "has_other_names": rests_on_other_names(evidence),
    }
