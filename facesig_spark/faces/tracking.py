"""A whole video's sightings to tracks, and tracks with their persons to quartets."""

from typing import NamedTuple

import numpy as np

from facesig_spark.faces.sightings import Sightings
from facesig_spark.signature.tracks import MAX_GAP_MS, Appearances, spans, vote
from facesig_spark.video.clock import SAMPLE_MS

EMBEDDINGS_PER_TRACK = 5
MIN_APPEARANCE_MS = 600


class Tracks(NamedTuple):
    # One for each track.
    start_ms: np.ndarray
    end_ms: np.ndarray
    shot: np.ndarray
    score_sum: np.ndarray
    # One for each embedded face, the clearest first.
    embeddings: np.ndarray
    track: np.ndarray
    score: np.ndarray


def tracks_of(video: Sightings) -> Tracks:
    faces, numbers = video.faces, video.track_numbers()
    first, last = spans(numbers, faces["time_ms"])
    embedded = np.flatnonzero(faces["embedding"].any(axis=1))
    embedded = embedded[np.lexsort((-faces["score"][embedded], numbers[embedded]))]
    rank = np.arange(len(embedded)) - np.searchsorted(numbers[embedded], numbers[embedded])
    embedded = embedded[rank < EMBEDDINGS_PER_TRACK]
    embedded = embedded[np.argsort(-faces["score"][embedded], kind="stable")]
    # An edge lies somewhere between two samples. Tracks on either side of a cut touch.
    return Tracks(
        np.maximum(first - SAMPLE_MS // 2, 0),
        last + SAMPLE_MS // 2,
        np.searchsorted(video.cuts_ms, first, side="right"),
        np.bincount(numbers, faces["score"]),
        faces["embedding"][embedded],
        numbers[embedded],
        faces["score"][embedded],
    )


def quartets(tracks: Tracks, persons: np.ndarray) -> Appearances:
    """`persons` has one for each embedding. That of -1 has no vote, and takes a track with none.

    A person's appearances join across short gaps, but never across a cut: that edge is evidence.
    """
    voted, track = np.unique(tracks.track, return_inverse=True)
    # Persons may take 63 bits, too many for ballots and floats. Their ranks stand in for them.
    people = np.unique(persons[persons != -1])
    ranks = np.where(persons == -1, -1, np.searchsorted(people, persons))
    person, _ = vote(track, ranks[:, np.newaxis], tracks.score[:, np.newaxis])
    columns = person, *(column[voted] for column in (tracks.shot, tracks.start_ms, tracks.end_ms))
    rows = zip(*columns, tracks.score_sum[voted], strict=True)
    merged: list[list[float]] = []
    for who, shot, start, end, score_sum in sorted(rows):
        if merged and merged[-1][:2] == [who, shot] and start - merged[-1][3] < MAX_GAP_MS:
            merged[-1][3:] = max(end, merged[-1][3]), score_sum + merged[-1][4]
        else:
            merged.append([who, shot, start, end, score_sum])
    table = np.array(merged).reshape(-1, 5)
    table = table[table[:, 3] - table[:, 2] >= MIN_APPEARANCE_MS]
    who, _, start, end = table[:, :4].T.astype(np.int64)
    confidence = np.minimum(table[:, 4] * SAMPLE_MS / (end - start), 1)
    return Appearances(np.append(people, -1)[who], start, end, confidence.astype(np.float32))
