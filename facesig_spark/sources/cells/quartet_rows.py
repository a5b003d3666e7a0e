"""The rules for a row that gives one appearance."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from facesig_spark.signature.quartets import QUARTETS
from facesig_spark.sources.cells import times
from facesig_spark.sources.cells.arrays import from_numpy, matches
from facesig_spark.sources.cells.labels import Labels, joined, labels, per_video
from facesig_spark.sources.cells.numbers import DecimalMark, confidences
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.options import ReadOptions


def quartets(batches: Iterable[Rows], options: ReadOptions) -> Iterator[pa.Table]:
    mark = DecimalMark()
    for number, rows in enumerate(batches):
        closing = "end" if "end" in rows.cells else "duration"
        mark.settle(rows, ["start", closing, "confidence"])
        if options.fps and number == 0:
            times.refuse_possible_frames(rows, ["start", closing])
        yield _checked(rows, closing, options)


def table_of(videos: Labels, persons: Labels, *others: np.ndarray) -> pa.Table:
    """`others` are the remaining columns of `QUARTETS`. Rows that add nothing are left out."""
    if not (kept := persons.codes >= 0).all():
        kept |= ~np.isin(videos.codes, videos.codes[kept]) & (videos.codes >= 0)
        videos, persons = (Labels(codes[kept], names) for codes, names in (videos, persons))
        others = tuple(column[kept] for column in others)
    columns = [videos.to_arrow(), persons.to_arrow(), *map(from_numpy, others)]
    return pa.Table.from_arrays(columns, schema=QUARTETS)


def _checked(rows: Rows, closing: str, options: ReadOptions) -> pa.Table:
    videos, persons = labels(rows, "video_id"), _persons(rows)
    _refuse_totals(rows, videos, persons)
    start, end = (times.seconds(rows, role, options.rate) for role in ("start", closing))
    untimed = persons.codes < 0
    if untimed.any():
        untimed &= np.isnan(start) & np.isnan(end)
        start, end = np.where(untimed, 0, start), np.where(untimed, 0, end)
    rows.refuse((videos.codes < 0) & ~untimed, "video_id", "is empty")

    start_ms = times.milliseconds(rows, "start", start)
    end_ms = times.milliseconds(rows, closing, end if closing == "end" else start + end)
    if (backwards := end_ms < start_ms).any():
        first = rows.shown("start", int(backwards.argmax())).strip()
        cause = f"is before start {first}" if closing == "end" else "is negative"
        rows.refuse(backwards, closing, cause)
    confidence = confidences(rows, "confidence", options.confidence_scale)
    local = per_video(rows, persons, options.persons)
    return table_of(videos, persons, local, start_ms, end_ms, confidence)


def _persons(rows: Rows) -> Labels:
    """An export's enrolled names are for people to read. Its face labels say who is who."""
    if "face_label" not in rows.cells:
        return labels(rows, "person")
    both = joined([labels(rows, "person"), labels(rows, "face_label")])
    named, faces = np.split(both.codes, 2)
    return Labels(np.where(faces >= 0, faces, named), both.names)


def _refuse_totals(rows: Rows, videos: Labels, persons: Labels) -> None:
    """A sum of starts and a sum of ends would pass for an appearance."""
    total, cause = r"(?i)^((grand )?totals?|subtotal):?$", "looks like a row of totals. Remove it"
    rows.refuse(persons.where(matches(persons.names, total)), "person", cause)
    rows.refuse(videos.where(matches(videos.names, total)) & (persons.codes < 0), "video_id", cause)
