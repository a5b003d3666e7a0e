"""The one form that the results of `match`, `dedup` and a night take on their way to a page."""

from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from facesig_spark.reporting.content import Summary

LINES_PER_ASIDE = 200
SEGMENTS_PER_PAIR = 200


@dataclass(frozen=True)
class Results:
    summary: Summary
    pairs: DataFrame  # with columns of `Pair`
    queries: DataFrame | None  # their signatures, with `query_key` as `video_id`
    order: list[Column] = field(default_factory=list)  # that comes before the strength of a match
    without_duplicates: list[str] = field(default_factory=list)
    claim_columns: list[str] = field(default_factory=list)


def gathered_segments(*further: str) -> list[Column]:
    """Aggregates of a pair's rows."""
    bounds = "query_start", "query_end", "video_start", "video_end"
    segment = F.struct(*bounds, "offset", "speed", "evalue", *further)
    segments = F.sort_array(F.collect_list(F.when(F.col("query_start").isNotNull(), segment)))
    return [
        F.slice(segments, 1, SEGMENTS_PER_PAIR).alias("segments"),
        F.count("query_start").alias("segment_count"),
        F.round(F.sum(F.col("query_end") - F.col("query_start")), 3).alias("seconds"),
        F.min("evalue").alias("evalue"),
    ]
