"""The whole search of some queries against some videos, in memory: scan, then verify."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.crowds import without_crowds, without_echoes
from facesig_spark.matching.lanes import MS, as_pulses
from facesig_spark.matching.passes.base import Options, Pass, SelfJoin, Sides
from facesig_spark.matching.passes.by_names import ByNames
from facesig_spark.matching.passes.by_timing import ByTiming, needs_timing
from facesig_spark.matching.score.faults import BRIEF_GAP
from facesig_spark.matching.score.verify import drop_repeats
from facesig_spark.matching.shortlist.probes import CELL
from facesig_spark.matching.shortlist.pruning import USUAL, Pruning
from facesig_spark.matching.shortlist.seeds import TIERS
from facesig_spark.matching.significance import ENOUGH_DISTINCT_EDGES, ENOUGH_PAIRED_EDGES
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures, sizes
from facesig_spark.signature.labels import naming

BRIEF_GAP_MS = int(BRIEF_GAP / MS)


class Found(NamedTuple):
    segments: Records
    searched: Floats  # [query, tier]: seconds of displacement scanned
    distinct_edges: Floats  # [query]
    solid_edges: Floats  # [query]: no more than are left if a recogniser closes all brief gaps


def can_count(found: Found) -> np.ndarray:
    """Flags the segments that could be accepted, at some e-value."""
    segments = found.segments
    is_telling = found.distinct_edges[segments["query"]] >= ENOUGH_DISTINCT_EDGES
    return (
        is_telling & (segments["informative_edges"] >= ENOUGH_PAIRED_EDGES) & (segments["nats"] > 0)
    )


def search(
    queries: Signatures,
    videos: Signatures,
    *,
    pruning: Pruning = USUAL,
    any_speed: bool = False,
    top: int = 1,
    holders: int | None = None,
    self_join: SelfJoin | None = None,
    first_decoy: int | None = None,
    names: Ints | None = None,
    hides: Ints | None = None,
) -> Found:
    """`top` is how many videos to return for each query even if they are poor matches.

    With `holders`, footage is sought only until that many videos are known to hold it.
    The queries from `first_decoy` on show what chance gives, so their faint seeds count too.
    If the videos were chosen by the queries' `names` and what each video `hides`, give those.
    """
    real = queries.size if first_decoy is None else first_decoy
    options = Options(pruning, any_speed, top, holders, self_join, real)
    query_naming, video_naming = naming(queries), naming(videos)
    queries, videos = (without_crowds(as_pulses(side)) for side in (queries, videos))
    scored = without_echoes(queries)
    # Until a query is described, all but its outermost edges are taken to count.
    distinct = np.maximum(0.0, 2.0 * sizes(scored) - 2)
    names = query_naming.names if names is None else names
    # A copy, as Arrow's arrays are read-only, and numba would compile the scan again for those.
    hides = video_naming.hides(len(videos.start_ms)) if hides is None else hides.copy()
    sides = Sides(queries, scored, videos, query_naming, video_naming, names, hides, distinct)
    passes: list[Pass] = [ByNames(sides, options)]
    if (is_wanted := needs_timing(sides)).any():
        passes.append(ByTiming(sides, options, is_wanted))

    found = np.concatenate([segments for each in passes for segments in each.run()])
    found = drop_repeats(found[np.lexsort((-found["nats"], found["video"], found["query"]))])
    searched = np.zeros((queries.size, TIERS), np.float32)
    for each in passes:
        np.add.at(searched, each.probes.query, each.shortlist.searched * CELL)
    solid = np.minimum(distinct, 2 * sizes(as_pulses(queries, BRIEF_GAP_MS)) - 2).clip(0)
    return Found(found, searched, distinct, solid)
