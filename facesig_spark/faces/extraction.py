"""What a task calls to find the faces in one slice of a video file."""

from collections.abc import Iterator

from pyarrow.fs import FileSystem

from facesig_spark.faces.models import Models
from facesig_spark.faces.scanning import scan
from facesig_spark.faces.sightings import Sightings, joined
from facesig_spark.video.faults import reading
from facesig_spark.video.isolation import isolated
from facesig_spark.video.probing import Slice


def extract(filesystem: FileSystem, path: str, part: Slice, models: Models) -> Sightings:
    """Raises `UnreadableVideo` if the file is at fault. Failures of storage pass through."""
    return joined(isolated(_windows, filesystem, path, part, models))


def _windows(filesystem: FileSystem, path: str, part: Slice, models: Models) -> Iterator[Sightings]:
    with reading(filesystem, path) as file:
        yield from scan(file, models, *part)
