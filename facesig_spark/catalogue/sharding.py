"""The table `videos` cut into shards, which tasks read for themselves with Arrow.

Through the JVM, a shuffle and a socket, the same bytes take far longer.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from facesig_spark.catalogue.location import Location

RANGES_PER_SHARD = 8  # at least, so that shards come out about equal
ROWS_AT_ONCE = 1024


class RowRange(NamedTuple):
    """Some rows of one row group."""

    file: Location
    group: int
    first: int
    last: int


class RowGroup(NamedTuple):
    file: Location
    group: int
    quartets: np.ndarray  # of each video


Shard = list[RowRange]


def into_shards(groups: Iterator[RowGroup], quartets: int, shard_quartets: int) -> list[Shard]:
    """Ranges go round the shards, so a serial that was ingested at once is spread over them all."""
    count = 1 << (max(1, -(-quartets // shard_quartets)) - 1).bit_length()
    most = 1 + quartets // (count * RANGES_PER_SHARD) if count > 1 else 1 + quartets
    shards: list[Shard] = [[] for _ in range(count)]
    loads = [(0, number) for number in range(count)]
    for file, group, sizes in groups:
        before = np.append(0, np.cumsum(sizes, dtype=np.int64))
        bounds = np.flatnonzero(np.diff(before[:-1] // most, prepend=-1, append=-1)).tolist()
        for first, last in pairwise(bounds):
            load, number = loads[0]
            shards[number].append(RowRange(file, group, first, last))
            heapq.heapreplace(loads, (load + int(before[last] - before[first]), number))
    return shards


def read(
    shard: Shard, columns: list[str], is_wanted: Callable[[pa.Table], np.ndarray] | None = None
) -> Iterator[pa.RecordBatch]:
    """`is_wanted` chooses videos by their `video_id` and `persons`, before the rest is read."""
    for file, ranges in groupby(shard, lambda rows: rows.file):
        with file.filesystem.open_input_file(file.path) as stream:
            parquet = pq.ParquetFile(stream)
            for _, group, first, last in ranges:
                wanted = np.arange(last) >= first
                if is_wanted:
                    keys = parquet.read_row_group(group, ["video_id", "persons"], use_threads=False)
                    wanted &= is_wanted(keys[:last])
                yield from _rows(parquet, group, columns, wanted)


def _rows(
    parquet: pq.ParquetFile, group: int, columns: list[str], wanted: np.ndarray
) -> Iterator[pa.RecordBatch]:
    batches = parquet.iter_batches(ROWS_AT_ONCE, [group], columns, use_threads=False)
    while wanted.any():
        batch = next(batches)[: len(wanted)]
        own, wanted = wanted[: len(batch)], wanted[len(batch) :]
        yield batch if own.all() else batch.filter(own)
