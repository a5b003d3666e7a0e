"""What one task finds for some queries in one shard. These run the kernels, on Arrow tables.

Each query has one row about itself, with no `video_id`, and a row for each segment.
"""

import gc
import json
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from facesig_spark.matching.context import contexts
from facesig_spark.matching.decoys import decoys_of
from facesig_spark.matching.lanes import EXTENT, MS, as_pulses
from facesig_spark.matching.paper import search as paper
from facesig_spark.matching.paper.overlap import as_signal, similarities
from facesig_spark.matching.passes.base import SelfJoin
from facesig_spark.matching.score.assignment import assigned
from facesig_spark.matching.search import Found, can_count, search
from facesig_spark.matching.segments import SEGMENT
from facesig_spark.matching.shortlist import pruning
from facesig_spark.matching.significance import NAMELESS
from facesig_spark.settings import Settings
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures, concatenated
from facesig_spark.signature.labels import naming
from facesig_spark.signature.order import longest_first
from facesig_spark.signature.packed import PACKED, unpack
from facesig_spark.tasks import decoys
from facesig_spark.tasks.columns import Columns, order_by
from facesig_spark.tasks.running_orders import is_same_slot

WORTH_REPORTING = 0.0  # nats
SEGMENT_FIELDS = [
    name for name in SEGMENT.names or () if name not in ("query", "video", "is_whole")
]

# Spark collects garbage after every task, and numba's objects make that take a tenth of a second.
gc.freeze()


def by_evidence(
    settings: Settings,
    decoys_per_query: Floats,
    queries: pa.Table,
    videos: pa.Table,
    *,
    only_seniors: bool = False,
) -> Iterator[Columns]:
    """With `only_seniors`, a query and its decoys meet the videos that it would meet in dedup."""
    videos, held = _in_order(videos)
    own, top = unpack(queries), max(1, settings.top)
    source, ids, seeds = decoys.drawn(queries, decoys_per_query)
    both = concatenated([own, decoys_of(own, source, seeds)])
    origin = np.append(np.arange(own.size), source)
    chosen, scope = pruning.RETRIEVAL if top > 1 else pruning.USUAL, None
    if only_seniors:
        seniors = _count_seniors(queries, videos)[origin]
        chosen = pruning.SELF_JOIN
        scope = SelfJoin(seniors, np.ones(both.size, bool), np.ones(held.size, bool))
    found = search(
        both,
        held,
        pruning=pruning.unless_exhaustive(chosen, settings.exhaustive),
        any_speed=settings.any_speed,
        top=top,
        self_join=scope,
        first_decoy=own.size,
        names=naming(own).names[origin],
        hides=_hides(videos),
    )
    segments = found.segments[np.lexsort((-found.segments["nats"], found.segments["query"]))]
    segments, of_decoys = np.split(segments, np.searchsorted(segments["query"], [own.size]))

    stratum = decoys.strata_of(queries)
    stand_ins = queries.select(["quartets", "start_ms", "end_ms"]).take(source)
    stand_ins = stand_ins.append_column("video_id", ids)
    about = _about(stand_ins, found, first=own.size)
    yield about | {"stratum": stratum[source], "is_decoy": np.ones(len(source), bool)}
    of_decoys["query"] -= own.size
    of_decoys, is_in_source = decoys.fair_matches(of_decoys, source, segments, found.searched)
    flags = {"is_in_source": is_in_source, "is_decoy": np.ones(len(of_decoys), bool)}
    yield _segments(stand_ins, videos, of_decoys) | flags

    segments = segments[_is_reported(segments, top)]
    is_hard = settings.similarity == "hard"
    own, held = as_signal(own, is_hard), as_signal(held, is_hard)
    yield _about(queries, found) | {"stratum": stratum}
    yield _segments(queries, videos, segments) | {
        "similarity": similarities(own, held, segments, assigns=True),
        "assignment": _assignments(assigned(own, held, segments), len(segments)),
    }


def _is_reported(segments: Records, top: int) -> np.ndarray:
    """They come by query, the best first. Faint ones at its offset may show a running order."""
    best = np.searchsorted(segments["query"], segments["query"])
    is_witness = is_same_slot(segments["offset"], segments["offset"][best])
    is_witness &= segments["guest"] == NAMELESS
    is_near_the_top = np.arange(len(segments)) - best < 2 * top - 1
    return is_near_the_top | is_witness | (segments["nats"] > WORTH_REPORTING)


def by_overlap(settings: Settings, queries: pa.Table, videos: pa.Table) -> Iterator[Columns]:
    videos, held = _in_order(videos)
    own, held = (as_signal(side, settings.similarity == "hard") for side in (unpack(queries), held))
    rules = paper.Rules(
        trusted=settings.trusted,
        reject_share=float(settings.reject_share),
        threshold=float(settings.threshold),
        top=max(1, settings.top),
    )
    segments = paper.search(own, held, rules)
    yield {"query_id": queries["video_id"], "quartets": queries["quartets"]}
    yield _segments(queries, videos, segments) | {
        "similarity": similarities(own, held, segments, assigns=False)
    }


def among_seniors(
    settings: Settings, holders: int, queries: pa.Table, videos: pa.Table
) -> Iterator[Columns]:
    """For dedup: the queries are catalogue videos, and each meets only those ordered before it."""
    videos, held = _in_order(videos)
    scope = SelfJoin(
        _count_seniors(queries, videos), queries["fresh"].to_numpy(), videos["fresh"].to_numpy()
    )
    found = search(
        unpack(queries),
        held,
        pruning=pruning.unless_exhaustive(pruning.SELF_JOIN, settings.exhaustive),
        any_speed=settings.any_speed,
        holders=holders,
        hides=_hides(videos),
        self_join=scope,
    )
    yield _segments(queries, videos, found.segments[can_count(found)])


def with_contexts(
    settings: Settings, holders: int | None, stretches: pa.Table, videos: pa.Table
) -> Iterator[Columns]:
    """For telling recurring footage: who holds each stretch, and what they show around it."""
    videos, held = _in_order(videos)
    held = as_pulses(held)
    found = search(
        unpack(stretches),
        held,
        pruning=pruning.EVERY_HOLDER,
        any_speed=settings.any_speed,
        top=settings.recurring_in,
        holders=holders,
        hides=_hides(videos),
    )
    segments = found.segments[found.segments["nats"] > WORTH_REPORTING]
    bounds = np.empty(len(stretches), EXTENT)
    bounds["low"], bounds["high"] = (
        stretches[name].to_numpy() * MS for name in ("start_ms", "end_ms")
    )
    yield _about(stretches, found)
    yield _segments(stretches, videos, segments) | {
        "context": _binary_rows(contexts(held, segments, bounds))
    }


def _in_order(videos: pa.Table) -> tuple[pa.Table, Signatures]:
    """One order, however they were stored. The table is left with the small columns."""
    order = _seniority(videos)
    return videos.drop_columns(PACKED).take(order), unpack(videos, order)


def _hides(videos: pa.Table) -> Ints | None:
    return videos["hides"].to_numpy() if "hides" in videos.column_names else None


def _count_seniors(queries: pa.Table, videos: pa.Table) -> Ints:
    both = pa.concat_tables(
        [side.select(["start_ms", "end_ms", "video_id"]) for side in (queries, videos)]
    )
    order = _seniority(both)
    before = np.empty(len(both), np.int64)
    before[order] = np.cumsum(order >= len(queries))
    return before[: len(queries)]


def _seniority(videos: pa.Table) -> np.ndarray:
    return order_by(*longest_first(_length_ms(videos), videos["video_id"]))


def _length_ms(videos: pa.Table) -> np.ndarray:
    return videos["end_ms"].to_numpy() - videos["start_ms"].to_numpy()


def _assignments(pairs: Records, segments: int) -> pa.Array:
    """For each segment that has any, the pairs of keys, as a JSON object from mine to theirs."""
    texts: list[str | None] = [None] * segments
    for segment, rows in groupby(pairs.tolist(), itemgetter(0)):
        texts[segment] = json.dumps({mine: theirs for _, mine, theirs in rows})
    return pa.array(texts, pa.string())


def _binary_rows(matrix: np.ndarray) -> pa.Array:
    """Not lists: Spark takes quadratic time to hand a run of null lists to Python."""
    return pa.Array.from_buffers(
        pa.binary(matrix.shape[1] * matrix.itemsize), len(matrix), [None, pa.py_buffer(matrix)]
    )


def _about(queries: pa.Table, found: Found, first: int = 0) -> dict[str, object]:
    """`queries` are those that were searched from the `first` on."""
    own = slice(first, first + len(queries))
    return {
        "query_id": queries["video_id"],
        "quartets": queries["quartets"],
        "distinct_edges": found.distinct_edges[own],
        "solid_edges": found.solid_edges[own],
        "searched": _binary_rows(found.searched[own]),
    }


def _segments(queries: pa.Table, videos: pa.Table, segments: Records) -> dict[str, object]:
    query, video = segments["query"].copy(), segments["video"].copy()
    return {name: segments[name].copy() for name in SEGMENT_FIELDS} | {
        "query_id": queries["video_id"].take(query),
        "video_id": videos["video_id"].take(video),
        "query_seconds": _length_ms(queries)[query] * MS,
        "video_seconds": _length_ms(videos)[video] * MS,
    }
