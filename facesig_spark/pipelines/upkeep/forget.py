"""Erase a person from a catalogue, its old files included."""

import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.catalogue.tombstones import Tombstones, digest
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.pipelines.forgotten import without
from facesig_spark.pipelines.upkeep.maintain import vacuum
from facesig_spark.pipelines.video import gallery
from facesig_spark.pipelines.video.names import enrolled_names
from facesig_spark.signature.packed import PACKED
from facesig_spark.signature.persons import person_key
from facesig_spark.tasks.columns import Columns


@dataclass(frozen=True)
class Forgotten:
    videos: int  # in which the person appeared
    queries: int


def forget(spark: SparkSession, catalogue: str | Path, name: str) -> Forgotten:
    """The name can't be ingested again. If this is cut short, run it again."""
    if not name.strip():
        raise InputError("the name to forget is blank")
    target = Catalogue(catalogue)
    with target.writing():
        _bury(spark, target, name)
        gallery.erase_abandoned(spark, target)
        keys = _keys_of(spark, target, name)
        persons = spark.createDataFrame([(key,) for key in keys], "person BIGINT")
        done = Forgotten(
            _erase_from(spark, target, "videos", keys), _erase_from(spark, target, "queries", keys)
        )
        tables.delete(persons, target, "quartets")
        gallery.erase(persons, target, "old.person = new.person")
        tables.delete(persons, target, "persons")
        vacuum(target, keep_hours=0)
    return done


def _bury(spark: SparkSession, catalogue: Catalogue, name: str) -> None:
    known = Tombstones.of(catalogue)
    if not known.among([name]):
        salt = known.salt or secrets.token_bytes(32)
        row = salt, digest(salt, name), time.time_ns() // 1000
        tables.write(spark.createDataFrame([row], ddl("tombstones")), catalogue, "tombstones")


def _keys_of(spark: SparkSession, catalogue: Catalogue, name: str) -> list[int]:
    """The name's own, those that it has within single videos, and those of its enrolled faces."""
    key = person_key(name)
    local = tables.read(spark, catalogue, "persons").where("scope IS NOT NULL")
    others = map_batches(local, partial(_spelled_like, key), "person BIGINT")
    if (faces := enrolled_names(spark, catalogue)) is not None:
        others = others.union(faces.where(F.col("enrolled") == key).select("person"))
    return sorted({key, *(row.person for row in others.collect())})


def _spelled_like(key: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in filter(len, batches):
        is_same = [person_key(name) == key for name in batch["name"].to_pylist()]
        yield {"person": batch["person"].filter(is_same)}


def _erase_from(spark: SparkSession, catalogue: Catalogue, table: str, keys: list[int]) -> int:
    """The keys stay out of the merge's conditions, and so out of the log."""
    shows = F.arrays_overlap("persons", F.lit(keys).cast("array<bigint>"))
    rows = computed(
        without(tables.read(spark, catalogue, table).where(shows), "persons", lambda _: keys)
    )
    if not (count := rows.count()):
        return 0
    same = ["video_id", "file", "run"]
    if table == "videos":
        same, rows = ["video_id"], _rehashed(rows, catalogue)
    tables.merge(rows, catalogue, table, f"{tables.on(same)} WHEN MATCHED THEN UPDATE SET *")
    return count


def _rehashed(videos: DataFrame, catalogue: Catalogue) -> DataFrame:
    """So that the same input again, table or video file, still changes nothing."""
    videos = videos.withColumn("new_hash", F.xxhash64(*PACKED))
    if catalogue.files("video_files"):
        hashes = videos.select("video_id", "content_hash", "new_hash")
        files = tables.read(videos.sparkSession, catalogue, "video_files").join(
            hashes, ["video_id", "content_hash"], how="inner"
        )
        tables.write(files.withColumn("content_hash", F.col("new_hash")), catalogue, "video_files")
    return videos.withColumn("content_hash", F.col("new_hash")).drop("new_hash")
