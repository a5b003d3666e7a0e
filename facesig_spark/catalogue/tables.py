"""The catalogue's tables as DataFrames."""

import re
import uuid
from functools import partial

from deltalake import DeltaTable, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.location import Location
from facesig_spark.catalogue.schemas import columns, ddl, struct
from facesig_spark.catalogue.writer import WRITTEN, write_files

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
    """Rows of `quartets` come ordered by `bucket`. An array of numbers may come as its bytes."""
    location, schema = catalogue.location / table, struct(ddl(table))
    partition_by = ["bucket"] if table == "quartets" else []
    stored = to_arrow_schema(StructType([one for one in schema if one.name not in partition_by]))
    written = rows.select(schema.names).mapInArrow(partial(write_files, location, stored), WRITTEN)
    files = [
        AddAction(path, size, dict.fromkeys(partition_by, bucket), modified, True, stats)
        for path, size, bucket, modified, stats in written.collect()
    ]
    delta_schema = Schema.from_json(schema.json())
    if catalogue.has(table):
        delta = _with_every_column(catalogue, table)
        delta.create_write_transaction(list(files), mode, delta_schema, partition_by)
        return
    create_table_with_add_actions(
        location.for_delta_rs,
        delta_schema,
        files,
        partition_by=partition_by,
        configuration={
            "delta.dataSkippingStatsColumns": _STATISTICS.get(table, "batch"),
            "delta.enableDeletionVectors": "false",
        },
        storage_options=_storage_options(location),
    )


def _storage_options(location: Location) -> dict[str, str]:
    # The lock keeps other writers out, and network disks may lack the hard links that would.
    return {} if location.scheme else {"allow_unsafe_rename": "true"}


def _with_every_column(catalogue: Catalogue, table: str) -> DeltaTable:
    """The table, with the columns that its format lacked. They are null in the older rows."""
    location = catalogue.location / table
    delta = DeltaTable(location.for_delta_rs, storage_options=_storage_options(location))
    held = {field.name for field in delta.schema().fields}
    wanted = Schema.from_json(struct(ddl(table)).json()).fields
    if missing := [field for field in wanted if field.name not in held]:
        delta.alter.add_columns(missing)
    return delta


def sql_name(catalogue: Catalogue, table: str) -> str:
    return f"delta.`{(catalogue.location / table).for_spark.replace('`', '``')}`"


def delete(rows: DataFrame, catalogue: Catalogue, table: str) -> None:
    """Delete what agrees with one of the rows. Unlike a predicate, they are not logged."""
    if catalogue.files(table):
        merge(rows.distinct(), catalogue, table, f"{on(rows.columns)} WHEN MATCHED THEN DELETE")


def on(same: list[str]) -> str:
    return "ON " + " AND ".join(f"old.{name} = new.{name}" for name in same)


def merge(rows: DataFrame, catalogue: Catalogue, table: str, clauses: str) -> None:
    """`MERGE INTO` the table, as `old`, from the rows, as `new`."""
    _with_every_column(catalogue, table)
    view, spark = f"facesig_{uuid.uuid4().hex}", rows.sparkSession
    rows.createTempView(view)
    try:
        spark.sql(f"MERGE INTO {sql_name(catalogue, table)} AS old USING {view} AS new {clauses}")
    finally:
        spark.catalog.dropTempView(view)
