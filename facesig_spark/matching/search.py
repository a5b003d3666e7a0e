"""The whole search of some queries against some videos, in memory: scan, then verify."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesig_spark.matching.lanes import as_pulses, extents
from facesig_spark.matching.score.fitting import SURE
from facesig_spark.matching.score.verify import Quota, drop_repeats, verify
from facesig_spark.matching.segments import SEGMENT
from facesig_spark.matching.shortlist.inverted_index import Scope, make_postings
from facesig_spark.matching.shortlist.probes import BRIEF_PULSES, CELL, Probes, make_probes
from facesig_spark.matching.shortlist.pruning import USUAL, Sieve
from facesig_spark.matching.shortlist.scan import scan
from facesig_spark.matching.shortlist.seeds import TIERS, new_shortlist
from facesig_spark.matching.shortlist.unnamed import is_unnamed, scan_unnamed
from facesig_spark.matching.significance import ALIKE_RATIO
from facesig_spark.matching.speeds import speed_groups
from facesig_spark.signature.arrays import Floats, Ints, Signatures

LONG_PULSES = 64
# A probe bridges briefer gaps, or a splitting tracker's would drown its edges.
GAP_MS, UNNAMED_GAP_MS = 500, 1500
# Without names a seed says less, so more are followed.
UNNAMED_SEEDS, UNNAMED_PATIENCE = 64, 16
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
    meets = self_join or SelfJoin(
        np.full(queries.size, videos.size), np.ones(queries.size, bool), np.ones(videos.size, bool)
    )
    long_from = 2 * BRIEF_PULSES if self_join else LONG_PULSES
    state = _Search(queries, videos, sieve, any_speed, top, holders, meets, long_from)
    segments, last = [np.empty(0, SEGMENT)], 0
    while (first := last) < videos.size:
        strong, last = state.scan(first, first + VIDEOS_PER_ROUND if holders else videos.size)
        segments += state.follow(strong)
        state.retire(last, longest_first=self_join is not None)

    found = np.concatenate(segments)
    found = drop_repeats(found[np.lexsort((-found["nats"], found["video"], found["query"]))])
    searched = np.zeros((queries.size, TIERS), np.float32)
    np.add.at(searched, state.probes.query, state.shortlist.searched * CELL)
    return Found(found, searched, state.distinct)


class _Search:
    def __init__(
        self,
        queries: Signatures,
        videos: Signatures,
        sieve: Sieve,
        any_speed: bool,
        top: int,
        holders: int | None,
        meets: SelfJoin,
        long_from: int,
    ) -> None:
        self.queries, self.videos = queries, videos = as_pulses(queries), as_pulses(videos)
        self.sieve, self.any_speed, self.named_seeds = sieve, any_speed, sieve.seeds * top
        people, query_slot = np.unique(queries.person, return_inverse=True)
        slot = np.searchsorted(people, videos.person)
        self.slot = np.where(np.append(people, 0)[slot] == videos.person, slot + 1, 0)
        self.extent, self.unnamed_video = extents(videos), is_unnamed(videos)

        unnamed_query, speeds = is_unnamed(queries), speed_groups(any_speed)
        bridged = as_pulses(queries, np.where(unnamed_query, UNNAMED_GAP_MS, GAP_MS))
        self.probes = make_probes(bridged, query_slot + 1, speeds, long_from)
        crowd = np.bincount(self.slot, np.diff(videos.first_quartet), len(people) + 2)
        self.postings = make_postings(self.probes, sieve.bars_for(crowd), sieve.least_share)

        owner = self.probes.query
        self.unnamed_probe = unnamed_query[owner]
        self.by_timing = self.unnamed_probe | self.unnamed_video.any()
        before, is_part = meets.before[owner], np.bincount(owner)[owner] > len(speeds)
        first = np.searchsorted(np.maximum.accumulate(before), np.arange(videos.size), "right")
        self.scope = Scope(before, meets.fresh_query[owner], meets.fresh_video, is_part, first)
        kept = max(self.named_seeds, UNNAMED_SEEDS * self.by_timing.any()) if sieve.seeds else 0
        self.shortlist = new_shortlist(len(owner), kept)
        left = np.full((len(owner), 2), holders or np.inf, float)
        lengths = ALIKE_RATIO * np.ptp(extents(queries), 1), np.ptp(self.extent, 1)
        patience = sieve.patience * np.where(self.by_timing, UNNAMED_PATIENCE, 1.0)
        self.quota = Quota(left, *lengths, np.zeros(len(owner)), patience)
        # Until a query is described, all but its outermost edges are taken to count.
        pulses = np.diff(queries.first_quartet[queries.first_lane])
        self.distinct, self.is_short = np.maximum(0.0, 2.0 * pulses - 2), pulses <= 2 * LONG_PULSES

    def scan(self, first: int, last: int) -> tuple[np.ndarray, int]:
        """The strong seeds, and the video before which the scan stopped."""
        probes, videos, extent, scope = self.probes, self.videos, self.extent, self.scope
        last, near, kept = min(last, videos.size), self.sieve.near_the_best, self.shortlist
        strong, last = scan(
            probes, self.postings, videos, extent, self.slot, first, last, scope, near, kept
        )
        if self.by_timing.any():
            mine, theirs = self.unnamed_probe, self.unnamed_video
            more = scan_unnamed(probes, mine, videos, theirs, extent, first, last, scope, kept)
            strong = np.concatenate([strong, more])
        return strong, last

    def follow(self, strong: np.ndarray) -> list[np.ndarray]:
        """The segments of the strong seeds and of the shortlist, which is emptied."""
        best, owner = self.shortlist.best, self.probes.query
        best["score"][~self.by_timing, self.named_seeds :] = -np.inf
        is_kept = best["score"] > -np.inf
        contends = _contenders(best, strong, self.probes, self.sieve)
        contends[self.by_timing] = is_kept[self.by_timing]
        found = self._verify(np.concatenate([strong, best[contends]]))
        # Where a part of a short query is a copy, its lesser seeds may be the other parts.
        parts = found[(found["nats"] > SURE) & (found["tier"] == 0)]
        is_spliced = np.isin(owner, parts["query"]) & self.is_short[owner]
        others = self._verify(best[is_spliced[:, np.newaxis] & is_kept & ~contends])
        best["score"] = -np.inf
        return [found, others]

    def _verify(self, seeds: np.ndarray) -> np.ndarray:
        query, neighbourhood = self.probes.query[seeds["probe"]], np.empty(self.queries.size, int)
        neighbourhood[query] = seeds["video"]  # queries of one video in a row find it in the cache
        seeds = seeds[np.lexsort((-seeds["score"], seeds["video"], query, neighbourhood[query]))]
        both = self.queries, self.videos
        return verify(
            seeds, self.probes, *both, self.extent, self.any_speed, self.quota, self.distinct
        )

    def retire(self, next_video: int, *, longest_first: bool) -> None:
        """Probes whose footage has enough holders visit no more videos."""
        is_full = self.quota.left <= 0
        if longest_first:  # once videos are of about the query's length, all the rest are
            longest = self.quota.video_seconds[next_video:].max(initial=0)
            is_full[:, 0] |= longest < self.quota.alike_below[self.probes.query]
        self.scope.before[is_full.all(axis=1) if longest_first else is_full.any(axis=1)] = 0


def _contenders(best: np.ndarray, strong: np.ndarray, probes: Probes, sieve: Sieve) -> np.ndarray:
    """Flags those of each probe's `best` that are near its leading seed, and not hopeless."""
    leading = best["score"].max(axis=1, initial=-np.inf)
    np.maximum.at(leading, strong["probe"], strong["score"])
    hopeless = np.minimum(sieve.hopeless_score, sieve.hopeless_edge * np.diff(probes.edges.first))
    near_the_lead = np.minimum(leading, sieve.highest_lead) - sieve.margin
    return best["score"] > np.maximum(near_the_lead, hopeless)[:, np.newaxis]
