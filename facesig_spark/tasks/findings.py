"""What one task finds for some queries in one shard. These run the kernels, on Arrow tables.

Each query has one row about itself, with no `video_id`, and a row for each segment.
"""

import gc
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.matching.context import contexts
from facesig_spark.matching.lanes import MS, as_pulses
from facesig_spark.matching.paper import search as paper
from facesig_spark.matching.paper.overlap import as_signal, similarities
from facesig_spark.matching.score.assignment import assigned
from facesig_spark.matching.search import SelfJoin, search
from facesig_spark.matching.shortlist import pruning as sieves
from facesig_spark.settings import Settings
from facesig_spark.signature.arrays import Signatures
from facesig_spark.signature.packed import PACKED, unpack
from facesig_spark.tasks.columns import Columns

WORTH_REPORTING = 0.0  # nats

# Spark collects garbage after every task, and numba's objects make that take a tenth of a second.
gc.freeze()


def by_evidence(settings: Settings, queries: pa.Table, videos: pa.Table) -> Iterator[Columns]:
    videos, held = _longest_first(videos)
    own, top = unpack(queries), max(1, settings.top)
    sieve = sieves.unless_exhaustive(
        sieves.RETRIEVAL if top > 1 else sieves.USUAL, settings.exhaustive
    )
    found = search(own, held, sieve=sieve, any_speed=settings.any_speed, top=top)
    segments = found.segments[np.lexsort((-found.segments["nats"], found.segments["query"]))]
    place = np.arange(len(segments)) - np.searchsorted(segments["query"], segments["query"])
    segments = segments[(place < 2 * top - 1) | (segments["nats"] > WORTH_REPORTING)]
    is_hard = settings.similarity == "hard"
    own, held = as_signal(own, is_hard), as_signal(held, is_hard)
    yield _about(queries, found.searched, found.distinct_edges)
    yield _segments(queries, videos, segments) | {
        "similarity": similarities(own, held, segments, True),
        "assignment": _assignments(assigned(own, held, segments), len(segments)),
    }


def by_overlap(settings: Settings, queries: pa.Table, videos: pa.Table) -> Iterator[Columns]:
    videos, held = _longest_first(videos)
    own, held = (as_signal(side, settings.similarity == "hard") for side in (unpack(queries), held))
    rules = paper.Rules(
        settings.trusted,
        float(settings.reject_share),
        float(settings.threshold),
        max(1, settings.top),
    )
    segments = paper.search(own, held, rules)
    yield {"query_id": queries["video_id"], "quartets": queries["quartets"]}
    yield _segments(queries, videos, segments) | {
        "similarity": similarities(own, held, segments, False)
    }


def among_seniors(
    settings: Settings, holders: int, queries: pa.Table, videos: pa.Table
) -> Iterator[Columns]:
    """For dedup: the queries are catalogue videos, and each meets only those ordered before it."""
    videos, held = _longest_first(videos)
    both = pa.concat_tables(
        [side.select(["start_ms", "end_ms", "video_id"]) for side in (queries, videos)]
    )
    order = _seniority(both)
    before = np.empty(len(both), np.int64)
    before[order] = np.cumsum(order >= len(queries))
    scope = SelfJoin(
        before[: len(queries)], queries["fresh"].to_numpy(), videos["fresh"].to_numpy()
    )
    segments = search(
        unpack(queries),
        held,
        sieve=sieves.unless_exhaustive(sieves.SELF_JOIN, settings.exhaustive),
        any_speed=settings.any_speed,
        holders=holders,
        self_join=scope,
    ).segments
    yield _segments(queries, videos, segments[segments["nats"] > WORTH_REPORTING])


def with_contexts(
    settings: Settings, holders: int | None, stretches: pa.Table, videos: pa.Table
) -> Iterator[Columns]:
    """For telling recurring footage: who holds each stretch, and what they show around it."""
    videos, held = _longest_first(videos)
    held = as_pulses(held)
    found = search(
        unpack(stretches),
        held,
        sieve=sieves.EVERY_HOLDER,
        any_speed=settings.any_speed,
        top=settings.recurring_in,
        holders=holders,
    )
    segments = found.segments[found.segments["nats"] > WORTH_REPORTING]
    bounds = np.column_stack([stretches[name].to_numpy() * MS for name in ("start_ms", "end_ms")])
    yield _about(stretches, found.searched, found.distinct_edges)
    yield _segments(stretches, videos, segments) | {
        "context": _binary_rows(contexts(held, segments, bounds))
    }


def _longest_first(videos: pa.Table) -> tuple[pa.Table, Signatures]:
    """One order, however they were stored. The table is left with the small columns."""
    order = _seniority(videos)
    return videos.drop_columns(PACKED).take(order), unpack(videos, order)


def _seniority(videos: pa.Table) -> np.ndarray:
    keys = {"brevity": pc.subtract(videos["start_ms"], videos["end_ms"]), "id": videos["video_id"]}
    return pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]).to_numpy()


def _assignments(pairs: np.ndarray, segments: int) -> pa.Array:
    """For each segment that has any, the pairs of keys, as `mine:theirs,mine:theirs`."""
    texts: list[str | None] = [None] * segments
    for segment, rows in groupby(pairs.tolist(), itemgetter(0)):
        texts[segment] = ",".join(f"{mine}:{theirs}" for _, mine, theirs in rows)
    return pa.array(texts, pa.string())


def _binary_rows(matrix: np.ndarray) -> pa.Array:
    """Not lists: Spark takes quadratic time to hand a run of null lists to Python."""
    return pa.Array.from_buffers(
        pa.binary(matrix.shape[1] * matrix.itemsize), len(matrix), [None, pa.py_buffer(matrix)]
    )


def _about(queries: pa.Table, searched: np.ndarray, distinct_edges: np.ndarray) -> Columns:
    return {
        "query_id": queries["video_id"],
        "quartets": queries["quartets"],
        "distinct_edges": distinct_edges,
        "searched": _binary_rows(searched),
    }


def _segments(queries: pa.Table, videos: pa.Table, segments: np.ndarray) -> dict[str, object]:
    def seconds(side: pa.Table, index: np.ndarray) -> np.ndarray:
        return (side["end_ms"].to_numpy() - side["start_ms"].to_numpy())[index] * MS

    fields = ("offset", "speed", "low", "high", "nats", "informative_edges", "tier")
    query, video = segments["query"].copy(), segments["video"].copy()
    return {name: segments[name].copy() for name in fields} | {
        "query_id": queries["video_id"].take(query),
        "video_id": videos["video_id"].take(video),
        "query_seconds": seconds(queries, query),
        "video_seconds": seconds(videos, video),
    }
