"""The catalogue's tables as DataFrames."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import resources

from deltalake import DeltaTable, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions
from pyarrow.fs import FileSelector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.location import Location
from facesig_spark.catalogue.schemas import columns, ddl, struct
from facesig_spark.catalogue.writer import WRITTEN, write_files


def names() -> set[str]:
    """Of all schemas, so that upkeep can't miss a table. Those of results are never held."""
    schemas = resources.files("facesig_spark") / "schemas"
    return {file.name.removesuffix(".ddl") for file in schemas.iterdir()}


def held(catalogue: Catalogue) -> list[str]:
    """The tables that it has a folder for, committed or not."""
    entries = catalogue.location.filesystem.get_file_info(FileSelector(catalogue.location.path))
    return sorted(names() & {entry.base_name for entry in entries if not entry.is_file})


def read(spark: SparkSession, catalogue: Catalogue, table: str) -> DataFrame:
    if not (files := [file.for_spark for file in catalogue.files(table)]):
        return empty(spark, table)
    folder = catalogue.location / table
    reader = spark.read.schema(ddl(table)).option("basePath", folder.for_spark)
    if ":" not in folder.path:  # Spark takes each path as a pattern
        return reader.parquet(*(re.sub(r"[\\*?[\]{}]", r"\\\g<0>", file) for file in files))
    # Hadoop's patterns can't hold a colon. Told not to expand them, Spark lists every file once for
    # each path that looks like one. Only a recursive or a partitioned lookup drops the repeats.
    is_flat = "bucket" not in columns(table)
    return reader.option("__globPaths__", False).parquet(*files, recursiveFileLookup=is_flat)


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
        configuration={**_statistics(table), "delta.enableDeletionVectors": "false"},
        storage_options=_storage_options(location),
    )


def _statistics(table: str) -> dict[str, str]:
    """The log keeps them after a vacuum, so none are taken of names, keys or ids."""
    if harmless := [name for name in ("batch", "run") if name in columns(table)]:
        return {"delta.dataSkippingStatsColumns": ",".join(harmless)}
    return {"delta.dataSkippingNumIndexedCols": "0"}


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


def execute(
    spark: SparkSession, catalogue: Catalogue, verb: str, table: str, rest: str = ""
) -> None:
    """The SQL statement `verb table rest`."""
    path = (catalogue.location / table).for_spark.replace("`", "``")
    # Spark expands ${...} anywhere in a statement, even within a quoted path.
    with configured(spark, "spark.sql.variable.substitute", "false"):
        spark.sql(f"{verb} delta.`{path}` {rest}")


@contextmanager
def configured(spark: SparkSession, key: str, value: str | int) -> Iterator[None]:
    """The session may be the caller's own, so it gets its setting back."""
    before = spark.conf.get(key, None)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        if before is None:
            spark.conf.unset(key)
        else:
            spark.conf.set(key, before)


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
        execute(spark, catalogue, "MERGE INTO", table, f"AS old USING {view} AS new {clauses}")
    finally:
        spark.catalog.dropTempView(view)
