"""The pairs that a page lists: copies first, then the nearest misses."""

import re
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.report.results import Results
from facesig_spark.reporting.content import Pair

MAX_PAIRS = 100_000
MAX_SEGMENTS = 300_000
HOW_TO_SEE_MORE = "For any other, make a report with --only ID."


def listed(
    catalogue: Catalogue, results: Results, only: Sequence[str]
) -> tuple[list[Pair], list[str]]:
    """Also returns what the page must say of those left out."""
    pairs, notes = results.pairs, []
    if only:
        either = "|".join(".*".join(map(re.escape, own.split("*"))) for own in only)
        pattern = rf"(?s)\A({either})\z"
        pairs = pairs.where(F.col("query_id").rlike(pattern) | F.col("video_id").rlike(pattern))
        notes.append(f"Only the results of {', '.join(only)} are listed. The summary counts all.")
    pairs = computed(pairs, now=False)
    total = pairs.count()

    order = [
        F.desc("is_copy"),
        F.col("verdict") != "duplicate",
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
    videos = tables.read(pairs.sparkSession, catalogue, "videos")
    first = first.join(_extents(videos, "video_id", "video_extent"), "video_id", how="left")
    if results.queries is not None:
        extents = _extents(results.queries, "query_key", "query_extent")
        first = first.join(extents, "query_key", how="left")
    rows = first.coalesce(1).sortWithinPartitions(*order).toArrow().to_pylist()
    if len(rows) < total:
        notes.append(
            f"The list has the strongest {len(rows):,} of {total:,} results. {HOW_TO_SEE_MORE}"
        )
    return [_known(row | {"segments": list(map(_known, row["segments"]))}) for row in rows], notes


def _extents(signatures: DataFrame, key: str, name: str) -> DataFrame:
    return signatures.selectExpr(
        f"video_id AS {key}", f"array(start_ms / 1000, end_ms / 1000) AS {name}"
    )


def _known(row: dict[str, Any]) -> Any:
    return {name: value for name, value in row.items() if value is not None}
