"""Between Arrow and numpy through buffers.

`pa.array`, `pa.scalar` and `to_numpy` all import pandas, which costs every Spark worker more
time than reading a million rows.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(array: pa.Array, null: float = 0) -> np.ndarray:
    """Booleans, int32 or float64."""
    if not len(array):
        return np.empty(0, _DTYPES[array.type])
    data, stop = array.buffers()[1], array.offset + len(array)
    if array.type == pa.bool_():
        values = np.unpackbits(np.frombuffer(data, np.uint8), count=stop, bitorder="little")
        values = values.view(bool)[array.offset :]
    else:
        values = np.frombuffer(data, _DTYPES[array.type], stop)[array.offset :]
    if array.null_count:
        return np.where(to_numpy(array.is_valid()), values, values.dtype.type(null))
    return values


def from_numpy(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)]).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def repeated(text: str, count: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(from_numpy(np.zeros(count, np.int32)), strings([text]))


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


_DTYPES = {pa.bool_(): "bool", pa.int32(): "int32", pa.float64(): "float64"}
