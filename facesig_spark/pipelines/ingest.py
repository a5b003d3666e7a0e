"""Add to a catalogue: signatures all or nothing, and video files a batch at a time."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import columns
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import map_batches
from facesig_spark.pipelines.forgotten import without_forgotten
from facesig_spark.pipelines.load import Inputs, Loaded, divided
from facesig_spark.pipelines.video import gallery
from facesig_spark.pipelines.video.aside import SetAside
from facesig_spark.signature.packed import PACKED, as_binary, unpack
from facesig_spark.sources import ReadOptions, Split
from facesig_spark.stages import stage
from facesig_spark.tasks.columns import Columns

_SERIES = ("start_ms", "end_ms", "confidence")


@dataclass(frozen=True)
class Ingested:
    added: int
    replaced: int
    unchanged: int
    quartets: int  # of the videos added or replaced
    set_aside: tuple[SetAside, ...] = ()


def ingest(
    spark: SparkSession,
    catalogue: str | Path,
    inputs: Inputs,
    *,
    replace: bool = False,
    options: ReadOptions | None = None,
) -> Ingested:
    """A known video id with other content is refused, unless `replace` is set."""
    target, options = Catalogue(catalogue, may_be_new=True), options or ReadOptions()
    loaded, files = divided(spark, inputs, options)
    return add_inputs(spark, target, loaded, files, replace, options)


def add_inputs(
    spark: SparkSession,
    target: Catalogue,
    others: Loaded | None,
    files: list[Split],
    replace: bool,
    options: ReadOptions,
) -> Ingested:
    """Video `files`, and `others` that are loaded with their names."""
    if others and not files:
        with target.writing():
            return add(spark, target, others, replace)

    from facesig_spark.pipelines.video.intake import Intake
    from facesig_spark.pipelines.video.model_choice import ModelChoice

    model = ModelChoice.of(options.models)
    with target.writing():
        intake = Intake(spark, target, files, model)
        if intake.conflicts and not replace:
            raise _conflict(target, intake.conflicts[0], len(intake.conflicts))
        steps = [Ingested(0, 0, intake.unchanged, 0)]
        if others:
            steps.append(add(spark, target, others, replace))
        for loaded, looks, digests in intake.batches():
            steps.append(add(spark, target, loaded, replace, looks, digests))
    added, replaced, unchanged, quartets = np.sum([astuple(step)[:4] for step in steps], 0).tolist()
    return Ingested(added, replaced, unchanged, quartets, tuple(intake.set_aside))


def add(
    spark: SparkSession,
    target: Catalogue,
    loaded: Loaded,
    replace: bool,
    looks: DataFrame | None = None,
    digests: DataFrame | None = None,
) -> Ingested:
    """One batch, loaded with its names, for a caller that holds the lock."""
    known = tables.read(spark, target, "videos").select(
        "video_id", F.col("content_hash").alias("known_hash")
    )
    batch = F.lit(gallery.next_batch(target))
    signatures = without_forgotten(loaded.signatures, target)
    hashed = signatures.withColumns({"content_hash": F.xxhash64(*PACKED), "batch": batch})
    changed = hashed.join(known, "video_id", how="left").where(
        ~F.col("content_hash").eqNullSafe(F.col("known_hash"))
    )
    conflict = F.when(F.col("known_hash").isNotNull(), F.col("video_id"))
    count, quartets, replaced, example = changed.agg(
        F.count("*"), F.sum("quartets"), F.count(conflict), F.min(conflict)
    ).collect()[0]
    if replaced and not replace:
        raise _conflict(target, example, replaced)
    if digests is not None:
        tables.write(hashed.join(digests, "video_id", how="inner"), target, "video_files")
    if count or not target.has("videos"):
        gallery.erase_abandoned(spark, target)
        if looks is not None:
            tables.write(looks.withColumn("batch", batch).coalesce(1), target, "looks")
        _commit(changed, target, replaced > 0)
        target.refresh()
    return Ingested(count - replaced, replaced, loaded.videos - count, quartets or 0)


def _conflict(target: Catalogue, example: str, count: int) -> InputError:
    others = f" (and {count - 1:,} more)" if count > 1 else ""
    return InputError(
        f"{target.location.shown} already holds video {example!r}{others} with other "
        "content. Nothing was added; give --replace to overwrite"
    )


@stage("commit")
def _commit(videos: DataFrame, catalogue: Catalogue, replaces: bool) -> None:
    """Delta has no transaction across tables, so the batch counts only once `videos` has it."""
    tables.write(_new_persons(videos, catalogue), catalogue, "persons")
    tables.write(by_person(videos, catalogue.buckets), catalogue, "quartets")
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


def by_person(videos: DataFrame, buckets: int) -> DataFrame:
    def lanes(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        for batch in batches:
            signatures = unpack(pa.table(batch))
            owner = np.repeat(np.arange(len(batch)), np.diff(signatures.first_lane))
            yield {
                "person": signatures.person,
                "video_id": batch["video_id"].take(owner),
                "batch": batch["batch"].take(owner),
                "bucket": signatures.person % buckets,
            } | {
                name: as_binary(signatures.first_quartet, getattr(signatures, name))
                for name in _SERIES
            }

    kinds = columns("quartets") | dict.fromkeys(_SERIES, "BINARY")
    ddl = ", ".join(f"{name} {kind}" for name, kind in kinds.items())
    rows = map_batches(videos.select("video_id", "batch", *PACKED), lanes, ddl)
    return rows.repartition("bucket").sortWithinPartitions("bucket", "person", "video_id")
