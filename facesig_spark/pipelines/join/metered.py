"""Tasks that read the catalogue, and tell the driver how much."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from facesig_spark.catalogue.meter import Meter
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.tasks.columns import Columns

MeteredTask = Callable[[Meter, Iterator[pa.RecordBatch]], Iterable[Columns]]


def map_metered(rows: DataFrame, task: MeteredTask, ddl: str, meter: Meter) -> DataFrame:
    """`map_batches`. If the `meter` covers tasks, they run at once."""
    if not meter.covers_tasks:
        return map_batches(rows, partial(task, Meter()), ddl)
    # As rows, since Spark Connect has no accumulators. Their other columns are null.
    counted = f"{ddl}, table_read STRING, bytes_read BIGINT"
    both = computed(map_batches(rows, partial(_with_counts, task), counted))
    for table, size in both.groupBy("table_read").sum("bytes_read").dropna().collect():
        meter.add(table, size)
    return both.where("table_read IS NULL").drop("table_read", "bytes_read")


def _with_counts(task: MeteredTask, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    yield from task(meter := Meter(), batches)
    for table, size in meter.bytes_read.items():
        yield {"table_read": [table], "bytes_read": [size]}
