"""What a task returns: columns by name, of anything that Arrow takes for an array."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Columns = Mapping[str, Any]


def as_columns(table: pa.Table) -> Columns:
    return dict(zip(table.column_names, table.columns, strict=True))


def numbered(column: pa.ChunkedArray) -> np.ndarray:
    """Each row's number among the distinct values, in order of first appearance."""
    return column.combine_chunks().dictionary_encode().indices.to_numpy()


def order_by(*keys: Any) -> np.ndarray:
    """The rows' numbers, sorted by the first key, then by the next, each ascending."""
    table = pa.table({str(number): key for number, key in enumerate(keys)})
    return pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy()


def from_rows(rows: Sequence[Mapping[str, Any]]) -> Columns:
    """What a row lacks is null."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def one_row(**values: Any) -> Columns:
    return from_rows([values])
