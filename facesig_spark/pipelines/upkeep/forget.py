"""Erase a person from a catalogue, its old files included."""

import json
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.catalogue.tombstones import BLOT, Tombstones, digest
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.pipelines.forgotten import without
from facesig_spark.pipelines.rights.blotting import blot_out_of_texts
from facesig_spark.pipelines.upkeep.scratch import drop_scratch_files
from facesig_spark.pipelines.upkeep.vacuum import vacuum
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
        done = _erase(spark, target, name)
        vacuum(target, keep_hours=0)
    drop_scratch_files(spark)
    return done


def _erase(spark: SparkSession, catalogue: Catalogue, name: str) -> Forgotten:
    """The table `persons` comes last: a second run finds the keys by it."""
    _bury(spark, catalogue, name)
    gallery.erase_abandoned(spark, catalogue)
    keys = _keys_of(spark, catalogue, name)
    persons = spark.createDataFrame([(key,) for key in keys], "person BIGINT")
    done = Forgotten(
        _erase_from(spark, catalogue, "videos", keys),
        _erase_from(spark, catalogue, "queries", keys),
    )
    _blot_out_of_reasons(spark, catalogue, name)
    blot_out_of_texts(spark, catalogue)
    tables.delete(persons, catalogue, "quartets")
    gallery.erase(persons, catalogue, "old.person = new.person")
    tables.delete(persons, catalogue, "persons")
    return done


def _bury(spark: SparkSession, catalogue: Catalogue, name: str) -> None:
    known = Tombstones.of(catalogue)
    if not known.among([name]):
        salt = known.salt or secrets.token_bytes(32)
        row = salt, digest(salt, name), time.time_ns() // 1000
        tables.write(spark.createDataFrame([row], ddl("tombstones")), catalogue, "tombstones")


def _keys_of(spark: SparkSession, catalogue: Catalogue, name: str) -> list[int]:
    """The name's own, those that it has within single videos or queries, and its faces'."""
    key = person_key(name)
    local = tables.read(spark, catalogue, "persons").where("scope IS NOT NULL")
    others = map_batches(local, partial(_spelled_like, key), "person BIGINT")
    # A stored query's labels are in no table of names.
    queries = tables.read(spark, catalogue, "queries").where("get(persons, 0) < 0")
    labels = map_batches(
        queries.select("video_id", "persons"), partial(_labels_of, name), "person BIGINT"
    )
    others = others.union(labels)
    if (faces := enrolled_names(spark, catalogue)) is not None:
        others = others.union(faces.where(F.col("enrolled") == key).select("person"))
    return sorted({key, *(row.person for row in others.collect())})


def _spelled_like(key: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in filter(len, batches):
        is_same = [person_key(name) == key for name in batch["name"].to_pylist()]
        yield {"person": batch["person"].filter(is_same)}


def _labels_of(name: str, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in filter(len, batches):
        keys = pa.array([person_key(name, scope) for scope in batch["video_id"].to_pylist()])
        yield {"person": keys.filter(pc.is_in(keys, batch["persons"].flatten()))}


def _blot_out_of_reasons(spark: SparkSession, catalogue: Catalogue, name: str) -> None:
    """Why a night set a file aside may quote its cells."""
    spelling = re.compile(rf"(?<!\w){re.escape(name.strip())}(?!\w)", re.IGNORECASE)

    def in_reason(reason: str) -> str:
        return spelling.sub(BLOT, reason)

    def in_summary(summary: str) -> str:
        night = json.loads(summary)
        for kind in night.keys() & {"set_aside", "still_set_aside"}:
            night[kind] = {file: in_reason(reason) for file, reason in night[kind].items()}
        return json.dumps(night)

    for table, column, blotted in (("inbox", "reason", in_reason), ("runs", "summary", in_summary)):
        texts = (
            text
            for block in catalogue.blocks(table, column)
            for text in block[column].drop_null().to_pylist()
        )
        if changes := {text: new for text in texts if (new := blotted(text)) != text}:
            rows = spark.createDataFrame(list(changes.items()), "was STRING, becomes STRING")
            update = f"WHEN MATCHED THEN UPDATE SET {column} = new.becomes"
            tables.merge(rows, catalogue, table, f"ON old.{column} = new.was {update}")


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
