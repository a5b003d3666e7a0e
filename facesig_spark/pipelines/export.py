"""The catalogue's quartets, flat."""

from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue

QUARTETS_PER_PARTITION = 1_000_000


def export(spark: SparkSession, catalogue: str | Path) -> DataFrame:
    """Ordered by video, person and start. A video in which nobody appears has one row."""
    source = Catalogue(catalogue)
    videos, series, persons = (
        tables.read(spark, source, name) for name in ("videos", "quartets", "persons")
    )
    named = series.join(persons.select("person", "name", "scope"), "person", how="inner")
    flat = (
        videos.select("video_id", "batch")
        .join(named, ["video_id", "batch"], how="left")
        .repartitionByRange(1 + source.status().quartets // QUARTETS_PER_PARTITION, "video_id")
        .sortWithinPartitions("video_id", "name")
        .select(
            "video_id",
            "name",
            "scope",
            F.inline_outer(F.arrays_zip("start_ms", "end_ms", "confidence")),
        )
    )
    scope = F.when(F.col("scope").isNotNull(), "video").when(F.col("name").isNotNull(), "global")
    return tables.conformed(
        flat.select(
            "video_id",
            F.col("name").alias("person"),
            (F.col("start_ms") / 1000).alias("start"),
            (F.col("end_ms") / 1000).alias("end"),
            # Seven decimals are what a float32 holds: 0.87 comes back as 0.87.
            (F.rint(F.col("confidence").cast("double") * 1e7) / 1e7).alias("confidence"),
            scope.alias("scope"),
        ),
        "flat_quartets",
    )
