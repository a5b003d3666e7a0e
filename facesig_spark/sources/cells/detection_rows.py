"""The rules for a row that gives one face in one frame."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from facesig_spark.errors import InputError
from facesig_spark.signature import tracks
from facesig_spark.sources.cells import times
from facesig_spark.sources.cells.headers import EYES
from facesig_spark.sources.cells.labels import Labels, joined, labels, placeholders
from facesig_spark.sources.cells.numbers import DecimalMark, confidences, numbers
from facesig_spark.sources.cells.quartet_rows import table_of
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.options import ReadOptions

MAX_DETECTIONS = 5_000_000  # a file is tracked whole; this is 90 hours of 3 faces at 5 a second
MAX_FACES_PER_FRAME = 500  # linking is quadratic in this


def quartets(batches: Iterable[Rows], origin: str, options: ReadOptions) -> Iterator[pa.Table]:
    mark = DecimalMark()
    videos: list[Labels] = []
    persons, measures = [], []
    for rows in batches:
        mark.settle(rows, [r for r in rows.cells if not r.startswith(("person", "video"))])
        if options.fps and not videos:
            times.refuse_possible_frames(rows, ["time"])
        ranks = [rank for rank in ("", "2", "3") if f"person{rank}" in rows.cells]
        videos.append(labels(rows, "video_id"))
        persons.append([labels(rows, f"person{rank}") for rank in ranks])
        measures.append(_measures(rows, videos[-1], persons[-1], ranks, options))
        if sum(map(len, measures)) > MAX_DETECTIONS:
            raise InputError(f"{origin}: over {MAX_DETECTIONS:,} detections. Save a file a video")

    video, person = joined(videos), joined([part for batch in persons for part in batch])
    candidates = np.full((len(video.codes), 3), -1)
    row = code = 0
    for batch in persons:
        for rank, part in enumerate(batch):
            candidates[row : row + len(part.codes), rank] = person.codes[code:][: len(part.codes)]
            code += len(part.codes)
        row += len(batch[0].codes)
    measured = np.concatenate(measures)

    found = []
    order = np.argsort(video.codes, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(video.codes[order])) + 1):
        seen = own[~np.isnan(measured[own, 3])]
        values = measured[seen]
        time_ms = values[:, 0].astype(np.int64)
        _refuse_untrackable(time_ms, origin)
        faces = tracks.Detections(
            time_ms, values[:, 1:3], values[:, 3], candidates[seen], values[:, 4:]
        )
        voted = np.column_stack(tracks.appearances(faces))
        voted = voted if len(voted) else np.array([[-1, 0, 0, 1]])
        found.append(np.column_stack([np.full(len(voted), video.codes[own[0]]), voted]))
    *whole, confidence = np.concatenate(found).T
    video_codes, person_codes, start, end = (column.astype(np.int32) for column in whole)
    winners = Labels(person_codes, person.names)
    local = placeholders(winners, options.persons)
    yield table_of(
        Labels(video_codes, video.names), winners, local, start, end, confidence.astype(np.float32)
    )


def _measures(
    rows: Rows, videos: Labels, persons: list[Labels], ranks: list[str], options: ReadOptions
) -> np.ndarray:
    """Columns: time, x, y, eye span (NaN in a frame with no face) and three scores."""
    if EYES[0] in rows.cells:
        roles = list(EYES)
    else:
        roles = ["x", "y", *(("x2", "y2") if "x2" in rows.cells else ("width", "height"))]
    sides = np.array([numbers(rows, role) for role in roles])
    face = ~np.isnan(sides).all(axis=0) | np.any([p.codes >= 0 for p in persons], axis=0)
    for role, side in zip(roles, sides, strict=True):
        rows.refuse(face & ~(np.abs(side) < 1e9), role, "is missing, or no position in a frame")
    rows.refuse(face & (videos.codes < 0), "video_id", "is empty")

    corner = sides[:2]
    extent = sides[2:] if roles[2] == "width" else sides[2:] - corner
    if roles[0] == "x":
        for role, length in zip(roles[2:], extent, strict=True):
            rows.refuse(length <= 0, role, "leaves the box no area")
        eye_span = extent[0] * tracks.EYE_SPAN_PER_BOX_WIDTH
    else:
        eye_span = np.hypot(*extent)
    seconds = times.seconds(rows, "time", options.rate)
    time_ms = times.milliseconds(rows, "time", np.where(face, seconds, 0))

    scores = np.zeros((3, len(rows)))
    for score, rank in zip(scores, ranks, strict=False):
        role = "confidence" if not rank and "confidence" in rows.cells else f"score{rank}"
        score[:] = confidences(rows, role, options.confidence_scale)
    return np.column_stack([time_ms, *(corner + extent / 2), eye_span, *scores])


def _refuse_untrackable(time_ms: np.ndarray, origin: str) -> None:
    frames, faces = np.unique(time_ms, return_counts=True)
    if faces.max(initial=0) > MAX_FACES_PER_FRAME:
        raise InputError(
            f"{origin}: over {MAX_FACES_PER_FRAME} faces at {frames[faces.argmax()] / 1000:g} s"
        )
    if len(frames) >= 5 and (gap := np.diff(frames).min()) > tracks.MAX_GAP_MS + 1:
        raise InputError(
            f"{origin}: the frames are {gap / 1000:g} s apart or more, and tracking needs one a "
            "second. If the times aren't seconds, give --column time_ms=NAME, or "
            "--column time_frame=NAME with --fps"
        )
