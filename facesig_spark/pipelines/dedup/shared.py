"""From raw evidence to shared footage: what beats chance, less what recurs everywhere."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.matching.significance import ALIKE_RATIO
from facesig_spark.pipelines.batches import computed, map_groups
from facesig_spark.pipelines.dedup.relations import WHOLE, lengths
from facesig_spark.pipelines.dedup.self_join import HOLDERS
from facesig_spark.pipelines.recurring import recurring_stretches
from facesig_spark.settings import Settings
from facesig_spark.signature.order import longest_first
from facesig_spark.stages import stage
from facesig_spark.tasks.columns import Columns, as_columns, numbered, order_by
from facesig_spark.tasks.stretches import LITTLE_MORE, name_stretches


@dataclass(frozen=True)
class Footage:
    segments: DataFrame
    recurring: DataFrame  # stretch, video_id, start, end: wherever recurring footage was seen


@stage("recurring")
def footage(
    significant: DataFrame, videos: DataFrame, catalogue: Catalogue, settings: Settings
) -> Footage:
    significant = significant.join(lengths(videos, "a"), "video_a", how="inner")
    schema = f"{ddl('segments')}, nats DOUBLE, length_b DOUBLE, stretch STRING"
    segments = computed(map_groups(significant, "video_b", _of_first_holders, schema))
    places = segments.where("stretch IS NOT NULL").selectExpr(
        "stretch", "video_b AS video_id", "b_start AS start", "b_end AS end", "nats"
    )
    works = videos.join(_mere_copies(segments), "video_id", how="left_anti")
    if not (count := places.count()):
        return Footage(segments, places.drop("nats"))
    holders = computed(recurring_stretches(places, count, videos, catalogue, settings, works))
    recurs = segments.join(holders.select("stretch"), "stretch", how="left_semi")
    sides = (
        F.struct(
            F.col(f"video_{side}").alias("video_id"),
            F.col(f"{side}_start").alias("start"),
            F.col(f"{side}_end").alias("end"),
        )
        for side in "ab"
    )
    seen = computed(holders.unionByName(recurs.select("stretch", F.inline(F.array(*sides)))))
    own = segments.join(holders.select("stretch"), "stretch", how="left_anti")
    return Footage(_outside(_outside(own, seen, "a"), seen, "b"), seen)


def _outside(segments: DataFrame, recurring: DataFrame, side: str) -> DataFrame:
    """Drop a title that ran on by chance, and so was not known for one by its own search."""
    start, end = F.col(f"{side}_start"), F.col(f"{side}_end")
    inside = F.least(end, F.col("end")) - F.greatest(start, F.col("start"))
    is_little_more = (inside > 0) & (end - start - inside < F.least(inside, F.lit(LITTLE_MORE)))
    return segments.join(
        recurring, (F.col(f"video_{side}") == F.col("video_id")) & is_little_more, how="left_anti"
    )


def _mere_copies(segments: DataFrame) -> DataFrame:
    """Videos that one other holds whole. Their titles have been seen there already."""
    shared = segments.groupBy("video_a", "video_b", "length_b").agg(
        F.sum(F.col("b_end") - F.col("b_start")).alias("seconds")
    )
    return shared.where(F.col("seconds") >= WHOLE * F.col("length_b")).selectExpr(
        "video_b AS video_id"
    )


def _of_first_holders(segments: pa.Table) -> Columns:
    """Keep each stretch's most senior holders, however shards and runs split the search."""
    seniority = longest_first(segments["length_a"].to_numpy(), segments["video_a"])
    segments = segments.take(order_by(segments["video_b"], *seniority, segments["b_start"]))
    low, high, length_a, length_b = (
        segments[name].to_numpy() for name in ("b_start", "b_end", "length_a", "length_b")
    )
    video, is_alike = numbered(segments["video_b"]), length_a < ALIKE_RATIO * length_b
    first = np.searchsorted(video, video)
    keep = np.ones(len(segments), bool)
    for row in np.flatnonzero(np.arange(len(video)) - first >= HOLDERS):
        seniors = slice(first[row], row)
        common = np.minimum(high[seniors], high[row]) - np.maximum(low[seniors], low[row])
        holds = keep[seniors] & (is_alike[seniors] == is_alike[row]) & (common > 0)
        keep[row] = common[holds].sum() < (HOLDERS - 0.5) * (high[row] - low[row])
    segments = segments.filter(keep)
    stretch = name_stretches(
        segments["video_b"], low[keep], high[keep], length_a[keep], np.ones(len(segments), bool)
    )
    return {**as_columns(segments), "stretch": stretch}
