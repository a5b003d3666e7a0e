"""The catalogue's tables as DataFrames."""

import re
import uuid

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import columns, ddl

# The log keeps statistics after a vacuum, so none are taken of names or of their keys.
_STATISTICS = {"evidence": "nats", "verdicts": "video_a"} | dict.fromkeys(
    ("runs", "inbox", "queries", "results"), "run"
)


def read(spark: SparkSession, catalogue: Catalogue, table: str) -> DataFrame:
    # Spark takes each path as a pattern.
    files = [re.sub(r"[\\*?[\]{}]", r"\\\g<0>", file.for_spark) for file in catalogue.files(table)]
    if not files:
        return empty(spark, table)
    reader = spark.read.schema(ddl(table))
    return reader.option("basePath", (catalogue.location / table).for_spark).parquet(*files)


def empty(spark: SparkSession, table: str) -> DataFrame:
    return conformed(
        spark.range(0).select([F.lit(None).alias(name) for name in columns(table)]), table
    )


def conformed(rows: DataFrame, table: str) -> DataFrame:
    return rows.select([F.col(name).cast(kind) for name, kind in columns(table).items()])


def write(rows: DataFrame, catalogue: Catalogue, table: str, mode: str = "append") -> None:
    writer = conformed(rows, table).write.format("delta").mode(mode)
    writer = writer.option("delta.dataSkippingStatsColumns", _STATISTICS.get(table, "batch"))
    writer = writer.option("delta.enableDeletionVectors", "false")
    writer = writer.option("parquet.enable.dictionary", "false")
    writer = writer.partitionBy("bucket") if table == "quartets" else writer
    writer.save((catalogue.location / table).for_spark)


def sql_name(catalogue: Catalogue, table: str) -> str:
    return f"delta.`{(catalogue.location / table).for_spark.replace('`', '``')}`"


def delete(rows: DataFrame, catalogue: Catalogue, table: str) -> None:
    """Delete what agrees with one of the rows. Unlike a predicate, they are not logged."""
    if catalogue.files(table):
        agree = " AND ".join(f"old.{name} = new.{name}" for name in rows.columns)
        merge(rows.distinct(), catalogue, table, f"ON {agree} WHEN MATCHED THEN DELETE")


def merge(rows: DataFrame, catalogue: Catalogue, table: str, clauses: str) -> None:
    """`MERGE INTO` the table, as `old`, from the rows, as `new`."""
    view, spark = f"facesig_{uuid.uuid4().hex}", rows.sparkSession
    rows.createTempView(view)
    try:
        spark.sql(f"MERGE INTO {sql_name(catalogue, table)} AS old USING {view} AS new {clauses}")
    finally:
        spark.catalog.dropTempView(view)
