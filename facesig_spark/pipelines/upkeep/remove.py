"""Take videos out of a catalogue."""

from collections.abc import Sequence
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import columns
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import computed


def remove(
    spark: SparkSession, catalogue: str | Path, videos: DataFrame | Sequence[str] | str
) -> int:
    """All or nothing: an id that the catalogue lacks is an error. Returns how many were removed."""
    target = Catalogue(catalogue)
    if not isinstance(videos, DataFrame):
        ids = [videos] if isinstance(videos, str) else videos
        videos = spark.createDataFrame([(video_id,) for video_id in ids], "video_id STRING")
    videos = videos.select("video_id").distinct()
    with target.writing():
        if unknown := videos.join(
            tables.read(spark, target, "videos"), "video_id", how="left_anti"
        ).head():
            raise InputError(
                f"{target.location.shown} has no video {unknown.video_id!r}. Nothing was removed"
            )
        count = videos.count()
        take_out(videos, target)
    return count


def take_out(ids: DataFrame, catalogue: Catalogue) -> None:
    """`videos` comes first, as its commit decides. Nightly's tables keep their history."""
    tables.delete(ids.select("video_id"), catalogue, "videos")
    catalogue.refresh()
    delete_leftovers(ids.sparkSession, catalogue)


def delete_leftovers(spark: SparkSession, catalogue: Catalogue) -> None:
    """The rows, in any table, of videos that the catalogue lacks."""
    videos = tables.read(spark, catalogue, "videos").select("video_id")

    def lacking(table: str, column: str) -> DataFrame:
        rows = tables.read(spark, catalogue, table).where(F.col(column).isNotNull())
        return rows.join(videos.selectExpr(f"video_id AS {column}"), column, how="left_anti")

    def delete(table: str, rows: DataFrame) -> None:
        if catalogue.files(table) and not (rows := computed(rows.distinct())).isEmpty():
            tables.delete(rows, catalogue, table)
            catalogue.refresh()

    # A video that loses a holder of its footage loses all its evidence, and so is searched again.
    for table in ("evidence", "motion_evidence"):
        delete(table, lacking(table, "video_a").select("video_b"))
    for table in tables.held(catalogue):
        if table != "videos" and "run" not in columns(table):
            for column in sorted({"video_id", "video_a", "video_b"} & set(columns(table))):
                delete(table, lacking(table, column).select(column))
