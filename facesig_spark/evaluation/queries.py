"""Queries whose truth is known, and the one row in which each travels with its quartets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from facesig_spark.evaluation.appearances import QUARTET, draw_video
from facesig_spark.evaluation.noise import degrade
from facesig_spark.evaluation.options import Archive, Noise
from facesig_spark.signature.arrays import offsets

ROWS = "rows ARRAY<STRUCT<person BIGINT, start DOUBLE, end DOUBLE, confidence DOUBLE>>"
QUERIES = f"""
    query_id STRING, video_id STRING, offset DOUBLE, seconds DOUBLE, quartets INT, cell INT, {ROWS}
"""
LEAD_IN = 2.0  # seconds, at most, before an excerpt's first appearance


class Cell(NamedTuple):
    """One kind of query."""

    length: float  # quartets of a simulated video, or seconds of a real one
    noise: Noise
    is_copy: bool


class Query(NamedTuple):
    query_id: str
    video_id: str | None  # None for a non-copy
    offset: float | None
    seconds: float
    quartets: int  # before the noise
    cell: int
    rows: np.ndarray


def draw_query(archive: Archive, cells: Sequence[Cell], number: int) -> Query:
    """Queries take the cells in turn. A non-copy comes from a video outside the archive."""
    rng = np.random.default_rng([archive.seed, number, 1])
    length, noise, is_copy = cells[number % len(cells)]
    source = int(rng.integers(archive.videos)) + (0 if is_copy else archive.videos * (1 + number))
    cast, quartets = draw_video(archive, source)
    first = rng.integers(1 + max(0, len(quartets) - int(length)))
    excerpt = quartets[first : first + int(length)]
    start = excerpt["start"][0] if len(excerpt) else 0.0
    offset = round(max(0.0, start - rng.uniform(0, LEAD_IN)), 3)
    return Query(
        f"q{number}",
        f"v{source}" if is_copy else None,
        offset if is_copy else None,
        round(excerpt["end"].max(initial=offset) - offset, 3),
        len(excerpt),
        number % len(cells),
        recorded(rng, excerpt, offset, cast, noise),
    )


def recorded(
    rng: Generator, excerpt: np.ndarray, offset: float, cast: np.ndarray, noise: Noise
) -> np.ndarray:
    """What a recogniser would report of an excerpt, on the excerpt's own clock."""
    rows = excerpt.copy()
    rows["start"] -= offset
    rows["end"] -= offset
    return degrade(rng, rows, cast, noise)


def query_columns(queries: Sequence[Query]) -> dict[str, Any]:
    columns = dict(zip(Query._fields, map(list, zip(*queries, strict=True)), strict=True))
    return columns | {"rows": nested(columns["rows"])}


def nested(signatures: Sequence[np.ndarray]) -> pa.Array:
    """The column `ROWS`, to the millisecond."""
    flat, names = np.concatenate(signatures), QUARTET.names or ()
    rows = pa.StructArray.from_arrays([flat[name].round(3) for name in names], names)
    return pa.ListArray.from_arrays(offsets(np.array([*map(len, signatures)])).astype("i4"), rows)
