"""Video files to tracks of faces and to motion, in Spark tasks, a batch of files at a time."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from pyarrow.fs import FileSystem
from pyspark.sql import DataFrame, SparkSession
from tqdm import tqdm

from facesig_spark.errors import InputError
from facesig_spark.faces.sightings import joined
from facesig_spark.faces.tracking import Tracks, tracks_of
from facesig_spark.pipelines.batches import (
    computed,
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
from facesig_spark.tasks.columns import Columns, from_rows, one_row
from facesig_spark.tasks.extraction import extract
from facesig_spark.tasks.motion.rows import CLIPS, STORED, clip_rows, stored_row
from facesig_spark.video.probing import Probe, probe

# A batch starts small, for an early estimate of the time left, and doubles. Twelve slices are an
# hour of video, or two minutes' work, beside which a commit is short.
FIRST_SLICES_PER_TASK, MAX_SLICES_PER_TASK = 2, 12
MAX_SLICES = 2400  # 200 hours, whose embeddings take about 100 MB on the driver
BAR = "Reading video: {percentage:3.0f}% |{bar}| {desc}, {elapsed} so far, {remaining} left"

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
    motion: DataFrame  # of the videos with tracks, as the catalogue keeps it
    clips: DataFrame  # of those, if they are queries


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


def extracted(
    spark: SparkSession, files: list[Surveyed], model: ModelChoice | None, are_queries: bool = False
) -> Iterator[Batch]:
    """The next batch starts once the caller is done with this one. No `model` finds no faces."""
    if not files:
        return
    done, total = 0, sum(item.file.size + 1 for item in files)
    # With `miniters` left to tqdm, it redraws between batches, and overstates the time left.
    style: dict[str, Any] = {"bar_format": BAR, "smoothing": 0, "miniters": 1}
    with tqdm(total=total, desc=f"0 of {len(files):,} files", **style) as bar:
        for batch in _batches(files, parallelism(spark)):
            yield _extract(spark, batch, model, are_queries)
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
def _extract(
    spark: SparkSession, files: list[Surveyed], model: ModelChoice | None, are_queries: bool
) -> Batch:
    work = [(item.file, part, item.probe.aspect) for item in files for part in item.probe.slices]
    read = partial(_slices, model, are_queries)
    slices = map_batches(distribute(spark, work, len(work)), read, f"{CLIPS}, found BINARY")
    slices = computed(slices, now=False) if are_queries else slices
    parts = slices.where("found IS NOT NULL").select("video_id", "aspect", "found")
    videos = computed(map_groups(parts, "video_id", _whole, f"{_FOUND}, {STORED}"), now=False)
    found: dict[str, bytes] = dict(videos.select("video_id", "found").collect())
    motion = videos.where("blocks IS NOT NULL").drop("found")
    clips = slices.where("found IS NULL").drop("found").join(motion, "video_id", how="left_semi")
    batch = Batch({}, {}, [], motion, clips)
    for video_id in (item.file.video_id for item in files):
        if isinstance(outcome := pickle.loads(found[video_id]), SetAside):
            batch.set_aside.append(outcome)
        else:
            batch.tracks[video_id], batch.lengths_ms[video_id] = outcome
    return batch


def _slices(
    model: ModelChoice | None, are_queries: bool, batches: Iterator[pa.RecordBatch]
) -> Iterator[Columns]:
    models = model.in_task() if model else None
    for file, part, aspect in task_items(batches):
        read = partial(extract, file.filesystem, file.paths[0], part, models, are_queries)
        found: Any = or_set_aside(file, read)
        if not isinstance(found, SetAside):
            if are_queries:
                for row in clip_rows(found.thumbnails, found.thumbnails_from_ms, aspect):
                    yield one_row(video_id=file.video_id, **row)
            found = part.start_ms, found.sightings, found.levels
        yield one_row(video_id=file.video_id, aspect=aspect, found=pickle.dumps(found))


def _whole(slices: pa.Table) -> Columns:
    """One unreadable slice sets its whole file aside."""
    rows = []
    for video_id, own in groupby(slices.to_pylist(), itemgetter("video_id")):
        parts = [(pickle.loads(row["found"]), row["aspect"]) for row in own]
        if faults := [part for part, _ in parts if isinstance(part, SetAside)]:
            # Failing storage can make a good file look damaged.
            fault = max(faults, key=lambda one: (one.may_pass, one.reason))
            rows.append({"video_id": video_id, "found": pickle.dumps(fault)})
            continue
        _, sightings, levels = zip(*sorted(part for part, _ in parts), strict=True)
        whole, motion = joined(sightings), stored_row(np.concatenate(levels), parts[0][1])
        found = pickle.dumps((tracks_of(whole), whole.end_ms))
        rows.append({"video_id": video_id, "found": found, **motion})
    return from_rows(rows)
