"""Assignments, from keys to the labels and names that users know."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue

ROW = ["query_id", "rank"]


def with_names(matches: DataFrame, queries: DataFrame, catalogue: Catalogue) -> DataFrame:
    """`assignment` becomes a JSON object. Without the queries' names it is dropped."""
    if "names" not in queries.columns:
        return matches.withColumn("assignment", F.lit(None))
    if matches.where("assignment IS NOT NULL").isEmpty():
        return matches
    # As JSON, since Spark takes a second over its first `str_to_map`.
    keys = F.from_json("assignment", "map<string, bigint>").cast("map<bigint, bigint>")
    pairs = matches.select(*ROW, F.explode(keys).alias("persons", "person"))
    labels = queries.select(
        F.col("video_id").alias("query_id"), F.inline(F.arrays_zip("persons", "names"))
    )
    held = tables.read(matches.sparkSession, catalogue, "persons").select("person", "name")
    entries = F.array_sort(F.collect_list(F.struct("names", "name")))
    named = (
        pairs.join(labels, ["query_id", "persons"], how="inner")
        .join(held, "person", how="inner")
        .groupBy(ROW)
        .agg(F.to_json(F.map_from_entries(entries)).alias("assignment"))
    )
    return matches.drop("assignment").join(named, ROW, how="left")
