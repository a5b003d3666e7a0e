"""The files behind the listed rows."""

from collections.abc import Sequence

from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.video import known_files
from facesig_spark.reporting.content import Kind, Pair
from facesig_spark.reporting.playback import VideoFile, VideoFiles, files_for
from facesig_spark.sources import Split
from facesig_spark.sources.listing import place_of
from facesig_spark.sources.video_files import VIDEO


def held(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """Each of the catalogue's videos, with its `extent`, its `footage` and its file."""
    files = known_files.current(spark, catalogue).drop("content_hash", "batch")
    videos = tables.read(spark, catalogue, "videos").join(files, "video_id", how="left")
    about = videos.selectExpr(
        *("video_id", "path", "bytes", "digest", "length_ms"),
        "array(if(length_ms IS NULL, start_ms, 0) / 1000, nvl(length_ms, end_ms) / 1000) AS extent",
        "coalesce(left(digest, 16), hex(content_hash)) AS footage",
    )
    return computed(about, now=False)


def behind(
    kind: Kind,
    pairs: Sequence[Pair],
    videos: DataFrame,
    inputs: Sequence[Split],
    at_hand: dict[str, str],
) -> VideoFiles:
    """`videos` are those of `held`, and `at_hand` the files of --videos."""
    ids = {(pair.get(side),) for pair in pairs for side in ("query_id", "video_id")}
    listed = videos.sparkSession.createDataFrame(list(ids), "video_id STRING")
    known = videos.where("path IS NOT NULL").join(listed, "video_id", how="left_semi")
    recorded = {
        row.video_id: VideoFile(row.path, row.bytes, row.digest, row.length_ms)
        for row in known.collect()
    }
    filmed = {
        file.video_id: place_of(file.filesystem, file.paths[0])
        for file in inputs
        if file.reader == VIDEO
    }
    return files_for(kind, pairs, filmed, at_hand, recorded)


def misnamed(pairs: Sequence[Pair], found: VideoFiles, at_hand: dict[str, str]) -> list[str]:
    """What the page must say if --videos was of no use."""
    ids = [pair["video_id"] for pair in pairs if "video_id" in pair]
    if not (at_hand and ids) or any(file.is_at_hand() for file in found.videos.values()):
        return []
    return [
        f"No file of --videos is a listed video, such as {ids[0]}. An id is a file's path "
        "below the folder, so name the folder that was given to ingest."
    ]
