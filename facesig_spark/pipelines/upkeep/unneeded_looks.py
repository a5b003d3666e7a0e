"""Erase the embeddings that only removed or replaced videos needed, or that a killed run left."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.tables import Edit
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.video import gallery
from facesig_spark.pipelines.video.strangers import as_labels

QUERY = ["file", "run", "video_id"]


def erase_unneeded(spark: SparkSession, catalogue: Catalogue) -> None:
    """Every face of a video that stays keeps its look, and so its person. Portraits stay."""
    if not catalogue.files("looks"):
        return
    looks = tables.read(spark, catalogue, "looks").where(
        "number IS NOT NULL AND person IS NOT NULL"
    )
    needed = _needed(spark, catalogue, looks)
    unneeded = computed(looks.join(needed, "number", how="left_anti").select("number", "person"))
    if unneeded.isEmpty():
        return
    known = looks.join(needed, "number", how="left_semi").select("person")
    strangers = unneeded.select("person").distinct().join(known, "person", how="left_anti")
    erased = gallery.erasure(tables.matching(unneeded.select("number"), catalogue, "looks"))
    tables.apply(catalogue, _estranged(strangers, catalogue), erased)


def _needed(spark: SparkSession, catalogue: Catalogue, looks: DataFrame) -> DataFrame:
    # A video with no record may need any look that its persons had at the time.
    casts = gallery.unrecorded_casts(spark, catalogue)
    last_shown = casts.groupBy("person").agg(F.max("batch").alias("last"))
    presumed = looks.join(last_shown, "person", how="inner").where("batch <= last")
    return gallery.recorded_uses(spark, catalogue).select("number").union(presumed.select("number"))


def _estranged(persons: DataFrame, catalogue: Catalogue) -> Edit:
    """In a later reference they will be new persons, so stored queries get labels for them."""
    queries = tables.read(persons.sparkSession, catalogue, "queries")
    shown = (
        queries.select(*QUERY, F.explode("persons").alias("person"))
        .join(persons, "person", how="left_semi")
        .groupBy(QUERY)
        .agg(F.collect_list("person").alias("unknown"))
    )
    rows = computed(as_labels(queries.join(shown, QUERY, how="inner"), F.col("unknown")))
    return Edit("queries", tables.matching(rows.select(QUERY), catalogue, "queries"), rows)
