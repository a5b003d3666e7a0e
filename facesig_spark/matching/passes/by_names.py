"""The pass by names, which every query gets. It meets only the videos that show its persons."""

import numpy as np

from facesig_spark.matching.passes.base import LONG_PULSES, Options, Pass, Sides, ranks
from facesig_spark.matching.score.first_look import has_shared_cuts
from facesig_spark.matching.score.fitting import SURE
from facesig_spark.matching.shortlist.inverted_index import index_probes
from facesig_spark.matching.shortlist.scan import scan
from facesig_spark.matching.shortlist.views import views_by_names
from facesig_spark.signature.arrays import Records, sizes

# Among labels, hidden persons lower a true seed's score. So margins and floors are wider there.
TIMES_THE_SEEDS, LEEWAY = 3, 2


class ByNames(Pass):
    def __init__(self, sides: Sides, options: Options) -> None:
        pruning, seeds = options.pruning, options.pruning.seeds * options.top
        has_labels = sides.query_naming.has_labels.any() or sides.video_naming.has_labels.any()
        seeds *= TIMES_THE_SEEDS if has_labels and not options.self_join else 1
        super().__init__(sides, views_by_names(sides.queries), options, seeds)
        agreement = pruning.least_agreement(self.appearances)
        self.index = index_probes(self.probes, agreement, pruning.least_share)

    def scan(self, between: tuple[int, int]) -> int:
        near = self.options.pruning.near_the_best
        self.shortlist, last = scan(
            self.probes, self.index, self.named_videos, between, self.scope, near, self.shortlist
        )
        return last

    def follow(self, strong: Records) -> list[Records]:
        best, owner, pruning = self.shortlist.best, self.probes.query, self.options.pruning
        is_kept = best["score"] > -np.inf
        # A seed's score is a poor guide where labels hide some persons. Its promise is better.
        is_unsure = self.sides.query_naming.has_labels[owner, np.newaxis]
        is_unsure = is_kept & (is_unsure | self.sides.video_naming.has_labels[best["video"]])
        is_sure = is_kept & ~is_unsure
        is_sure[:, pruning.seeds * self.options.top :] = False
        contends = is_sure & self._contenders(strong)
        is_tried = is_unsure & self._contenders(strong, LEEWAY)
        is_tried[is_tried] = self._are_promising(best[is_tried])
        sure = self._without_faint(np.concatenate([strong, best[contends]]))
        found = self.verified(np.concatenate([sure, best[is_tried]]))

        # Where a part of a short query is a copy, its lesser seeds may be the other parts.
        parts = found[(found["nats"] > SURE) & (found["tier"] == 0)]
        is_short = sizes(self.sides.queries)[owner] <= 2 * LONG_PULSES
        is_spliced = (np.isin(owner, parts["query"]) & is_short)[:, np.newaxis]
        has_more = is_spliced | (self.holders(found) >= pruning.promising_by_names)[:, np.newaxis]
        others = (is_spliced & is_sure & ~contends) | (has_more & is_unsure & ~is_tried)
        return [found, self.verified(best[others])]

    def _contenders(self, strong: Records, leeway: float = 1) -> np.ndarray:
        """Flags those of each probe's best that are near its leading seed, and not hopeless."""
        scores, pruning = self.shortlist.best["score"], self.options.pruning
        leading = scores.max(axis=1, initial=-np.inf)
        np.maximum.at(leading, strong["probe"], strong["score"])
        hopeless = np.minimum(
            pruning.hopeless_score, pruning.hopeless_edge * np.diff(self.probes.edges.first)
        )
        near_the_lead = np.minimum(leading, pruning.highest_lead) - leeway * pruning.margin
        return scores > np.maximum(near_the_lead, leeway * hopeless)[:, np.newaxis]

    def _are_promising(self, seeds: Records) -> np.ndarray:
        promised, probe, pruning = self.promises(seeds), seeds["probe"], self.options.pruning
        leading = np.full(len(self.probes.query), -np.inf)
        np.maximum.at(leading, probe, promised)
        return (
            (ranks(promised, probe) < pruning.promising_by_names)
            & (promised > leading[probe] - pruning.margin)
            & (self.is_decoy(probe) | (promised > LEEWAY * pruning.faint_score))
        )

    def _without_faint(self, seeds: Records) -> Records:
        seeds = self.in_order(seeds)
        is_faint = seeds["score"] < self.options.pruning.faint_score
        is_faint &= ~self.is_decoy(seeds["probe"])
        is_faint[is_faint] = ~has_shared_cuts(
            seeds[is_faint], self.probes, self.queries, self.videos
        )
        return seeds[~is_faint]
