"""What dedup advises: the videos that can go, with no footage and no better picture lost."""

from collections.abc import Iterator

import pyarrow as pa

from facesig_spark.tasks.advice.compilations import covered_rows
from facesig_spark.tasks.advice.groups import group_rows, keepers_of
from facesig_spark.tasks.advice.holdings import Holding
from facesig_spark.tasks.columns import Columns


def advise(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    """From a `Holding` a row to the rows of `groups`, and of `covered`, which have `sources`."""
    rows = (row for batch in batches for row in batch.to_pylist())
    videos = {row["video_id"]: Holding.of(row) for row in rows}
    keepers = keepers_of(videos)
    for found in (list(group_rows(videos, keepers)), list(covered_rows(videos, keepers))):
        if found:
            yield {name: [row[name] for row in found] for name in found[0]}
