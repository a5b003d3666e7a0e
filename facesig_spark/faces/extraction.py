"""What a task calls: split a video file by time, and find the faces in one slice.

Both raise `UnreadableVideo` if the file is at fault. Failures of storage pass through as they are.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pyarrow.fs import FileSystem

from facesig_spark.faces.decoding import seekable_ms
from facesig_spark.faces.isolation import isolated
from facesig_spark.faces.models import Models
from facesig_spark.faces.scanning import WINDOW_MS, scan
from facesig_spark.faces.sightings import Sightings, joined
from facesig_spark.signature.quartets import MAX_SECONDS

SLICE_MS = 60 * WINDOW_MS


class Slice(NamedTuple):
    """Slices that meet at multiples of WINDOW_MS join to exactly what one pass finds."""

    start_ms: int = 0
    end_ms: int | None = None  # the last is open, as a file may hold more than it declares


def probe(filesystem: FileSystem, path: str, slice_ms: int = SLICE_MS) -> list[Slice]:
    (length_ms,) = isolated(_length, filesystem, path)
    step = slice_ms + -slice_ms % WINDOW_MS
    edges = range(step, min(length_ms, MAX_SECONDS * 1000) - step // 2, step)
    return list(map(Slice, [0, *edges], [*edges, None]))


def extract(filesystem: FileSystem, path: str, part: Slice, models: Models) -> Sightings:
    return joined(isolated(_windows, filesystem, path, part, models))


def _length(filesystem: FileSystem, path: str) -> Iterator[int]:
    with filesystem.open_input_file(path) as file:
        yield seekable_ms(file)


def _windows(filesystem: FileSystem, path: str, part: Slice, models: Models) -> Iterator[Sightings]:
    with filesystem.open_input_file(path) as file:
        yield from scan(file, models, *part)
