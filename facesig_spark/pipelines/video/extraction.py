"""Video files to tracks of faces, in Spark tasks, a batch of files at a time."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import SparkSession
from tqdm import tqdm

from facesig_spark.faces.extraction import extract
from facesig_spark.faces.sightings import joined
from facesig_spark.faces.tracking import Tracks, tracks_of
from facesig_spark.pipelines.batches import (
    distribute,
    map_batches,
    map_groups,
    parallelism,
    task_items,
)
from facesig_spark.pipelines.video.aside import SetAside
from facesig_spark.pipelines.video.model_choice import ModelChoice
from facesig_spark.sources import Split
from facesig_spark.sources.video_files import digest
from facesig_spark.stages import stage
from facesig_spark.tasks.columns import Columns
from facesig_spark.video.faults import UnreadableVideo
from facesig_spark.video.probing import Slice, probe

# A batch starts small, for an early estimate of the time left, and doubles. Twelve slices are an
# hour of video, or two minutes' work, beside which a commit is short.
FIRST_SLICES_PER_TASK, MAX_SLICES_PER_TASK = 2, 12
MAX_SLICES = 2400  # 200 hours, whose embeddings take about 100 MB on the driver
BAR = "Finding faces: {percentage:3.0f}% |{bar}| {desc}, {elapsed} so far, {remaining} left"

# Other failures of storage may pass, so they are left to Spark's retries.
FILE_FAULTS = (UnreadableVideo, FileNotFoundError, PermissionError)
_FOUND = "video_id STRING, found BINARY"


class Surveyed(NamedTuple):
    file: Split
    digest: str
    slices: list[Slice]
    fault: str | None


class Batch(NamedTuple):
    tracks: dict[str, Tracks]  # by video id, in order
    set_aside: list[SetAside]


def survey(spark: SparkSession, files: list[Split]) -> list[Surveyed]:
    """In order of video id."""

    def task(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        for file in task_items(batches):
            yield {"video_id": [file.video_id], "found": [pickle.dumps(_surveyed(file))]}

    rows = map_batches(distribute(spark, files, parallelism(spark)), task, _FOUND).collect()
    by_id = {file.video_id: file for file in files}
    return [Surveyed(by_id[name], *pickle.loads(found)) for name, found in sorted(rows)]


def _surveyed(file: Split) -> tuple[str, list[Slice], str | None]:
    try:
        return digest(file), probe(file.filesystem, file.paths[0]).slices, None
    except FILE_FAULTS as error:
        return "", [], reason_of(error)


def reason_of(error: Exception) -> str:
    if isinstance(error, OSError):
        return "the file is gone" if isinstance(error, FileNotFoundError) else "permission denied"
    return str(error)


def extracted(spark: SparkSession, files: list[Surveyed], model: ModelChoice) -> Iterator[Batch]:
    """The next batch starts once the caller is done with this one."""
    if not files:
        return
    done, total = 0, sum(item.file.size + 1 for item in files)
    # With `miniters` left to tqdm, it redraws between batches, and overstates the time left.
    style: dict[str, Any] = {"bar_format": BAR, "smoothing": 0, "miniters": 1}
    with tqdm(total=total, desc=f"0 of {len(files):,} files", **style) as bar:
        for batch in _batches(files, parallelism(spark)):
            yield _extract(spark, batch, model)
            done += len(batch)
            bar.set_description_str(f"{done:,} of {len(files):,} files", refresh=False)
            bar.update(sum(item.file.size + 1 for item in batch))


def _batches(files: list[Surveyed], tasks: int) -> Iterator[list[Surveyed]]:
    batch, slices, per_task = [], 0, FIRST_SLICES_PER_TASK
    for item in files:
        batch.append(item)
        slices += len(item.slices)
        if slices >= min(per_task * tasks, MAX_SLICES):
            yield batch
            batch, slices, per_task = [], 0, min(2 * per_task, MAX_SLICES_PER_TASK)
    if batch:
        yield batch


@stage("faces")
def _extract(spark: SparkSession, files: list[Surveyed], model: ModelChoice) -> Batch:
    found: dict[str, bytes] = {}
    if work := [(item.file, part) for item in files for part in item.slices]:
        seen = map_batches(distribute(spark, work, len(work)), partial(_sightings, model), _FOUND)
        found = dict(map_groups(seen, "video_id", _tracks, _FOUND).collect())
    batch = Batch({}, [])
    for file, _, _, fault in files:
        outcome = fault or pickle.loads(found[file.video_id])
        if isinstance(outcome, str):
            batch.set_aside.append(SetAside(file.origin, file.video_id, outcome))
        else:
            batch.tracks[file.video_id] = outcome
    return batch


def _sightings(model: ModelChoice, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    models = model.in_task()
    for file, part in task_items(batches):
        try:
            found = pickle.dumps(extract(file.filesystem, file.paths[0], part, models))
        except FILE_FAULTS as error:
            found = pickle.dumps(reason_of(error))
        yield {"video_id": [file.video_id], "found": [found]}


def _tracks(slices: pa.Table) -> Columns:
    """One unreadable slice sets its whole file aside."""
    videos = slices.group_by("video_id").aggregate([("found", "list")])
    found = []
    for video in videos["found_list"]:
        parts = list(map(pickle.loads, video.as_py()))
        faults = [part for part in parts if isinstance(part, str)]
        found.append(pickle.dumps(min(faults) if faults else tracks_of(joined(parts))))
    return {"video_id": videos["video_id"], "found": found}
