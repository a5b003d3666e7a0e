"""Rows that name no video can be marked too, and so need a key and their recorded verdicts."""

from contextlib import suppress
from hashlib import sha256

from pyspark.sql import SparkSession

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.rights import stored
from facesig_spark.reporting.content import Pair
from facesig_spark.reporting.playback import VideoFiles
from facesig_spark.sources.rights.footage import key_of_digest, key_of_file
from facesig_spark.sources.video_files import file_at

MAX_FILES_READ = 1000  # on the driver, and 4 MB of each


def add_verdicts(
    spark: SparkSession, catalogue: Catalogue, pairs: list[Pair], files: VideoFiles
) -> None:
    unmatched = [pair for pair in pairs if "video_id" not in pair]
    set_aside = (pair for pair in unmatched if pair["outcome"] == "set aside")
    for number, pair in enumerate(set_aside):
        said = f"{pair['query_key']}\n{pair['reason']}"
        pair["query_footage"] = key_of_digest(sha256(said.encode()).hexdigest())
        if (file := files.queries.get(pair["query_key"])) and number < MAX_FILES_READ:
            with suppress(OSError, ValueError):
                pair["query_footage"] = key_of_file(*file_at(file.place))
    if not (unmatched and catalogue.files("query_verdicts")):
        return
    keys = list({(pair.get("query_footage"),) for pair in unmatched})
    listed = spark.createDataFrame(keys, "query_footage STRING")
    verdicts = stored.verdicts(spark, catalogue).where("video_id IS NULL")
    found = verdicts.join(listed, "query_footage", how="left_semi").collect()
    by_key = {row.query_footage: row for row in found}
    for pair in unmatched:
        if row := by_key.get(pair.get("query_footage")):
            pair.update({"verdict": row.verdict, "reviewer": row.reviewer, "note": row.note})
