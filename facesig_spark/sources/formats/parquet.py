"""Parquet files, alone or as part of a Delta table."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from facesig_spark.sources.cells.headers import Layout, layout_of
from facesig_spark.sources.cells.rows import Rows, partition_columns, partition_headers
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

BATCH_ROWS = 1_000_000
SPLIT_ROWS = 1_500_000
SMALL_BYTES = 8 * 2**20  # about a million rows; not worth a look at the footer while planning


def divide(file: Split, options: ReadOptions) -> list[Split]:
    """Runs of row groups."""
    if file.size < SMALL_BYTES:
        return [file]
    footer = pq.read_metadata(file.paths[0], filesystem=file.filesystem)
    if footer.num_rows <= SPLIT_ROWS or "time" in _layout(footer, file, options):
        return [file]  # a track's detections must stay together
    splits, first, count = [], 0, 0
    for group in range(footer.num_row_groups):
        count += footer.row_group(group).num_rows
        if count >= SPLIT_ROWS or group == footer.num_row_groups - 1:
            size = file.size * count // footer.num_rows
            splits.append(replace(file, size=size, row_groups=range(first, group + 1)))
            first, count = group + 1, 0
    return splits


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    with split.filesystem.open_input_file(split.paths[0]) as stream:
        footer = pq.read_metadata(stream)
        layout = _layout(footer, split, options)
        schema = footer.schema.to_arrow_schema()
        own = {role: c.header for role, c in layout.items() if c.position < len(schema)}
        named = [own[role] for role in own if role.startswith(("video_id", "person", "scope"))]
        named = [name for name in named if not pa.types.is_nested(schema.field(name).type)]
        file = pq.ParquetFile(stream, metadata=footer, read_dictionary=named)
        groups = split.row_groups or range(footer.num_row_groups)
        first = 1 + sum(footer.row_group(group).num_rows for group in range(groups.start))
        if not footer.num_rows:
            yield Rows.from_text(layout, [], lambda _: split.origin)
            return
        for batch in file.iter_batches(BATCH_ROWS, groups, list(own.values()), use_threads=False):

            def place(row: int, first: int = first) -> str:
                return f"{split.origin}, row {first + row}"

            columns = dict(enumerate(partition_columns(split.partition, len(batch)), len(schema)))
            columns |= {layout[role].position: batch[name] for role, name in own.items()}
            yield Rows.of(layout, columns, place)
            first += len(batch)


def _layout(footer: pq.FileMetaData, split: Split, options: ReadOptions) -> Layout:
    headers = partition_headers(footer.schema.to_arrow_schema().names, split.partition)
    return layout_of(headers, options.columns, split.origin)
