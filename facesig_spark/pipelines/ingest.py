"""Add signatures to a catalogue, all or nothing."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import Columns, map_batches
from facesig_spark.pipelines.load import Inputs, load
from facesig_spark.signature.packed import PACKED, unpack
from facesig_spark.sources import ReadOptions


@dataclass(frozen=True)
class Ingested:
    added: int
    replaced: int
    unchanged: int
    quartets: int  # of the videos added or replaced


def ingest(
    spark: SparkSession,
    catalogue: str | Path,
    inputs: Inputs,
    *,
    replace: bool = False,
    options: ReadOptions | None = None,
) -> Ingested:
    """A known video id with other content is refused, unless `replace` is set."""
    target = Catalogue(catalogue, may_be_new=True)
    loaded = load(spark, inputs, options, with_names=True)
    with target.writing():
        known = tables.read(spark, target, "videos").select(
            "video_id", F.col("content_hash").alias("known_hash")
        )
        changed = (
            loaded.signatures.withColumn("content_hash", F.xxhash64(*PACKED))
            .join(known, "video_id", how="left")
            .where(~F.col("content_hash").eqNullSafe(F.col("known_hash")))
            .withColumn("batch", F.lit(time.time_ns() // 1000))
        )
        conflict = F.when(F.col("known_hash").isNotNull(), F.col("video_id"))
        count, quartets, replaced, example = changed.agg(
            F.count("*"), F.sum("quartets"), F.count(conflict), F.min(conflict)
        ).collect()[0]
        if replaced and not replace:
            others = f" (and {replaced - 1:,} more)" if replaced > 1 else ""
            raise InputError(
                f"{target.location.shown} already holds video {example!r}{others} with other "
                "quartets. Nothing was added; give --replace to overwrite"
            )
        if count or not target.has("videos"):
            _commit(changed, target, replaced > 0)
    return Ingested(count - replaced, replaced, loaded.videos - count, quartets or 0)


def _commit(videos: DataFrame, catalogue: Catalogue, replaces: bool) -> None:
    """Delta has no transaction across tables, so the batch counts only once `videos` has it."""
    tables.write(_new_persons(videos, catalogue), catalogue, "persons")
    tables.write(_by_person(videos, catalogue.buckets), catalogue, "quartets")
    if not replaces:
        tables.write(videos, catalogue, "videos")
        return
    same_video = "ON old.video_id = new.video_id WHEN MATCHED"
    upsert = f"{same_video} THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    tables.merge(tables.conformed(videos, "videos"), catalogue, "videos", upsert)
    superseded = f"{same_video} AND old.batch != new.batch THEN DELETE"
    tables.merge(videos.select("video_id", "batch"), catalogue, "quartets", superseded)


def _new_persons(videos: DataFrame, catalogue: Catalogue) -> DataFrame:
    lanes = videos.select(
        "video_id", "batch", F.inline(F.arrays_zip("persons", "names", "per_video"))
    )
    known = tables.read(videos.sparkSession, catalogue, "persons").select("person")
    return (
        lanes.groupBy(F.col("persons").alias("person"), "batch")
        .agg(
            F.min("names").alias("name"),
            F.min(F.when(F.col("per_video"), F.col("video_id"))).alias("scope"),
        )
        .join(known, "person", how="left_anti")
    )


def _by_person(videos: DataFrame, buckets: int) -> DataFrame:
    def lanes(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        for batch in batches:
            signatures = unpack(pa.table(batch))
            owner = np.repeat(np.arange(len(batch)), np.diff(signatures.first_lane))
            first = signatures.first_quartet.astype(np.int32)
            yield {
                "person": signatures.person,
                "video_id": batch["video_id"].take(owner),
                "batch": batch["batch"].take(owner),
                "bucket": signatures.person % buckets,
            } | {
                name: pa.ListArray.from_arrays(first, getattr(signatures, name))
                for name in ("start_ms", "end_ms", "confidence")
            }

    rows = map_batches(videos.select("video_id", "batch", *PACKED), lanes, ddl("quartets"))
    return rows.repartition("bucket").sortWithinPartitions("bucket", "person", "video_id")
