"""The pass by timing alone, for the pairs in which labels hide too much of who is who."""

import numpy as np

from facesig_spark.matching.passes.base import Options, Pass, Sides, ranks
from facesig_spark.matching.score.verify import SAME_LINE
from facesig_spark.matching.shortlist.inverted_index import index_probes
from facesig_spark.matching.shortlist.meetings import Meetings
from facesig_spark.matching.shortlist.unnamed import new_sieve, scan_unnamed
from facesig_spark.matching.shortlist.views import views_by_timing
from facesig_spark.matching.shortlist.windows import BRIEF_PULSES, PART_PULSES
from facesig_spark.matching.significance import SOME_LIKENESS
from facesig_spark.signature.arrays import Floats, Ints, Records, offsets

SEEDS = 96  # without names a seed says less, so more are kept
# Of a probe's promising seeds, while no video seems to hold its footage, one does, and two do.
SHARES_FOLLOWED = (0.25, 0.5, 1.0)
FEW_HOLDERS = len(SHARES_FOLLOWED)  # with so many, every seed is followed


def needs_timing(sides: Sides) -> np.ndarray:
    """Flags the queries that may have `meetings`."""
    queries, videos, own, held = sides.queries, sides.videos, sides.query_naming, sides.video_naming
    needs = own.is_unnamed | (sides.names <= sides.hides.max(initial=0))
    if held.is_unnamed.any():
        people = videos.person[np.repeat(held.is_unnamed, np.diff(videos.first_lane))]
        shared = np.isin(queries.person, people).astype(int)
        needs |= np.diff(offsets(shared)[queries.first_lane]) > 0
    return needs


class ByTiming(Pass):
    patience = 16.0

    def __init__(self, sides: Sides, options: Options, is_wanted: np.ndarray) -> None:
        seeds = max(options.pruning.seeds * options.top, 0 if options.self_join else SEEDS)
        super().__init__(sides, views_by_timing(sides.queries, is_wanted), options, seeds)
        names = sides.names[self.probes.query]
        index = index_probes(self.probes, np.zeros(len(self.appearances), np.float32), 0.0)
        self.meetings = Meetings(names, np.argsort(names), sides.hides, self.named_videos, index)
        is_brief = np.diff(self.probes.edges.first) <= 2 * BRIEF_PULSES + 2
        self.scope.before[is_brief & self.scope.is_part] = 0
        self.sieve = new_sieve(self.probes, self.videos, options.pruning, options.any_speed)

    def scan(self, between: tuple[int, int]) -> int:
        self.shortlist = scan_unnamed(
            self.probes, self.meetings, self.videos, between, self.scope, self.sieve, self.shortlist
        )
        return between[1]

    def follow(self, strong: Records) -> list[Records]:
        """Each probe's most promising seeds, and more of them the more holders its footage has."""
        best, pruning = self.shortlist.best, self.options.pruning
        least = np.where(self.scope.is_unnamed, -np.inf, pruning.least_timing_score)
        seeds = self.in_order(np.concatenate([strong, best[best["score"] > least[:, np.newaxis]]]))
        promised = self.promises(seeds)
        is_hopeful = (promised > pruning.least_timing_score) | (
            self.meetings.names[seeds["probe"]] == 0
        )
        seeds, promised = seeds[is_hopeful], promised[is_hopeful]
        needed = self._holders_needed(seeds, promised)
        found, is_waiting = self.verified(seeds[needed == 0]), needed > 0
        for holders in range(1, FEW_HOLDERS + 1):
            is_wanted = self.holders(found)[seeds["probe"]] >= holders
            if holders == FEW_HOLDERS:
                is_wanted |= self._is_on_the_best_line(seeds, found)
            is_wanted &= is_waiting & (needed <= holders)
            found = np.concatenate([found, self.verified(seeds[is_wanted])])
            is_waiting &= ~is_wanted
        return [found]

    def _holders_needed(self, seeds: Records, promised: Floats) -> Ints:
        """For a seed to be followed. A copy nearly always promises most, so the rest can wait."""
        probe = seeds["probe"]
        # The fewer pulses a window has, the less they promise.
        pulses = np.diff(self.probes.edges.first)[probe] / 2
        promising = self.options.pruning.promising * np.maximum(1, PART_PULSES / pulses)
        rank = np.minimum(ranks(promised, probe), 2 * ranks(seeds["score"], probe)) / promising
        needed = np.searchsorted(SHARES_FOLLOWED, rank, "right")
        # Decoys must show all that chance could give.
        return np.where(self.is_decoy(probe) & (needed < FEW_HOLDERS), 0, needed)

    def _is_on_the_best_line(self, seeds: Records, found: Records) -> np.ndarray:
        """The other days of a running order are, and they show that the best is no copy."""
        best = found[(ranks(found["nats"], found["query"]) == 0) & (found["nats"] > SOME_LIKENESS)]
        offset, speed = np.full((2, self.queries.size), np.nan)
        offset[best["query"]], speed[best["query"]] = best["offset"], best["speed"]
        query = self.probes.query[seeds["probe"]]
        middle = (self.probes.low + self.probes.high)[seeds["probe"]] / 2
        return np.abs(offset[query] + speed[query] * middle - seeds["centre"]) < SAME_LINE
