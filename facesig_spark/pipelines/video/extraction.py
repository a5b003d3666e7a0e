"""Video files to tracks of faces, in Spark tasks, a batch of files at a time."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
from pyarrow.fs import FileSystem
from pyspark.sql import SparkSession
from tqdm import tqdm

from facesig_spark.errors import InputError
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
from facesig_spark.pipelines.video.model_choice import ModelChoice
from facesig_spark.sources import Split
from facesig_spark.sources.failures import SetAside, reason_of, retried
from facesig_spark.sources.listing import place_of
from facesig_spark.sources.video_files import digest
from facesig_spark.stages import stage
from facesig_spark.tasks.columns import Columns
from facesig_spark.video.probing import Probe, probe

# A batch starts small, for an early estimate of the time left, and doubles. Twelve slices are an
# hour of video, or two minutes' work, beside which a commit is short.
FIRST_SLICES_PER_TASK, MAX_SLICES_PER_TASK = 2, 12
MAX_SLICES = 2400  # 200 hours, whose embeddings take about 100 MB on the driver
BAR = "Finding faces: {percentage:3.0f}% |{bar}| {desc}, {elapsed} so far, {remaining} left"

_FOUND = "video_id STRING, found BINARY"

Found = TypeVar("Found")


class Surveyed(NamedTuple):
    file: Split
    path: str  # where it truly is
    digest: str
    probe: Probe


class Batch(NamedTuple):
    tracks: dict[str, Tracks]  # by video id, in order
    lengths_ms: dict[str, int]
    set_aside: list[SetAside]


def or_set_aside(file: Split, read: Callable[[], Found]) -> Found | SetAside:
    """Whatever one file raises, the others go on."""
    try:
        return retried(read)
    except (InputError, OSError) as error:
        return SetAside(file.origin, file.video_id, reason_of(error), isinstance(error, OSError))


def survey(spark: SparkSession, files: list[Split]) -> tuple[list[Surveyed], list[SetAside]]:
    """In order of video id."""

    def task(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        for file in task_items(batches):
            found = or_set_aside(file, partial(_surveyed, file.filesystem, file.paths[0]))
            yield {"video_id": [file.video_id], "found": [pickle.dumps(found)]}

    rows = map_batches(distribute(spark, files, parallelism(spark)), task, _FOUND).collect()
    by_id, good, bad = {file.video_id: file for file in files}, [], []
    for video_id, pickled in sorted(rows):
        if isinstance(found := pickle.loads(pickled), SetAside):
            bad.append(found)
        else:
            good.append(Surveyed(by_id[video_id], *found))
    return good, bad


def _surveyed(filesystem: FileSystem, path: str) -> tuple[str, str, Probe]:
    return place_of(filesystem, path), digest(filesystem, path), probe(filesystem, path)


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
        slices += len(item.probe.slices)
        if slices >= min(per_task * tasks, MAX_SLICES):
            yield batch
            batch, slices, per_task = [], 0, min(2 * per_task, MAX_SLICES_PER_TASK)
    if batch:
        yield batch


@stage("faces")
def _extract(spark: SparkSession, files: list[Surveyed], model: ModelChoice) -> Batch:
    work = [(item.file, part) for item in files for part in item.probe.slices]
    seen = map_batches(distribute(spark, work, len(work)), partial(_sightings, model), _FOUND)
    found: dict[str, bytes] = dict(map_groups(seen, "video_id", _tracks, _FOUND).collect())
    batch = Batch({}, {}, [])
    for video_id in (item.file.video_id for item in files):
        if isinstance(outcome := pickle.loads(found[video_id]), SetAside):
            batch.set_aside.append(outcome)
        else:
            batch.tracks[video_id], batch.lengths_ms[video_id] = outcome
    return batch


def _sightings(model: ModelChoice, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    models = model.in_task()
    for file, part in task_items(batches):
        found = or_set_aside(file, partial(extract, file.filesystem, file.paths[0], part, models))
        yield {"video_id": [file.video_id], "found": [pickle.dumps(found)]}


def _tracks(slices: pa.Table) -> Columns:
    """One unreadable slice sets its whole file aside."""
    videos = slices.group_by("video_id").aggregate([("found", "list")])
    found = []
    for video in videos["found_list"]:
        parts = list(map(pickle.loads, video.as_py()))
        if faults := [part for part in parts if isinstance(part, SetAside)]:
            # Failing storage can make a good file look damaged.
            found.append(pickle.dumps(max(faults, key=lambda one: (one.may_pass, one.reason))))
        else:
            whole = joined(parts)
            found.append(pickle.dumps((tracks_of(whole), whole.end_ms)))
    return {"video_id": videos["video_id"], "found": found}
