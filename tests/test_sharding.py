"""Shards of the table `videos`, however its files and row groups were cut."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from facesig_spark.catalogue import sharding
from facesig_spark.catalogue.location import Location


@pytest.mark.parametrize("seed", range(12))
def test_each_video_is_in_one_shard_and_shards_are_about_equal(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sharding, "ROWS_AT_ONCE", 7)
    rng, groups, tables = np.random.default_rng(seed), [], []
    for number, rows in enumerate(rng.integers(1, 300, 1 + seed % 4)):
        sizes, file = rng.integers(0, 20, rows), Location.of(tmp_path / f"{number}.parquet")
        ids = [f"{number}-{row}" for row in range(rows)]
        tables.append(pa.table({"video_id": ids, "quartets": sizes, "persons": sizes % 3}))
        pq.write_table(tables[-1], file.path, row_group_size=(step := int(rng.integers(1, 400))))
        groups += [
            sharding.RowGroup(file, group, sizes[first : first + step])
            for group, first in enumerate(range(0, rows, step))
        ]
    videos = pa.concat_tables(tables).to_pandas()
    shards = sharding.into_shards(iter(groups), int(videos.quartets.sum()), 500)

    def read(shard, *choice):
        batches = sharding.read(shard, ["video_id", "quartets"], *choice)
        return [row for batch in batches for row in batch.to_pylist()]

    assert sorted(row["video_id"] for shard in shards for row in read(shard)) == sorted(
        videos.video_id
    )
    assert max(sum(row["quartets"] for row in read(shard)) for shard in shards) < 1.2 * 500
    chosen = [
        row for shard in shards for row in read(shard, lambda keys: keys["persons"].to_numpy() == 1)
    ]
    assert sorted(row["video_id"] for row in chosen) == sorted(
        videos.query("persons == 1").video_id
    )
