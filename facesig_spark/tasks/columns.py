"""What a task returns: columns by name, of anything that Arrow takes for an array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

Columns = Mapping[str, Any]


def as_columns(table: pa.Table) -> Columns:
    return dict(zip(table.column_names, table.columns, strict=True))


def numbered(column: pa.ChunkedArray) -> np.ndarray:
    """Each row's number among the distinct values, in order of first appearance."""
    return column.combine_chunks().dictionary_encode().indices.to_numpy()
