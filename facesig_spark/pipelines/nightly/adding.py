"""--ingest-new: what is no copy joins the catalogue, once however often it came tonight."""

from dataclasses import replace

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.ingest import add_inputs
from facesig_spark.pipelines.load import measured
from facesig_spark.pipelines.nightly.reading import Tonight, own_id
from facesig_spark.pipelines.upkeep.remove import take_out
from facesig_spark.signature.order import longest_first
from facesig_spark.sources import ReadOptions


def add_originals(
    spark: SparkSession,
    catalogue: Catalogue,
    tonight: Tonight,
    matches: DataFrame,
    taken: DataFrame,
    options: ReadOptions,
) -> DataFrame:
    """Returns each added query's `query_id` and `video_id`. An id in `taken` is left alone."""
    copies = matches.where("accepted").selectExpr("query_id AS video_id")
    originals = computed(
        tonight.queries.signatures.join(copies, "video_id", how="left_anti")
        .withColumns({"query_id": F.col("video_id"), "video_id": own_id("video_id")})
        .join(taken.select("video_id"), "video_id", how="left_anti")
        .withColumn(
            "namesake", F.row_number().over(Window.partitionBy("video_id").orderBy("query_id"))
        )
        .where("namesake = 1")
    )
    # Faces that the catalogue lacks were all strangers to `match`, so video is read again.
    files = spark.createDataFrame([(qualified,) for qualified in tonight.videos], "query_id STRING")
    filmed = sorted(row[0] for row in files.join(originals, "query_id", how="left_semi").collect())
    tabled = measured(originals.join(files, "query_id", how="left_anti"))
    add_inputs(
        spark,
        catalogue,
        tabled,
        [tonight.videos[qualified] for qualified in filmed],
        False,
        options,
    )
    return originals.select("query_id", "video_id")


def as_stored(
    spark: SparkSession, catalogue: Catalogue, tonight: Tonight, added: DataFrame
) -> Tonight:
    """Tonight's queries, with the catalogue's own signature for those that it now holds."""
    stored = tables.read(spark, catalogue, "videos").join(added, "video_id", how="inner")
    stored = stored.withColumn("video_id", F.col("query_id")).drop(
        "query_id", "batch", "content_hash"
    )
    others = tonight.queries.signatures.join(
        added.selectExpr("query_id AS video_id"), "video_id", how="left_anti"
    )
    both = others.select(stored.columns).unionByName(stored)
    return replace(tonight, queries=replace(tonight.queries, signatures=computed(both)))


def drop_second_copies(
    spark: SparkSession, catalogue: Catalogue, found: DataFrame, added: DataFrame
) -> tuple[DataFrame, int]:
    """Of added videos that match each other, the longest stays.

    Returns the rows of `found` that still hold, and how many videos were taken out again.
    """
    place = F.struct(*longest_first(F.col("end_ms") - F.col("start_ms"), "video_id"))
    places = tables.read(spark, catalogue, "videos").select("video_id", place.alias("place"))
    own = added.join(places, "video_id", how="inner").selectExpr(
        "query_id", "video_id AS own", "place AS own_place"
    )
    rows = found.join(own, "query_id", how="left").join(places, "video_id", how="inner")
    rows = rows.where("own IS NULL OR place < own_place")
    links = rows.where("own IS NOT NULL").select("own", "video_id")
    # A copy goes only for a video that stays itself.
    surplus = links.join(links.selectExpr("own AS video_id"), "video_id", how="left_anti")
    surplus = computed(surplus.selectExpr("own AS video_id").distinct())
    rows = computed(rows.join(surplus, "video_id", how="left_anti").select(found.columns))
    if count := surplus.count():
        take_out(surplus, catalogue)
    return rows, count
