"""Forgotten names, out of all the text that users have given."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.catalogue.tombstones import Tombstones
from facesig_spark.pipelines.batches import map_batches
from facesig_spark.pipelines.rights import stored
from facesig_spark.pipelines.rights.allow import write_rules
from facesig_spark.tasks.columns import Columns, as_columns

TEXTS = {
    "video_metadata": ["value"],
    "query_metadata": ["value"],
    "query_verdicts": ["reviewer", "note"],
    "verdicts": ["reviewer", "note"],
}


def blot_out_of_texts(spark: SparkSession, catalogue: Catalogue) -> None:
    catalogue.refresh()
    tombstones = Tombstones.of(catalogue)
    for table, columns in TEXTS.items():
        if catalogue.files(table):
            task = partial(_blotted, tombstones, columns)
            rows = map_batches(tables.read(spark, catalogue, table), task, ddl(table))
            tables.write(rows, catalogue, table, mode="overwrite")
    if rules := stored.rules(catalogue):
        write_rules(spark, catalogue, rules)


def _blotted(
    tombstones: Tombstones, columns: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[Columns]:
    for rows in map(pa.table, batches):
        yield dict(as_columns(rows)) | {
            name: [text and tombstones.blotted(text) for text in rows[name].to_pylist()]
            for name in columns
        }
