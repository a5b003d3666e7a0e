"""The whole search of some queries against some videos, in memory: scan, then verify."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesig_spark.matching.lanes import as_pulses, extents
from facesig_spark.matching.probes import BRIEF_PULSES, CELL, Probes, make_probes
from facesig_spark.matching.scan import scan
from facesig_spark.matching.seeds import TIERS, new_shortlist
from facesig_spark.matching.segments import SURE
from facesig_spark.matching.sieves import USUAL, Sieve
from facesig_spark.matching.significance import ALIKE_RATIO
from facesig_spark.matching.speeds import speed_groups
from facesig_spark.matching.unnamed import is_unnamed, scan_unnamed
from facesig_spark.matching.verify import Quota, drop_repeats, verify
from facesig_spark.matching.visitors import Scope, make_postings
from facesig_spark.signature.arrays import Floats, Ints, Signatures

LONG_PULSES = 64
# A probe bridges briefer gaps, or a splitting tracker's would drown its edges.
GAP_MS, UNNAMED_GAP_MS = 500, 1500
UNNAMED_SEEDS = 64
VIDEOS_PER_ROUND = 256  # probes retire between rounds


@dataclass(frozen=True)
class SelfJoin:
    """Query `q` meets the first `before[q]` videos, if it or the video is fresh.

    What it finds in a video depends on that pair alone.
    """

    before: Ints
    fresh_query: np.ndarray
    fresh_video: np.ndarray


class Found(NamedTuple):
    segments: np.ndarray
    searched: Floats  # [query, tier]: seconds of displacement scanned
    distinct_edges: Floats  # [query]


def search(
    queries: Signatures,
    videos: Signatures,
    *,
    sieve: Sieve = USUAL,
    any_speed: bool = False,
    top: int = 1,
    holders: int | None = None,
    self_join: SelfJoin | None = None,
) -> Found:
    """`top` is how many videos to return for each query even if they are poor matches.

    With `holders`, footage is sought only until that many videos are known to hold it.
    """
    queries, videos = as_pulses(queries), as_pulses(videos)
    people, query_slot = np.unique(queries.person, return_inverse=True)
    video_slot = np.searchsorted(people, videos.person)
    video_slot = np.where(np.append(people, 0)[video_slot] == videos.person, video_slot + 1, 0)
    long_from = 2 * BRIEF_PULSES if self_join else LONG_PULSES
    unnamed_query, unnamed_video = is_unnamed(queries), is_unnamed(videos)
    bridged = as_pulses(queries, np.where(unnamed_query, UNNAMED_GAP_MS, GAP_MS))
    probes = make_probes(bridged, query_slot + 1, speed_groups(any_speed), long_from)
    bars = sieve.bars_for(np.bincount(video_slot, np.diff(videos.first_quartet), len(people) + 2))
    postings, extent = make_postings(probes, bars, sieve.least_share), extents(videos)
    size, unnamed_probe = len(probes.query), unnamed_query[probes.query]
    by_timing = unnamed_probe | unnamed_video.any()

    is_part = np.bincount(probes.query)[probes.query] > len(speed_groups(any_speed))
    meets = self_join or SelfJoin(
        np.full(queries.size, videos.size), np.ones(queries.size, bool), np.ones(videos.size, bool)
    )
    before = meets.before[probes.query]
    first_probe = np.searchsorted(np.maximum.accumulate(before), np.arange(videos.size), "right")
    scope = Scope(before, meets.fresh_query[probes.query], meets.fresh_video, is_part, first_probe)
    kept = max(sieve.seeds * top, UNNAMED_SEEDS * by_timing.any()) if sieve.seeds else 0
    shortlist = new_shortlist(size, kept)
    alike_below, video_seconds = ALIKE_RATIO * np.ptp(extents(queries), 1), np.ptp(extent, 1)
    quota = Quota(np.full((size, 2), holders or np.inf, float), alike_below, video_seconds)
    # Until a query is described, all but its outermost edges are taken to count.
    pulses = np.diff(queries.first_quartet[queries.first_lane])
    distinct, is_short = np.maximum(0.0, 2.0 * pulses - 2), pulses <= 2 * LONG_PULSES

    def followed(seeds: np.ndarray) -> np.ndarray:
        query, neighbourhood = probes.query[seeds["probe"]], np.empty(queries.size, int)
        neighbourhood[query] = seeds["video"]  # queries of one video in a row find it in the cache
        seeds = seeds[np.lexsort((-seeds["score"], seeds["video"], query, neighbourhood[query]))]
        return verify(seeds, probes, queries, videos, extent, any_speed, quota, distinct)

    segments = []
    step = VIDEOS_PER_ROUND if holders else max(1, videos.size)
    for first in range(0, max(1, videos.size), step):
        last = min(videos.size, first + step)
        strong = scan(
            probes,
            postings,
            videos,
            extent,
            video_slot,
            first,
            last,
            scope,
            sieve.near_the_best,
            shortlist,
        )
        if by_timing.any():
            more = scan_unnamed(
                probes, unnamed_probe, videos, unnamed_video, extent, first, last, scope, shortlist
            )
            strong = np.concatenate([strong, more])
        best = shortlist.best
        best["score"][~by_timing, sieve.seeds * top :] = -np.inf
        contends = _contenders(best, strong, probes, sieve)
        contends[by_timing] = best["score"][by_timing] > -np.inf
        segments.append(followed(np.concatenate([strong, best[contends]])))
        # Where a part of a short query is a copy, its lesser seeds may be the other parts.
        parts = segments[-1][(segments[-1]["nats"] > SURE) & (segments[-1]["tier"] == 0)]
        is_spliced = np.isin(probes.query, parts["query"]) & is_short[probes.query]
        segments.append(
            followed(best[is_spliced[:, np.newaxis] & ~contends & (best["score"] > -np.inf)])
        )
        best["score"] = -np.inf
        is_full = quota.left <= 0
        if self_join:  # videos come longest first, so once they are alike all the rest are
            is_full[:, 0] |= video_seconds[last:].max(initial=0) < alike_below[probes.query]
        scope.before[is_full.all(axis=1) if self_join else is_full.any(axis=1)] = 0

    found = np.concatenate(segments)
    found = drop_repeats(found[np.lexsort((-found["nats"], found["video"], found["query"]))])
    searched = np.zeros((queries.size, TIERS), np.float32)
    np.add.at(searched, probes.query, shortlist.searched * CELL)
    return Found(found, searched, distinct)


def _contenders(best: np.ndarray, strong: np.ndarray, probes: Probes, sieve: Sieve) -> np.ndarray:
    leading = best["score"].max(axis=1, initial=-np.inf)
    np.maximum.at(leading, strong["probe"], strong["score"])
    hopeless = np.minimum(sieve.hopeless_score, sieve.hopeless_edge * np.diff(probes.edges.first))
    return (
        best["score"]
        > np.maximum(np.minimum(leading, sieve.highest_lead) - sieve.margin, hopeless)[
            :, np.newaxis
        ]
    )
