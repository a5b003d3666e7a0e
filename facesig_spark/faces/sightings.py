"""What extraction finds in a slice of video: faces, a few of them embedded, and cuts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from facesig_spark.signature.tracks import link

DIMENSIONS = 128
# Embeddings are int8 vectors of this length. Their products are whole numbers that float32 holds
# exactly, so every machine and batch size makes the same comparisons.
LENGTH = 256

SIGHTING = np.dtype(
    [
        ("time_ms", "<i4"),
        ("centre", "<f4", 2),
        ("eye_span", "<f4"),
        ("score", "<f4"),
        ("embedding", "i1", DIMENSIONS),  # zeros for most
    ]
)


class Sightings(NamedTuple):
    faces: np.ndarray  # of SIGHTING
    cuts_ms: list[int]  # each shot's first sample
    end_ms: int  # how far the video was seen to go

    def track_numbers(self) -> np.ndarray:
        faces = self.faces
        return link(faces["time_ms"], faces["centre"], faces["eye_span"], self.cuts_ms)


def joined(slices: Iterable[Sightings]) -> Sightings:
    """One video's slices, in any order."""
    parts = sorted(slices, key=lambda part: part.end_ms)
    return Sightings(
        np.concatenate([np.empty(0, SIGHTING), *(part.faces for part in parts)]),
        [cut for part in parts for cut in part.cuts_ms],
        parts[-1].end_ms if parts else 0,
    )


def as_embedding(vector: np.ndarray) -> np.ndarray:
    return np.rint(vector * LENGTH / np.linalg.norm(vector)).clip(-127, 127).astype(np.int8)
