"""One pass over a slice of a video file, for its faces and its motion."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter
from pyarrow.fs import FileSystem

from facesig_spark.faces.cuts import SAMPLES_REMEMBERED
from facesig_spark.faces.models import Models
from facesig_spark.faces.scanning import scan
from facesig_spark.faces.sightings import SIGHTING, Sightings, joined
from facesig_spark.signature.motion import QUERY_STEP_MS, THUMBNAIL, cell_means
from facesig_spark.video.clock import SAMPLE_MS, WINDOW_MS
from facesig_spark.video.decoding import samples
from facesig_spark.video.faults import reading
from facesig_spark.video.isolation import isolated
from facesig_spark.video.pictures import Picture
from facesig_spark.video.probing import Slice

Sampled = Iterable[tuple[int, Picture]]


class Extracted(NamedTuple):
    sightings: Sightings
    levels: np.ndarray  # each cell's mean grey level, at each sample of the slice
    # Of a query alone. They start a window early, so that no short copy is cut in two.
    thumbnails: np.ndarray
    thumbnails_from_ms: int


def extract(
    filesystem: FileSystem, path: str, part: Slice, models: Models | None, is_query: bool = False
) -> Extracted:
    """Raises `UnreadableVideo` if the file is at fault. Failures of storage pass through."""
    from_ms = max(0, part.start_ms - (WINDOW_MS if is_query else SAMPLES_REMEMBERED * SAMPLE_MS))
    windows = isolated(_windows, filesystem, path, part, from_ms, models, is_query)
    nothing = np.empty((0, *THUMBNAIL), np.uint8)
    return Extracted(
        joined(window.sightings for window in windows),
        np.concatenate([cell_means(nothing), *(window.levels for window in windows)]),
        np.concatenate([nothing, *(window.thumbnails for window in windows)]),
        from_ms,
    )


def _windows(
    filesystem: FileSystem,
    path: str,
    part: Slice,
    from_ms: int,
    models: Models | None,
    is_query: bool,
) -> Iterator[Extracted]:
    thumbnails, of_samples = [], []

    def noted(pictures: Sampled) -> Sampled:
        scaler, previous = VideoReformatter(), None
        for time_ms, picture in pictures:
            if picture is not previous:
                previous, thumbnail = picture, picture.grey(THUMBNAIL, scaler)
            if is_query:
                thumbnails.append(thumbnail)
            if time_ms % SAMPLE_MS == 0:
                if time_ms >= part.start_ms:
                    of_samples.append(thumbnail)
                yield time_ms, picture

    with reading(filesystem, path) as file:
        every_ms = QUERY_STEP_MS if is_query else SAMPLE_MS
        pictures = noted(samples(file, from_ms, part.end_ms, every_ms))
        for seen in scan(pictures, models, part.start_ms) if models else _faceless(pictures):
            small = np.array(thumbnails, np.uint8).reshape(-1, *THUMBNAIL)
            yield Extracted(seen, cell_means(np.array(of_samples)), small, from_ms)
            thumbnails.clear()
            of_samples.clear()


def _faceless(pictures: Sampled) -> Iterator[Sightings]:
    for _, window in groupby(pictures, lambda sample: sample[0] // WINDOW_MS):
        yield Sightings(np.empty(0, SIGHTING), [], max(time for time, _ in window) + SAMPLE_MS)
