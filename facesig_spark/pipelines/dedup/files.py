"""What the files behind the videos add to their signatures: true lengths, and identical bytes."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.pipelines.dedup.relations import MOSTLY
from facesig_spark.pipelines.dedup.self_join import HOLDERS
from facesig_spark.pipelines.dedup.verdicts import PAIR, without
from facesig_spark.pipelines.video import known_files
from facesig_spark.sources.failures import blaming, retried
from facesig_spark.sources.video_files import checksum, file_at
from facesig_spark.tasks.columns import Columns, as_columns

SAME_END_SECONDS = 1.0  # between two files' starts, and their ends, if they are cut alike
SAME_FACES_SECONDS = 5.0  # a match may stop this far short of the first or last appearance


def holdings(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """Each video with its file. `start_ms` and `end_ms` are the file's, where that is known.

    `first_ms` and `last_ms` bound its appearances.
    """
    videos = tables.read(spark, catalogue, "videos").selectExpr(
        "video_id", "start_ms AS first_ms", "end_ms AS last_ms"
    )
    files = known_files.current(spark, catalogue).drop("content_hash", "batch", "gone")
    is_measured = F.col("length_ms").isNotNull()
    return computed(
        videos.join(files, "video_id", how="left").withColumns(
            {
                "is_measured": is_measured,
                "start_ms": F.when(is_measured, 0).otherwise(F.col("first_ms")),
                "end_ms": F.coalesce("length_ms", "last_ms"),
            }
        ),
        now=False,
    )


def record_checksums(spark: SparkSession, catalogue: Catalogue) -> None:
    """Of the files whose samples agree, once: no file is deleted on the word of samples."""
    if not catalogue.files("video_files"):
        return
    alike = known_files.current(spark, catalogue).withColumn(
        "n", F.count("*").over(Window.partitionBy("digest"))
    )
    unread = alike.where("n > 1 AND path IS NOT NULL AND checksum IS NULL").drop("n")
    there = known_files.with_presence(unread).where("is_there").drop("is_there")
    read = computed(map_batches(there, _with_checksums, there.schema.toDDL()))
    if not read.isEmpty():
        known_files.record(read, catalogue)


def _with_checksums(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for rows in map(pa.table, batches):
        found = list(map(_checksum, rows["path"].to_pylist()))
        yield {**as_columns(rows), "checksum": pa.array(found, pa.string())}


def _checksum(path: str) -> str:
    with blaming(path):
        return retried(partial(checksum, *file_at(path)))


def with_identical(segments: DataFrame, holdings: DataFrame) -> DataFrame:
    """Identical files share one segment, from end to end, whatever they show."""
    # A file that is gone goes by its samples. No other is ever spare in its favour.
    content = F.coalesce("checksum", F.min("checksum").over(Window.partitionBy("digest")), "digest")
    in_order = Window.partitionBy("content").orderBy(F.col("checksum").isNull(), "video_id")
    files = (
        holdings.where("digest IS NOT NULL")
        .withColumn("content", content)
        .withColumn("place", F.row_number().over(in_order))
    )
    a, b = (
        files.selectExpr(
            "content",
            f"video_id AS video_{side}",
            f"place AS place_{side}",
            f"start_ms / 1000 AS {side}_start",
            f"greatest(end_ms, start_ms + 1) / 1000 AS {side}_end",
        )
        for side in "ab"
    )
    identical = (
        a.where(F.col("place_a") <= HOLDERS)
        .join(b, "content", how="inner")
        .where("place_a < place_b")
        .withColumns({"speed": F.lit(1.0), "evalue": F.lit(0.0)})
    )
    others = without(segments, identical.select(PAIR))
    return others.unionByName(identical, allowMissingColumns=True).select(segments.columns)


def to_the_ends(segments: DataFrame, holdings: DataFrame) -> DataFrame:
    """Two files that are cut alike, and agree on every face, share their titles and credits too.

    That is a guess, for where motion has not told how far they agree.
    """
    rows, has_every_face = segments, F.lit(True)
    for side in "ab":
        own = holdings.selectExpr(
            f"video_id AS video_{side}",
            *(f"{name}_ms / 1000 AS {name}_{side}" for name in ("first", "last", "length")),
        )
        rows = rows.join(own, f"video_{side}", how="inner")
        missed = F.expr(f"greatest({side}_start - first_{side}, last_{side} - {side}_end)")
        has_every_face &= missed <= SAME_FACES_SECONDS
    before, after = "a_start - speed * b_start", "length_a - a_end - speed * (length_b - b_end)"
    is_cut_alike = F.expr(f"greatest(abs({before}), abs({after}))") <= SAME_END_SECONDS
    is_mostly_seen = F.col("a_end") - F.col("a_start") >= MOSTLY * F.col("length_a")
    is_unseen = F.coalesce(F.col("motion_evalue") >= 1, F.lit(True))
    is_whole = has_every_face & is_cut_alike & is_mostly_seen & is_unseen
    ends = {"a_start": F.lit(0.0), "b_start": F.lit(0.0)}
    ends |= {"a_end": F.col("length_a"), "b_end": F.col("length_b")}
    widened = {name: F.when(is_whole, end).otherwise(F.col(name)) for name, end in ends.items()}
    return rows.withColumns(widened).select(segments.columns)
