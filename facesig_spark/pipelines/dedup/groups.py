"""Groups that don't chain: each member is itself a duplicate of the one to keep."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.schemas import ddl
from facesig_spark.pipelines.batches import map_batches
from facesig_spark.pipelines.dedup.relations import lengths
from facesig_spark.signature.order import longest_first
from facesig_spark.tasks.columns import Columns


def groups(pairs: DataFrame, barred: DataFrame, videos: DataFrame) -> DataFrame:
    """Whether a video is kept depends on its seniors, so one task streams the pairs in order."""
    foes = (
        barred.union(barred.select("video_b", "video_a"))
        .groupBy("video_b")
        .agg(F.collect_set("video_a").alias("foes"))
    )
    links = (
        pairs.where("relation = 'duplicate'")
        .select("video_a", "video_b")
        .join(lengths(videos, "a"), "video_a", how="inner")
        .join(lengths(videos, "b"), "video_b", how="inner")
        .join(foes, "video_b", how="left")
        .repartition(1)
        .sortWithinPartitions(
            *longest_first(F.col("length_b"), "video_b"),
            *longest_first(F.col("length_a"), "video_a"),
        )
    )
    return map_batches(links.select("video_a", "video_b", "foes"), _assign, ddl("groups"))


def _assign(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    kept_for: dict[str, str] = {}
    for batch in batches:
        for senior, video, foes in zip(*batch.to_pydict().values(), strict=True):
            is_free = video not in kept_for and kept_for.get(senior, senior) == senior
            if is_free and all(kept_for.get(foe) != senior for foe in foes or ()):
                kept_for[senior] = kept_for[video] = senior
    yield {
        "group_id": list(kept_for.values()),
        "video_id": list(kept_for),
        "keep": [video == kept for video, kept in kept_for.items()],
    }
