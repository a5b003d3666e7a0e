"""Compact the tables, clear what crashed runs left, and delete old files."""

from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import folder, tables
from facesig_spark.catalogue.folder import Catalogue, buckets_for
from facesig_spark.pipelines.ingest import by_person
from facesig_spark.pipelines.motion.stored import drop_superseded
from facesig_spark.pipelines.nightly.runs import clear_unfinished
from facesig_spark.pipelines.upkeep.remove import delete_leftovers
from facesig_spark.pipelines.upkeep.unneeded_looks import erase_unneeded
from facesig_spark.pipelines.upkeep.vacuum import vacuum
from facesig_spark.pipelines.video import known_files
from facesig_spark.settings import Settings
from facesig_spark.stages import stage

FILE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Maintained:
    files_before: int
    files_after: int
    files_deleted: int


def maintain(
    spark: SparkSession, catalogue: str | Path, *, settings: Settings | None = None
) -> Maintained:
    """Readers are undisturbed, unless they have run for longer than the setting `keep_hours`."""
    target, settings = Catalogue(catalogue), settings or Settings.load()
    with target.writing():
        before = _count_files(target)
        clear_unfinished(spark, target)
        erase_unneeded(spark, target)
        if target.has("videos"):
            _rebuild_from_videos(spark, target)
            delete_leftovers(spark, target)
            drop_superseded(spark, target)
        _compact(spark, target)
        return Maintained(before, _count_files(target), vacuum(target, settings.keep_hours))


@stage("compact")
def _compact(spark: SparkSession, catalogue: Catalogue) -> None:
    # OPTIMIZE would give `videos` row groups far longer than a search wants to read.
    wanted = 1 + catalogue.status().quartets // folder.QUARTETS_PER_FILE
    if len(catalogue.files("videos")) > wanted:
        videos = tables.read(spark, catalogue, "videos").repartition(wanted)
        tables.write(videos, catalogue, "videos", mode="overwrite")
    with (
        tables.configured(spark, "spark.databricks.delta.optimize.maxFileSize", FILE_BYTES),
        tables.configured(spark, "spark.databricks.delta.optimize.minFileSize", FILE_BYTES // 2),
    ):
        for table in tables.held(catalogue):
            if table not in ("videos", "quartets") and len(catalogue.files(table)) > 1:
                tables.execute(spark, catalogue, "OPTIMIZE", table)
    catalogue.refresh()


@stage("rebuild")
def _rebuild_from_videos(spark: SparkSession, catalogue: Catalogue) -> None:
    """That drops every row that doesn't count, and gives the buckets that the size calls for."""
    videos = tables.read(spark, catalogue, "videos")
    catalogue.set_buckets(buckets_for(catalogue.status().quartets))
    tables.write(by_person(videos, catalogue.buckets), catalogue, "quartets", mode="overwrite")
    in_use = videos.select(F.explode("persons").alias("person"))
    in_use = in_use.union(tables.read(spark, catalogue, "looks").select("person"))
    persons = tables.read(spark, catalogue, "persons").join(in_use, "person", how="left_semi")
    tables.write(persons, catalogue, "persons", mode="overwrite")
    uses = tables.read(spark, catalogue, "video_looks")
    for table, rows in {
        "video_files": known_files.current(spark, catalogue),
        "video_looks": uses.join(videos, ["video_id", "batch"], how="left_semi"),
    }.items():
        if catalogue.files(table):
            tables.write(rows, catalogue, table, mode="overwrite")
    catalogue.refresh()


def _count_files(catalogue: Catalogue) -> int:
    return sum(len(catalogue.files(table)) for table in tables.held(catalogue))
