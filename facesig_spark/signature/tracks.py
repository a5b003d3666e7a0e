"""Faces in single frames to quartets: link them into tracks, then vote on who each track is."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_GAP_MS = 1000
MAX_EYE_SPAN_RATIO = 2.0
MIN_SCORE_SUM = 1.0
EYE_SPAN_PER_BOX_WIDTH = 0.4


class Detections(NamedTuple):
    """One video's faces, in any order."""

    time_ms: np.ndarray  # (n,) integers
    centre: np.ndarray  # (n, 2), between the eyes
    eye_span: np.ndarray  # (n,), in the units of `centre`
    persons: np.ndarray  # (n, k) candidates as integers from 0, or -1 for none
    scores: np.ndarray  # (n, k), 0 to 1


class Appearances(NamedTuple):
    person: np.ndarray
    start_ms: np.ndarray
    end_ms: np.ndarray
    confidence: np.ndarray


def appearances(faces: Detections) -> Appearances:
    """A quartet for each track that is recognised well enough, from its first frame to its last.

    The confidence is the winner's summed score over the track's length in sampled frames, so a
    frame where the face was missed or taken for someone else counts against it.
    """
    tracks = link(faces.time_ms, faces.centre, faces.eye_span)
    person, total = vote(tracks, faces.persons, faces.scores)
    start, end = spans(tracks, faces.time_ms)
    frames = np.maximum(
        np.rint((end - start) / sampling_ms(faces.time_ms)) + 1, np.bincount(tracks)
    )
    kept = total >= MIN_SCORE_SUM - 1e-6  # ten scores of 0.1 fall just short in floating point
    confidence = np.minimum(total / frames, 1).astype(np.float32)
    return Appearances(person[kept], start[kept], end[kept], confidence[kept])


def spans(groups: np.ndarray, time_ms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last time in each group, which are numbered from 0."""
    count = int(groups.max(initial=-1)) + 1
    first = np.full(count, np.iinfo(np.int64).max)
    last = np.full(count, np.iinfo(np.int64).min)
    np.minimum.at(first, groups, time_ms)
    np.maximum.at(last, groups, time_ms)
    return first, last


def sampling_ms(time_ms: np.ndarray) -> float:
    """The usual time between the frames that were looked at."""
    gaps = np.diff(np.unique(time_ms))
    gaps = gaps[gaps <= MAX_GAP_MS + 1]
    if not len(gaps):
        return MAX_GAP_MS
    # Times are rounded: at 30 frames a second the gaps are 33, 33 and 34.
    return float(gaps[np.abs(gaps - np.quantile(gaps, 0.5, method="lower")) <= 1].mean())


def link(
    time_ms: np.ndarray, centre: np.ndarray, eye_span: np.ndarray, cuts_ms: Sequence[int] = ()
) -> np.ndarray:
    """Each face's track, numbered from 0.

    A face continues a track whose last face is under a second older, under twice or over half
    its size, and nearer than their mean eye span. A track takes one face a frame, nearest first.
    No track crosses a cut, given as the time of a shot's first frame, in order.
    """
    # At one frame a second, nothing would ever be under a second apart.
    reach = MAX_GAP_MS + 2 if sampling_ms(time_ms) >= MAX_GAP_MS - 1 else MAX_GAP_MS
    order = np.lexsort((centre[:, 1], centre[:, 0], time_ms))
    times, firsts = np.unique(time_ms[order], return_index=True)
    tracks = np.empty(len(time_ms), np.int64)
    position = centre[:, 0] + 1j * centre[:, 1]
    latest: dict[int, tuple[int, complex, float]] = {}
    count = shot = 0
    for now, frame in zip(times.tolist(), np.split(order, firsts[1:]), strict=False):
        if shot != (shot := bisect_right(cuts_ms, now)):
            latest = {}
        latest = {track: last for track, last in latest.items() if now - last[0] < reach}
        seen = zip(position[frame].tolist(), eye_span[frame].tolist(), strict=True)
        waiting = dict(zip(frame.tolist(), seen, strict=True))
        links = sorted(
            (abs(at - was_at), face, track)
            for face, (at, span) in waiting.items()
            for track, (_, was_at, old_span) in latest.items()
            if abs(at - was_at) < (span + old_span) / 2
            and max(span, old_span) < MAX_EYE_SPAN_RATIO * min(span, old_span)
        )
        for _, face, track in links:
            if face in waiting and latest[track][0] < now:
                tracks[face], latest[track] = track, (now, *waiting.pop(face))
        for face, new in waiting.items():
            tracks[face], latest[count] = count, (now, *new)
            count += 1
    return tracks


def vote(
    tracks: np.ndarray, persons: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each track, the person with the greatest sum of scores (-1 if none), and that sum."""
    count = int(tracks.max(initial=-1)) + 1
    width = int(persons.max(initial=0)) + 1
    face, rank = np.nonzero(persons >= 0)
    ballots = tracks[face].astype(np.int64) * width + persons[face, rank]
    # A gallery with several pictures of one person names them several times for one face.
    best_first = np.argsort(-scores[face, rank], kind="stable")
    _, once = np.unique((face * width + persons[face, rank])[best_first], return_index=True)
    cast = best_first[once]
    candidates, which = np.unique(ballots[cast], return_inverse=True)
    sums = np.bincount(which, scores[face, rank][cast])
    ranks = np.bincount(which, rank[cast])  # a tie goes to whom the recogniser listed first
    strongest_first = np.lexsort((ranks, -sums))
    voted, first = np.unique(candidates[strongest_first] // width, return_index=True)
    winner, total = np.full(count, -1), np.zeros(count)
    winner[voted] = candidates[strongest_first[first]] % width
    total[voted] = sums[strongest_first[first]]
    return winner, total
