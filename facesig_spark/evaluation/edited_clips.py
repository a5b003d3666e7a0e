"""What share of edited clips `match` finds, cut from the files behind a catalogue."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError
from facesig_spark.evaluation.options import Sampling
from facesig_spark.evaluation.results import Table
from facesig_spark.faces import require_extra
from facesig_spark.pipelines.batches import distribute, map_batches, parallelism, task_items
from facesig_spark.pipelines.match import match
from facesig_spark.pipelines.video import known_files
from facesig_spark.settings import Settings
from facesig_spark.sources.video_files import file_at
from facesig_spark.tasks.columns import Columns


def clip_tables(
    spark: SparkSession,
    catalogue: Catalogue,
    sampling: Sampling,
    settings: Settings,
    scratch: str | Path | None,
) -> dict[str, Table]:
    """There are none if the catalogue knows no file that is long enough and still there."""
    if not catalogue.files("video_files"):
        return {}
    require_extra(catalogue.location.shown)
    clips = _chosen(known_files.current(spark, catalogue), sampling)
    if clips.empty:
        return {}
    with TemporaryDirectory(prefix="clips-", dir=scratch) as folder:
        items = distribute(spark, clips.to_dict("records"), parallelism(spark))
        if not map_batches(items, partial(_write, folder), "query_id STRING").count():
            return {}
        rows = match(spark, catalogue.location.shown, folder, settings=settings).toPandas()
    return _tables(clips, rows)


def _chosen(files: DataFrame, sampling: Sampling) -> pd.DataFrame:
    """The videos take turns, so that one long recording doesn't stand for the catalogue."""
    from facesig_spark.video.reposts import EDITS

    random = np.random.default_rng(sampling.seed)
    clips: list[tuple] = []
    shuffled = F.xxhash64("video_id", F.lit(sampling.seed))
    for seconds in sampling.clip_lengths:
        some = files.where(F.col("length_ms") >= 1000 * seconds).orderBy(shuffled)
        there = known_files.with_presence(some.limit(sampling.clips)).where("is_there")
        sources = sorted(there.select("video_id", "path", "length_ms").collect())
        edits = random.permutation(np.resize(list(EDITS), sampling.clips)).tolist()
        for edit, (source, path, length_ms) in zip(edits, cycle(sources)):
            start_ms = int(random.integers(length_ms - 1000 * seconds + 1))
            clips.append((f"clip{len(clips)}", source, path, start_ms, seconds, edit))
    return pd.DataFrame(clips, columns=["query_id", "source", "path", "start_ms", "length", "edit"])


def _write(folder: str, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    from facesig_spark.video.reposts import repost

    for clip in task_items(batches):
        with suppress(InputError):  # it then counts neither as found nor as missed
            length_ms = 1000 * clip["length"]
            content = repost(*file_at(clip["path"]), clip["start_ms"], length_ms, clip["edit"])
            Path(folder, f"{clip['query_id']}.mp4").write_bytes(content)
            yield {"query_id": [clip["query_id"]]}


def _tables(clips: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Table]:
    rows = rows.merge(clips, on="query_id")
    is_source = rows.video_id == rows.source
    flags = {"found": rows.accepted & is_source, "accepted elsewhere": rows.accepted & ~is_source}
    shares = 100 * rows.assign(**flags).groupby(["length", "edit", "query_id"])[[*flags]].max()
    by_length = shares.groupby("length")
    return {
        "clips": Table(
            "Edited clips of the video files, by length (s). Rates are percentages. A clip that "
            "is accepted elsewhere shows footage that the catalogue holds twice, or is an error.",
            by_length.mean().assign(clips=by_length.size())[["clips", *flags]],
        ),
        "edits": Table(
            "Those clips found (%), by edit and length (s).",
            shares.found.groupby(["edit", "length"]).mean().unstack(),
        ),
    }
