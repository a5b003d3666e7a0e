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
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.tables import Edit
from facesig_spark.catalogue.tombstones import BLOT, Tombstones, digest
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import map_batches
from facesig_spark.pipelines.forgotten import without
from facesig_spark.pipelines.rights.blotting import blot_out_of_texts
from facesig_spark.pipelines.upkeep.scratch import drop_scratch_files
from facesig_spark.pipelines.upkeep.vacuum import vacuum
from facesig_spark.pipelines.video import gallery
from facesig_spark.pipelines.video.names import Bearers, bearers
from facesig_spark.signature.packed import PACKED
from facesig_spark.signature.persons import person_key
from facesig_spark.tasks.columns import Columns


@dataclass(frozen=True)
class Forgotten:
    videos: int  # in which the person appeared
    queries: int


def forget(spark: SparkSession, catalogue: str | Path, name: str) -> Forgotten:
    """The name can't be ingested again. If this is cut short, run it again."""
    done = erase(spark, catalogue, name)
    drop_scratch_files(spark)
    return done


def erase(spark: SparkSession, catalogue: str | Path, name: str) -> Forgotten:
    """Enough for a session that ends now, and takes its scratch files with it."""
    if not name.strip():
        raise InputError("the name to forget is blank")
    target = Catalogue(catalogue)
    with target.writing():
        done = _erase(spark, target, name)
        vacuum(target, keep_hours=0)
    return done


def _erase(spark: SparkSession, catalogue: Catalogue, name: str) -> Forgotten:
    """The table `persons` comes last: a second run finds the keys by it."""
    _bury(catalogue, name)
    gallery.erase_abandoned(spark, catalogue)
    faces = bearers(spark, catalogue, person_key(name))
    keys = _keys_of(spark, catalogue, name, faces)
    blot_out_of_texts(spark, catalogue)
    videos, quartets, looks, persons = _own_rows(spark, catalogue, keys, faces)
    queries = _showing(tables.located(spark, catalogue, "queries"), _as_array(keys))
    # So that the same input again, table or video file, still changes nothing.
    rehashed = _without_erased(videos).withColumn("new_hash", F.xxhash64(*PACKED))
    edits = [
        Edit("video_files", added=_with_new_hash(_files_of(rehashed, catalogue))),
        Edit("videos", dropped=videos, added=_with_new_hash(rehashed)),
        Edit("queries", dropped=queries, added=_without_erased(queries)),
        *_blotted_reasons(spark, catalogue, name),
        Edit("quartets", dropped=quartets),
        gallery.erasure(looks),
        Edit("persons", dropped=persons),
    ]
    edits = [edit for edit in edits if catalogue.files(edit.table)]
    dropped = dict(
        zip((edit.table for edit in edits), tables.apply(catalogue, *edits), strict=True)
    )
    return Forgotten(dropped.get("videos", 0), dropped.get("queries", 0))


def _own_rows(
    spark: SparkSession, catalogue: Catalogue, keys: list[int], faces: Bearers | None
) -> tuple[DataFrame, DataFrame, DataFrame, DataFrame]:
    """Of videos, quartets, looks and persons. What is another enrolled human's is spared."""
    videos, spared = tables.located(spark, catalogue, "videos"), _as_array([])
    quartets, looks, persons = (
        tables.located(spark, catalogue, table).where(F.col("person").isin(keys))
        for table in ("quartets", "looks", "persons")
    )
    if faces and not (others := faces.others_appearances).isEmpty():
        by_video = others.groupBy("video_id").agg(F.collect_list("person").alias("spared"))
        videos, spared = videos.join(by_video, "video_id", how="left"), F.coalesce("spared", spared)
        quartets = quartets.join(others, ["video_id", "person"], how="left_anti")
        looks = looks.join(faces.others_looks, "number", how="left_anti")
        persons = persons.join(others, "person", how="left_anti")
    return _showing(videos, F.array_except(_as_array(keys), spared)), quartets, looks, persons


def _as_array(keys: list[int]) -> Column:
    return F.lit(keys).cast("array<bigint>")


def _bury(catalogue: Catalogue, name: str) -> None:
    known = Tombstones.of(catalogue)
    if not known.among([name]):
        salt = known.salt or secrets.token_bytes(32)
        row = {"salt": salt, "digest": digest(salt, name), "batch": time.time_ns() // 1000}
        catalogue.append("tombstones", [row])


def _keys_of(
    spark: SparkSession, catalogue: Catalogue, name: str, faces: Bearers | None
) -> list[int]:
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
    others = others.union(faces.persons) if faces else others
    return sorted({key, *(row.person for row in others.collect())})


def _spelled_like(key: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in filter(len, batches):
        is_same = [person_key(name) == key for name in batch["name"].to_pylist()]
        yield {"person": batch["person"].filter(is_same)}


def _labels_of(name: str, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in filter(len, batches):
        keys = pa.array([person_key(name, scope) for scope in batch["video_id"].to_pylist()])
        yield {"person": keys.filter(pc.is_in(keys, batch["persons"].flatten()))}


def _blotted_reasons(spark: SparkSession, catalogue: Catalogue, name: str) -> Iterator[Edit]:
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
            pairs = spark.createDataFrame(list(changes.items()), f"{column} STRING, new STRING")
            rows = tables.located(spark, catalogue, table).join(pairs, column, how="inner")
            yield Edit(table, dropped=rows, added=rows.withColumn(column, F.col("new")))


def _showing(signatures: DataFrame, erased: Column) -> DataFrame:
    """Those that show one of the `erased` keys, with a flag for each lane."""
    is_erased = F.transform("persons", lambda person: F.array_contains(erased, person))
    return signatures.where(F.arrays_overlap("persons", erased)).withColumn("is_erased", is_erased)


def _without_erased(signatures: DataFrame) -> DataFrame:
    return without(signatures, "is_erased", lambda _: [True])


def _files_of(videos: DataFrame, catalogue: Catalogue) -> DataFrame:
    hashes = videos.select("video_id", "content_hash", "new_hash")
    files = tables.read(videos.sparkSession, catalogue, "video_files")
    return files.join(hashes, ["video_id", "content_hash"], how="inner")


def _with_new_hash(rows: DataFrame) -> DataFrame:
    return rows.withColumn("content_hash", F.col("new_hash"))
