"""Pairs that a user has said are not duplicates."""

from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError
from facesig_spark.sources.pair_lists import read_pairs

PAIR = ["video_a", "video_b"]


def record(spark: SparkSession, catalogue: Catalogue, listed: DataFrame | str | Path) -> None:
    origin = "not_duplicates" if isinstance(listed, DataFrame) else listed
    if not isinstance(listed, DataFrame):
        listed = spark.createDataFrame(read_pairs(listed))
    if not {*PAIR} <= {name.lower() for name in listed.columns}:
        raise InputError(f"{origin} needs the columns video_a and video_b")
    ids = listed.select(F.explode(F.array(PAIR).cast("array<string>")).alias("video_id"))
    # A mistyped id would leave the pair in, unnoticed.
    if unknown := ids.join(
        tables.read(spark, catalogue, "videos"), "video_id", how="left_anti"
    ).head():
        raise InputError(f"{origin}: the catalogue has no video {unknown.video_id!r}")

    a, b = (F.col(name).cast("string") for name in PAIR)
    stays = F.col("duplicates") if "duplicates" in listed.columns else F.lit(False)
    new = listed.groupBy(F.least(a, b).alias("video_a"), F.greatest(a, b).alias("video_b")).agg(
        F.min(stays).alias("duplicates")
    )
    old = tables.read(spark, catalogue, "verdicts").join(new.select(PAIR), PAIR, how="left_anti")
    tables.write(old.unionByName(new), catalogue, "verdicts", mode="overwrite")


def ruled_out(catalogue: Catalogue) -> int:
    blocks = catalogue.blocks("verdicts", "duplicates")
    return sum(block["duplicates"].to_pylist().count(False) for block in blocks)


def without(segments: DataFrame, barred: DataFrame) -> DataFrame:
    either_way = barred.union(barred.select("video_b", "video_a"))
    return segments.join(either_way, PAIR, how="left_anti")
