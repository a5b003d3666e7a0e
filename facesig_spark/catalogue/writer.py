"""A table's Parquet files, written by Arrow in the tasks, several times faster than by Spark."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from facesig_spark.catalogue.location import Location

WRITTEN = "path STRING, size BIGINT, bucket STRING, modified BIGINT, stats STRING"
ROW_GROUP_BYTES = 4 * 2**20  # the least that a search reads
# Readers skip by these. Other columns are long, or hold names.
_WITH_STATISTICS = ["person", "batch", "run"]


def write_files(
    table: Location, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """One file, or one for each run of a `bucket`. Yields what the log must say of each."""
    for bucket, run in groupby(_by_bucket(batches), itemgetter(0)):
        folder = "" if bucket is None else f"bucket={bucket}/"
        path, rows = f"{folder}part-{uuid.uuid4()}.snappy.parquet", 0
        file = table / path
        if not table.scheme:
            file.filesystem.create_dir(file.path.rpartition("/")[0])
        with file.filesystem.open_output_stream(file.path) as stream:
            with pq.ParquetWriter(
                stream, schema, use_dictionary=False, write_statistics=_WITH_STATISTICS
            ) as writer:
                for _, batch in run:
                    part = pa.table(
                        [_as(field.type, batch[field.name]) for field in schema], schema=schema
                    )
                    writer.write_table(part, max(1, len(part) * ROW_GROUP_BYTES // part.nbytes))
                    rows += len(part)
            size = stream.tell()
        yield pa.record_batch(
            {
                "path": [path],
                "size": [size],
                "bucket": pa.array([bucket]).cast(pa.string()),
                "modified": [time.time_ns() // 10**6],
                "stats": [json.dumps({"numRecords": rows})],
            }
        )


def _by_bucket(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int | None, pa.RecordBatch]]:
    for batch in filter(len, batches):
        if "bucket" not in batch.column_names:
            yield None, batch
            continue
        buckets = batch["bucket"].to_numpy()
        bounds = np.flatnonzero(np.diff(buckets, prepend=-1, append=-1))
        for first, last in pairwise(bounds):
            yield int(buckets[first]), batch[first:last]


def _as(kind: pa.DataType, values: pa.Array) -> pa.Array:
    """A list of numbers may come as its bytes, which Spark moves far faster."""
    if not (pa.types.is_list(kind) and values.type in (pa.binary(), pa.large_binary())):
        return values.cast(kind)
    _, byte_offsets, data = values.cast(pa.binary()).buffers()
    first = np.frombuffer(byte_offsets, np.int32)[values.offset :][: len(values) + 1]
    width = kind.value_type.byte_width
    numbers = pa.Array.from_buffers(kind.value_type, first[-1] // width, [None, data])
    return pa.ListArray.from_arrays(first // width, numbers, kind)
