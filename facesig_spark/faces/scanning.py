"""Look at every sample for faces and cuts, and embed the best face of each track in each window."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from facesig_spark.faces.cuts import SAMPLES_REMEMBERED, CutFinder
from facesig_spark.faces.detection import Detector, Face
from facesig_spark.faces.embedding import Embedder
from facesig_spark.faces.models import Models
from facesig_spark.faces.sightings import SIGHTING, Sightings
from facesig_spark.signature.tracks import EYE_SPAN_PER_BOX_WIDTH
from facesig_spark.video.clock import SAMPLE_MS, WINDOW_MS
from facesig_spark.video.pictures import Picture

MIN_SAMPLES_TO_EMBED = 2


class _Sample(NamedTuple):
    time_ms: int
    picture: Picture
    faces: list[Face]
    is_cut: bool


@cache
def networks(models: Models) -> tuple[Detector, Embedder]:
    return Detector(models.detector), Embedder(models.embedder)


def scan(
    pictures: Iterable[tuple[int, Picture]], models: Models, start_ms: int
) -> Iterator[Sightings]:
    """The last few pictures before `start_ms` serve to tell whether a shot starts there."""
    detector, embedder = networks(models)
    needed = (timed for timed in pictures if timed[0] >= start_ms - SAMPLES_REMEMBERED * SAMPLE_MS)
    seen = (sample for sample in _looked_at(needed, detector) if sample.time_ms >= start_ms)
    for _, window in groupby(seen, lambda sample: sample.time_ms // WINDOW_MS):
        yield _sightings(list(window), embedder)


def _looked_at(pictures: Iterable[tuple[int, Picture]], detector: Detector) -> Iterator[_Sample]:
    cuts, previous = CutFinder(), None
    for time_ms, picture in pictures:
        if picture is not previous:
            previous, scaled = picture, detector.scaled(picture)
            faces = detector.faces(scaled)
        yield _Sample(time_ms, picture, faces, cuts.is_cut(scaled))


def _sightings(window: list[_Sample], embedder: Embedder) -> Sightings:
    seen = [(sample, face) for sample in window for face in sample.faces]
    # The eyes themselves draw together when a head turns.
    rows = [
        (
            at.time_ms,
            (face.centre.real, face.centre.imag),
            face.width * EYE_SPAN_PER_BOX_WIDTH,
            face.score,
            0,
        )
        for at, face in seen
    ]
    cuts_ms = [sample.time_ms for sample in window if sample.is_cut]
    found = Sightings(np.array(rows, SIGHTING), cuts_ms, window[-1].time_ms + SAMPLE_MS)
    tracks = found.track_numbers()
    for track in np.flatnonzero(np.bincount(tracks) >= MIN_SAMPLES_TO_EMBED):
        best = np.argmax(found.faces["score"] * (tracks == track))
        sample, face = seen[best]
        found.faces["embedding"][best] = embedder.embed(sample.picture, face)
    return found
