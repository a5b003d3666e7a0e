"""The last step of a decision, which looks at the whole run: which rows stand, and each outcome."""

import math
from typing import NamedTuple

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from facesig_spark.matching.significance import SOME_STRANGERS
from facesig_spark.settings import Settings
from facesig_spark.tasks import decisions, run_statistics

COPY, NOT_A_COPY, UNCHECKED = "copy", "not a copy", "unchecked"
FOUND_NOTHING = (decisions.CHANCE, decisions.NOTHING_ALIKE)
STEPS_PER_NAT, SURELY = 10, 1e-30  # e-values are counted in bins, down to this one
MOSTLY_STRANGERS = 2 / 3  # where sure matches come to this, other copies may share no name at all


def concluded(rows: DataFrame, settings: Settings) -> DataFrame:
    """Hold the run's share of false matches, and add `outcome`.

    Other kinds of evidence may flag, in `is_ruled_out`, where they would have found a copy.
    """
    if settings.decide == "overlap":
        # The paper knows two outcomes only.
        return _with_outcome(rows, ~F.col("reason").isin(decisions.NO_FACES, decisions.EMPTY))
    steps = {
        "step": _step(F.when(F.col("accepted"), F.col("evalue"))),
        "nats_per_edge": F.when(F.col("accepted"), _two_digits(F.col("nats_per_edge"))),
        "strangers": F.when(F.col("accepted"), F.round("strangers", 2)),
    }
    bins = rows.where("rank = 1").withColumns(steps).groupBy(*steps).count().toArrow()
    step, nats_per_edge, strangers, count = (column.to_numpy() for column in bins.columns)
    evalues, queries = np.exp(step / STEPS_PER_NAT), int(count.sum())
    is_match = ~np.isnan(step)
    greatest = _greatest(evalues[is_match], count[is_match], queries, settings)
    if greatest < settings.max_evalue:
        rows = _only_up_to(greatest, rows, settings)

    is_sure = (evalues <= greatest) & ~np.isnan(nats_per_edge)
    recogniser = run_statistics.learnt(nats_per_edge[is_sure], strangers[is_sure], count[is_sure])
    return _with_outcome(rows, _would_be_found(recogniser, settings.max_evalue / greatest))


def greatest_evalue(best: DataFrame, queries: int, settings: Settings) -> float:
    """The same limit, given the best `evalue` of each of a run's `queries` that has a match."""
    bins = best.groupBy(_step(F.col("evalue"))).count().collect()
    step, count = np.array(bins, float).reshape(-1, 2).T
    return _greatest(np.exp(step / STEPS_PER_NAT), count, queries, settings)


def _only_up_to(evalue: float, rows: DataFrame, settings: Settings) -> DataFrame:
    """A query's accepted rows come by e-value, so those that fall are the last, and ranks stay."""
    is_unsure = F.col("accepted") & (F.col("evalue") > evalue)
    reason = F.when(is_unsure, decisions.RUN_TOO_LARGE).otherwise(F.col("reason"))
    rows = rows.withColumns({"reason": reason, "accepted": F.col("accepted") & ~is_unsure})
    return rows.where(F.col("accepted") | (F.col("rank") == 1) | F.lit(settings.top > 0))


def _step(evalue: Column) -> Column:
    floored = F.when(evalue < SURELY, SURELY).otherwise(evalue)
    return F.ceil(F.log(floored) * STEPS_PER_NAT)


def _two_digits(number: Column) -> Column:
    return F.when(number > 9, 9).when(number > 1, F.round(number, 1)).otherwise(F.round(number, 2))


def _greatest(evalues: np.ndarray, counts: np.ndarray, queries: int, settings: Settings) -> float:
    if settings.max_false_share == 1:
        return settings.max_evalue
    held = run_statistics.greatest_evalue(evalues, counts, queries, settings.max_false_share)
    return min(held, settings.max_evalue)


def _would_be_found(recogniser: run_statistics.Recogniser, tightening: float) -> Column:
    """Whether a copy of this row's query would very likely have been accepted."""
    if (recogniser.strangers or 0) >= MOSTLY_STRANGERS:
        return F.lit(False)
    reason, is_far = F.col("reason"), F.coalesce(F.col("evalue") > decisions.NEAR_MISS, F.lit(True))
    is_settled = (reason.isin(*FOUND_NOTHING) & is_far) | (reason == decisions.RECURRING)
    if recogniser.strangers is not None:
        # This run's copies keep their names better than that.
        has_other_names = F.col("strangers") >= recogniser.strangers + SOME_STRANGERS
        is_settled |= reason.isin(decisions.CHANCE, *decisions.DOUBTS) & has_other_names
    expected = F.col("solid_edges") * recogniser.nats_per_edge
    return is_settled & (expected >= F.col("needed_nats") + math.log(tightening))


def _with_outcome(rows: DataFrame, is_ruled_out: Column) -> DataFrame:
    if "is_ruled_out" in rows.columns:
        is_ruled_out |= F.col("is_ruled_out")
    outcome = F.when(F.col("accepted"), COPY).when(is_ruled_out, NOT_A_COPY).otherwise(UNCHECKED)
    is_open = (F.col("outcome") == UNCHECKED) & F.col("reason").isin(*FOUND_NOTHING)
    reason = F.when(is_open, decisions.TOO_LITTLE).otherwise(F.col("reason"))
    return rows.withColumn("outcome", outcome).withColumn("reason", reason)


class Tally(NamedTuple):
    """Of queries."""

    queries: int
    copies: int
    unchecked: int
    false_share: float | None  # expected among the copies, if they have e-values


def tally(matches: DataFrame) -> Tally:
    loosest = F.max(F.when(F.col("accepted"), F.col("evalue")))
    counts = F.count("*"), F.count_if("accepted"), F.count_if(F.col("outcome") == UNCHECKED)
    queries, copies, unchecked, evalue = (
        matches.where("rank = 1").agg(*counts, loosest).collect()[0]
    )
    share = (
        None if evalue is None else run_statistics.false_matches(evalue, queries, copies) / copies
    )
    return Tally(queries, copies, unchecked, share)
