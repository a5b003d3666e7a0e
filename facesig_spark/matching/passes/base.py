"""What both passes do: scan in rounds, verify the seeds, and retire the probes that have enough."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesig_spark.matching.lanes import extents
from facesig_spark.matching.score.first_look import promise
from facesig_spark.matching.score.verify import LONGER, Quota, verify
from facesig_spark.matching.segments import SEGMENT
from facesig_spark.matching.shortlist.probes import make_probes
from facesig_spark.matching.shortlist.pruning import Pruning
from facesig_spark.matching.shortlist.scope import Scope, Videos
from facesig_spark.matching.shortlist.seeds import new_shortlist, take_strong
from facesig_spark.matching.shortlist.views import Views, names_only
from facesig_spark.matching.shortlist.windows import BRIEF_PULSES
from facesig_spark.matching.significance import ALIKE_RATIO, SOME_LIKENESS
from facesig_spark.matching.speeds import speed_groups
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures
from facesig_spark.signature.labels import Naming

LONG_PULSES = 64
VIDEOS_PER_ROUND = 256  # probes retire between rounds
SELF_JOIN_SEEDS = 8  # for a whole video, beside its strong ones


@dataclass(frozen=True)
class SelfJoin:
    """Query `q` meets the first `before[q]` videos, if it or the video is fresh.

    Videos must come longest first.
    """

    before: Ints
    fresh_query: np.ndarray
    fresh_video: np.ndarray


class Options(NamedTuple):
    pruning: Pruning
    any_speed: bool
    top: int
    holders: int | None
    self_join: SelfJoin | None
    first_decoy: int


class Sides(NamedTuple):
    queries: Signatures
    # Without their echoes. The scan keeps those, as it could not leave the same out of each video.
    scored: Signatures
    videos: Signatures
    query_naming: Naming
    video_naming: Naming
    names: Ints  # [query]: that a video would have to hide
    hides: Ints  # [video]
    distinct: Floats  # [query]: its distinct edges, which verifying fills in


class Pass(ABC):
    """What it keeps from one round of videos to the next."""

    patience = 1.0  # times the pruning's

    def __init__(self, sides: Sides, views: Views, options: Options, seeds: int) -> None:
        self.sides, self.options, self.queries = sides, options, sides.scored
        people, view_slot = np.unique(views.signatures.person, return_inverse=True)
        named = names_only(sides.videos)
        place = np.searchsorted(people, named.person)
        slot = np.where(np.append(people, 0)[place] == named.person, place + 1, 0)
        self.appearances = np.bincount(slot, np.diff(named.first_quartet), len(people) + 2)
        is_unnamed, is_unknown = sides.video_naming.is_unnamed, self.appearances == 0
        self.named_videos = Videos(named, extents(sides.videos), slot, is_unnamed, is_unknown)
        self.videos = self.named_videos._replace(signatures=sides.videos)

        long_from = 2 * BRIEF_PULSES if options.self_join else LONG_PULSES
        speeds = speed_groups(options.any_speed)
        probes = make_probes(views.signatures, view_slot + 1, speeds, long_from)
        view = probes.query
        self.probes = probes._replace(query=views.query[view])
        self.scope = self._new_scope(is_part=np.bincount(view)[view] > len(speeds))
        self.shortlist = new_shortlist(len(view), seeds)
        self.quota = self._new_quota()

    @abstractmethod
    def scan(self, between: tuple[int, int]) -> int:
        """Add to the shortlist. Returns the video before which the scan stopped."""

    @abstractmethod
    def follow(self, strong: Records) -> list[Records]:
        """The segments of the strong seeds and of the shortlist."""

    def run(self) -> list[Records]:
        segments, last, videos = [np.empty(0, SEGMENT)], 0, self.sides.videos.size
        step = VIDEOS_PER_ROUND if self.options.holders else videos
        while (first := last) < videos:
            last = self.scan((first, min(first + step, videos)))
            if self.options.self_join:
                segments.append(self.verified(take_strong(self.shortlist)))
            else:
                segments += self.follow(take_strong(self.shortlist))
                self.shortlist.best["score"] = -np.inf
            self._retire(last)
        if self.options.self_join:
            segments.append(self.verified(self._best_of_each_query()))
        return segments

    def verified(self, seeds: Records) -> Records:
        any_speed, distinct = self.options.any_speed, self.sides.distinct
        seeds = self.in_order(seeds)
        return verify(
            seeds, self.probes, self.queries, self.videos, any_speed, self.quota, distinct
        )

    def in_order(self, seeds: Records) -> Records:
        query, neighbourhood = self.probes.query[seeds["probe"]], np.empty(self.queries.size, int)
        neighbourhood[query] = seeds["video"]  # queries of one video in a row find it in the cache
        return seeds[np.lexsort((-seeds["score"], seeds["video"], query, neighbourhood[query]))]

    def promises(self, seeds: Records) -> Floats:
        return promise(seeds, self.probes, self.queries, self.sides.videos)

    def is_decoy(self, probe: Ints) -> np.ndarray:
        return self.probes.query[probe] >= self.options.first_decoy

    def holders(self, found: Records) -> Ints:
        """For each probe, how many places seem to hold its query's footage."""
        is_alike = found["nats"] > SOME_LIKENESS
        return np.bincount(found["query"][is_alike], minlength=self.queries.size)[self.probes.query]

    def _best_of_each_query(self) -> Records:
        """Shared footage has many windows, and one seed is enough to find all of it."""
        seeds = self.shortlist.best[self.shortlist.best["score"] > -np.inf]
        return seeds[ranks(seeds["score"], self.probes.query[seeds["probe"]]) < SELF_JOIN_SEEDS]

    def _new_scope(self, is_part: np.ndarray) -> Scope:
        owner, queries, videos = self.probes.query, self.queries.size, self.videos.signatures.size
        meets = self.options.self_join or SelfJoin(
            np.full(queries, videos), np.ones(queries, bool), np.ones(videos, bool)
        )
        before = meets.before[owner]
        return Scope(
            before=before,
            fresh_probe=meets.fresh_query[owner],
            fresh_video=meets.fresh_video,
            is_part=is_part,
            is_unnamed=self.sides.query_naming.is_unnamed[owner],
            first_probe=np.searchsorted(np.maximum.accumulate(before), np.arange(videos), "right"),
        )

    def _new_quota(self) -> Quota:
        probes, query, video = len(self.probes.query), extents(self.queries), self.videos.extent
        return Quota(
            left=np.full((probes, 2), self.options.holders or np.inf, float),
            alike_below=ALIKE_RATIO * (query["high"] - query["low"]),
            video_seconds=video["high"] - video["low"],
            least_score=np.zeros(probes),
            patience=np.full(probes, self.options.pruning.patience * self.patience),
        )

    def _retire(self, next_video: int) -> None:
        """Probes whose footage has enough holders meet no more videos."""
        is_full = self.quota.left <= 0
        if self.options.self_join is None:
            self.scope.before[is_full.any(axis=1)] = 0
            return
        # Videos come longest first: once they are of about the query's length, all the rest are.
        longest = self.quota.video_seconds[next_video:].max(initial=0)
        is_full[:, LONGER] |= longest < self.quota.alike_below[self.probes.query]
        self.scope.before[is_full.all(axis=1)] = 0


def ranks(merit: Floats, group: Ints) -> Ints:
    """Within each group, from 0 for the best."""
    order, result = np.lexsort((-merit, group)), np.empty(len(group), np.int64)
    result[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return result
