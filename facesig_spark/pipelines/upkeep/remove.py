"""Take videos out of a catalogue."""

from collections.abc import Sequence
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError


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
    for table in ("videos", "quartets"):
        tables.delete(ids.select("video_id"), catalogue, table)
    catalogue.refresh()
