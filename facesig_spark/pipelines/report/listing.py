"""The pairs that a page lists: copies first, then the nearest misses."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.report.results import Results
from facesig_spark.reporting.content import Pair

MAX_PAIRS = 100_000
MAX_SEGMENTS = 300_000
HOW_TO_SEE_MORE = "For any other, make a report with --only ID."


def listed(
    videos: DataFrame, results: Results, only: Sequence[str]
) -> tuple[list[Pair], list[str]]:
    """Also returns what the page must say of those left out. `videos` are `files.held`."""
    pairs, notes = results.pairs, []
    if only:
        either = "|".join(".*".join(map(re.escape, own.split("*"))) for own in only)
        pattern = rf"(?s)\A({either})\z"
        is_named = F.col("query_id").rlike(pattern) | F.col("video_id").rlike(pattern)
        if "members" in pairs.columns:
            is_named |= F.exists("members.video_id", lambda member: member.rlike(pattern))
        pairs = pairs.where(is_named)
        notes.append(f"Only the results of {', '.join(only)} are listed. The summary counts all.")
    pairs = computed(pairs, now=False)
    total = pairs.count()

    order = [
        *results.order,
        F.desc("is_copy"),
        F.col("video_id").isNull(),
        F.col("outcome") == "not a copy",
        F.asc_nulls_last("evalue"),
        F.desc_nulls_last("seconds"),
        F.col("query_key"),
        F.col("video_id"),
    ]
    # One partition is safe after the limit. Naming it keeps Spark Connect from warning.
    in_order = Window.partitionBy(F.lit(0)).orderBy(*order)
    so_far = in_order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    first = (
        pairs.orderBy(*order)
        .limit(MAX_PAIRS)
        .withColumn("segments_so_far", F.sum(F.size("segments")).over(so_far))
        .where(F.col("segments_so_far") <= MAX_SEGMENTS)
        .drop("segments_so_far")
    )
    first = first.join(_about(videos, "video_id", "video"), "video_id", how="left")
    if results.summary.kind == "dedup":
        first = first.join(_about(videos, "query_key", "query"), "query_key", how="left")
    elif results.queries is not None:
        extent = "array(start_ms / 1000, end_ms / 1000) AS query_extent"
        extents = results.queries.selectExpr("video_id AS query_key", extent)
        first = first.join(extents, "query_key", how="left")
    rows = first.coalesce(1).sortWithinPartitions(*order).toArrow().to_pylist()
    if len(rows) < total:
        notes.append(
            f"The list has the strongest {len(rows):,} of {total:,} results. {HOW_TO_SEE_MORE}"
        )
    return [_known(row | {"segments": list(map(_known, row["segments"]))}) for row in rows], notes


def in_turns(pairs: list[Pair]) -> list[Pair]:
    """The outcomes take turns, so that many copies leave room for the nearest misses."""
    by_outcome: dict[str, list[Pair]] = {}
    for pair in pairs:
        by_outcome.setdefault(pair["outcome"], []).append(pair)
    return list(filter(None, chain.from_iterable(zip_longest(*by_outcome.values()))))


def _about(videos: DataFrame, key: str, side: str) -> DataFrame:
    return videos.selectExpr(
        f"video_id AS {key}", f"extent AS {side}_extent", f"footage AS {side}_footage"
    )


def _known(row: dict[str, Any]) -> Any:
    return {name: value for name, value in row.items() if value is not None}
