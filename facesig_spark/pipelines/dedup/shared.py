"""From raw evidence to shared footage: what beats chance, less what recurs everywhere."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.matching.significance import ALIKE_RATIO, self_join_log_size
from facesig_spark.pipelines.batches import Columns, as_columns, map_groups, numbered
from facesig_spark.pipelines.dedup.evidence import HOLDERS
from facesig_spark.pipelines.dedup.relations import WHOLE, lengths
from facesig_spark.pipelines.recurring import listed_once, recurring_stretches
from facesig_spark.pipelines.stretches import LITTLE_MORE, name_stretches
from facesig_spark.settings import Settings


@dataclass(frozen=True)
class Footage:
    segments: DataFrame
    recurring_places: DataFrame  # video_id, start, end: wherever recurring footage was seen
    recurring: DataFrame


@contextmanager
def footage(
    evidence: DataFrame, videos: DataFrame, catalogue: Catalogue, settings: Settings
) -> Iterator[Footage]:
    log_size = self_join_log_size(catalogue.status().hours * 3600)
    significant = (
        evidence.where(F.col("nats") >= log_size - math.log(settings.max_evalue))
        .withColumn("evalue", F.exp(log_size - F.col("nats")))
        .join(lengths(videos, "a"), "video_a", how="inner")
        .join(lengths(videos, "b"), "video_b", how="inner")
    )
    schema = f"{ddl('segments')}, length_b DOUBLE, stretch STRING"
    segments = map_groups(significant, "video_b", _of_first_holders, schema).persist()
    places = segments.where("stretch IS NOT NULL").selectExpr(
        "stretch", "video_b AS video_id", "b_start AS start", "b_end AS end"
    )
    works = videos.join(_mere_copies(segments), "video_id", how="left_anti")
    holders = places.limit(0)
    if count := places.count():
        holders = tables.computed(
            recurring_stretches(
                places, count, videos, works, catalogue, settings, every_holder=False
            )
        )
    try:
        recurs = segments.join(holders.select("stretch"), "stretch", how="left_semi")
        seen = holders.unionByName(
            recurs.selectExpr("stretch", "video_a AS video_id", "a_start AS start", "a_end AS end")
        )
        seen = seen.unionByName(places.join(holders.select("stretch"), "stretch", how="left_semi"))
        own = segments.join(holders.select("stretch"), "stretch", how="left_anti")
        yield Footage(
            _outside(_outside(own, seen, "a"), seen, "b"), seen.drop("stretch"), listed_once(seen)
        )
    finally:
        segments.unpersist()
        holders.unpersist()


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
    """Keep each stretch's most senior holders, however the search was split into shards and runs."""
    order = [
        ("video_b", "ascending"),
        ("length_a", "descending"),
        ("video_a", "ascending"),
        ("b_start", "ascending"),
    ]
    segments = segments.sort_by(order)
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
