"""Compact the tables, clear what crashed runs left, and delete old files."""

from dataclasses import dataclass
from pathlib import Path

from deltalake import DeltaTable
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue, buckets_for
from facesig_spark.pipelines.ingest import by_person
from facesig_spark.pipelines.nightly.runs import clear_unfinished
from facesig_spark.pipelines.video.gallery import erase_abandoned
from facesig_spark.settings import Settings
from facesig_spark.stages import stage

TABLES = ["videos", "quartets", "persons", "looks", "video_files", "evidence", "verdicts"]
TABLES += ["runs", "inbox", "queries", "results", "tombstones"]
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
        erase_abandoned(spark, target)
        if target.has("videos"):
            _rebuild_from_videos(spark, target)
        spark.conf.set("spark.databricks.delta.optimize.maxFileSize", FILE_BYTES)
        spark.conf.set("spark.databricks.delta.optimize.minFileSize", FILE_BYTES // 2)
        for table in TABLES:
            if table != "quartets" and len(target.files(table)) > 1:
                spark.sql(f"OPTIMIZE {tables.sql_name(target, table)}")
        target.refresh()
        return Maintained(before, _count_files(target), vacuum(target, settings.keep_hours))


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
    catalogue.refresh()


@stage("vacuum")
def vacuum(catalogue: Catalogue, keep_hours: int) -> int:
    """Delete the files that no table uses, whether superseded or never committed."""
    deleted = 0
    for table in TABLES:
        location = catalogue.location / table
        if catalogue.has(table):
            delta = DeltaTable(location.for_delta_rs)
            deleted += len(
                delta.vacuum(keep_hours, dry_run=False, enforce_retention_duration=False, full=True)
            )
        else:  # a first write may have crashed before its commit
            location.filesystem.delete_dir_contents(location.path, missing_dir_ok=True)
    return deleted


def _count_files(catalogue: Catalogue) -> int:
    return sum(len(catalogue.files(table)) for table in TABLES)
