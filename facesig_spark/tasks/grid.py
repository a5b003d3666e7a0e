"""One task of the search: it reads its shard, and streams its queries past it in chunks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.catalogue import sharding
from facesig_spark.signature.packed import SIGNATURE
from facesig_spark.tasks.columns import Columns

# From some queries and some videos to rows of findings: one of `searches`, with its settings.
Search = Callable[[pa.Table, pa.Table], Iterable[Columns]]


@dataclass(frozen=True)
class Grid:
    """Task `shard * slices + slice` searches a slice of the queries in a shard of the videos."""

    shards: list[sharding.Shard]
    slices: int
    chunk_quartets: int  # of queries, searched at once
    is_narrowed: bool  # a task's rows begin with the ids of the only videos to search
    has_labels: bool

    def run(self, search: Search, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        ids = []
        for batch in batches:
            first_query = len(batch) - pc.sum(batch["is_query"], min_count=0).as_py()
            ids.append(batch[:first_query])
            if first_query < len(batch):
                for queries in _chunks(chain([batch[first_query:]], batches), self.chunk_quartets):
                    yield from search(queries, self._videos(queries, pa.Table.from_batches(ids)))

    def _videos(self, queries: pa.Table, among: pa.Table) -> pa.Table:
        people = np.sort(pc.list_flatten(queries["persons"]).unique().to_numpy())
        may_be_anyone = self.has_labels or (people[:1] < 0).any()
        ids = set(among["video_id"].to_pylist())

        def is_wanted(videos: pa.Table) -> np.ndarray:
            wanted = np.full(len(videos), True) if may_be_anyone else _shows(videos, people)
            if self.is_narrowed:
                wanted &= np.array([name in ids for name in videos["video_id"].to_pylist()], bool)
            return wanted

        shard = self.shards[queries["task"][0].as_py() // self.slices]
        schema = queries.select(SIGNATURE).schema
        parts = sharding.read(shard, SIGNATURE, is_wanted)
        videos = pa.Table.from_batches((part.cast(schema) for part in parts), schema)
        place = pc.index_in(videos["video_id"], among["video_id"].combine_chunks())
        return videos.append_column("fresh", among["fresh"].take(place))


def _shows(videos: pa.Table, people: np.ndarray) -> np.ndarray:
    casts = videos["persons"].combine_chunks()
    persons, owner = casts.flatten().to_numpy(), pc.list_parent_indices(casts).to_numpy()
    is_sought = np.searchsorted(people, persons, "right") > np.searchsorted(people, persons)
    return np.bincount(owner[is_sought], minlength=len(casts)) > 0


def _chunks(batches: Iterable[pa.RecordBatch], quartets: int) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += pc.sum(batch["quartets"], min_count=0).as_py() + len(batch)
        if size >= quartets:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
