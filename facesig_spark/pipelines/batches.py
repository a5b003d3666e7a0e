"""Running a function of Arrow tables in Spark tasks."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from facesig_spark.catalogue.schemas import struct
from facesig_spark.tasks.columns import Columns

Task = Callable[[Iterator[pa.RecordBatch]], Iterable[Columns]]
BATCH_BYTES = 16 * 2**20


def parallelism(spark: SparkSession) -> int:
    setting = str(spark.conf.get("spark.sql.shuffle.partitions"))
    return int(setting) if setting.isdigit() else 200


def is_local(master: str) -> bool:
    return master.partition("[")[0] == "local"


def computed(rows: DataFrame, *, now: bool = True) -> DataFrame:
    """Computed once, with its plan cut off: plans built on cached plans take minutes to analyse.

    On a cluster two executors keep each block, so that one may die.
    """
    is_alone = is_local(str(rows.sparkSession.conf.get("spark.master", "")))
    level = StorageLevel.MEMORY_AND_DISK_DESER if is_alone else StorageLevel.MEMORY_AND_DISK_2
    return rows.localCheckpoint(eager=now, storageLevel=level)


def map_batches(rows: DataFrame, task: Task, ddl: str) -> DataFrame:
    """`mapInArrow`, with columns matched by name and cast. Those that the task omits are null."""
    schema = struct(ddl).toNullable()
    arrow = to_arrow_schema(schema)

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for columns in task(iter(batches)):
            given = pa.table(dict(columns))
            table = pa.table(
                [
                    given[field.name].cast(field.type)
                    if field.name in columns
                    else pa.nulls(len(given), field.type)
                    for field in arrow
                ],
                schema=arrow,
            )
            yield from table.to_batches(max(1, len(table) * BATCH_BYTES // max(1, table.nbytes)))

    return rows.mapInArrow(run, schema)


def map_groups(
    rows: DataFrame,
    key: str,
    task: Callable[[pa.Table], Columns],
    ddl: str,
    partitions: int | None = None,
) -> DataFrame:
    """Give `task` tables of whole groups, ordered by `key`, however Arrow cuts its batches."""
    grouped = rows.repartition(
        partitions or parallelism(rows.sparkSession), key
    ).sortWithinPartitions(key)
    return map_batches(grouped, lambda batches: map(task, whole_groups(batches, key)), ddl)


def whole_groups(batches: Iterable[pa.RecordBatch], key: str) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        last_group = pc.index(batch[key], batch[key][-1]).as_py()
        size += batch.nbytes
        if size > BATCH_BYTES and last_group > 0:
            yield pa.Table.from_batches([*held, batch[:last_group]])
            held, batch = [], batch[last_group:]
            size = batch.nbytes
        held.append(batch)
    if held:
        yield pa.Table.from_batches(held)


def by_task(rows: DataFrame, tasks: int) -> DataFrame:
    """Each row goes to the partition that its column `task` numbers.

    Spark 4.0 partitions only by a key's hash, so each task gets a key that is hashed to it.
    """
    candidates = np.arange(40 * tasks, dtype=np.uint32)  # these miss a task once in e^40 times
    _, keys = np.unique(_spark_hash(candidates) % tasks, return_index=True)
    return rows.repartition(tasks, F.expr(f"array({','.join(map(str, keys))})[task]"))


def _spark_hash(numbers: np.ndarray) -> np.ndarray:
    """MurmurHash3 of 32 bits with the seed 42. Bucketed tables rest on it, so it can't change."""
    block = numbers * np.uint32(0xCC9E2D51)
    state = (block << 15 | block >> 17) * np.uint32(0x1B873593) ^ 42
    state = ((state << 13 | state >> 19) * 5 + np.uint32(0xE6546B64)) ^ numbers.itemsize
    state = (state ^ state >> 16) * np.uint32(0x85EBCA6B)
    state = (state ^ state >> 13) * np.uint32(0xC2B2AE35)
    return (state ^ state >> 16).view(np.int32)


def each_of(count: int) -> Column:
    """Repeats its row with each number below `count`."""
    return F.explode(F.sequence(F.lit(0), F.lit(count - 1)))


def distribute(spark: SparkSession, items: Sequence[Any], tasks: int) -> DataFrame:
    """One row a task, which `task_items` reads. Give the largest items first, to even out work."""
    tasks = min(tasks, len(items))
    pickles = F.array([F.lit(pickle.dumps(items[task::tasks])) for task in range(tasks)])
    return spark.range(tasks, numPartitions=tasks).select(
        F.get(pickles, F.col("id").cast("int")).alias("items")
    )


def task_items(batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    for batch in batches:
        for pickled in batch["items"].to_pylist():
            yield from pickle.loads(pickled)
