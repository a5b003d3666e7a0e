"""Pairs that a user has said are, or are not, duplicates."""

import time
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.catalogue.tombstones import Tombstones
from facesig_spark.errors import InputError
from facesig_spark.pipelines.rights.metadata import on_driver
from facesig_spark.sources.rights.verdict_lists import COPY, NOT_A_COPY, Verdict, read_verdicts

PAIR = ["video_a", "video_b"]


def record(spark: SparkSession, catalogue: Catalogue, given: DataFrame | str | Path) -> None:
    listed = read_verdicts(on_driver(given), only_of_dedup=True)
    record_pairs(spark, catalogue, listed, batches_of(spark, catalogue, listed))


def batches_of(spark: SparkSession, catalogue: Catalogue, listed: list[Verdict]) -> dict[str, int]:
    """Of those of their ids that are the catalogue's videos."""
    ids = {(own,) for one in listed for own in (one.query_id, one.video_id)}
    named = spark.createDataFrame(list(ids), "video_id STRING")
    videos = tables.read(spark, catalogue, "videos").join(named, "video_id", how="left_semi")
    return dict(map(tuple, videos.select("video_id", "batch").collect()))


def record_pairs(
    spark: SparkSession, catalogue: Catalogue, listed: list[Verdict], batches: dict[str, int]
) -> None:
    """Where a list says both of one pair, they are not duplicates."""
    blotted, now, rows = Tombstones.of(catalogue).blotted, time.time_ns() // 1000, {}
    for one in sorted(listed, key=lambda one: one.verdict == NOT_A_COPY):
        pair = tuple(sorted([one.query_id, one.video_id or ""]))
        # A mistyped id would leave the pair in, unnoticed.
        if unknown := [own for own in pair if own not in batches]:
            raise InputError(f"{one.place}: the catalogue has no video {unknown[0]!r}")
        texts = (text and blotted(text) for text in (one.reviewer, one.note))
        rows[pair] = *pair, {COPY: True, NOT_A_COPY: False}.get(one.verdict), *texts, now
    new = spark.createDataFrame(list(rows.values()), ddl("verdicts"))
    old = tables.read(spark, catalogue, "verdicts").join(new.select(PAIR), PAIR, how="left_anti")
    rows_left = old.unionByName(new.where("duplicates IS NOT NULL"))
    tables.write(rows_left, catalogue, "verdicts", mode="overwrite")


def ruled_out(catalogue: Catalogue) -> int:
    blocks = catalogue.blocks("verdicts", "duplicates")
    return sum(block["duplicates"].to_pylist().count(False) for block in blocks)


def without(segments: DataFrame, barred: DataFrame) -> DataFrame:
    either_way = barred.union(barred.select("video_b", "video_a"))
    return segments.join(either_way, PAIR, how="left_anti")
