"""Frames and previews for as many listed rows as there is room and time for."""

import json
import time
from collections.abc import Iterator
from importlib.util import find_spec

import pyarrow as pa
from pyspark.sql import SparkSession

from facesig_spark.pipelines.batches import distribute, map_batches, parallelism, task_items
from facesig_spark.pipelines.report.listing import HOW_TO_SEE_MORE, in_turns
from facesig_spark.reporting.content import Pair
from facesig_spark.reporting.filming import Shot, filmed
from facesig_spark.reporting.playback import VideoFiles
from facesig_spark.tasks.columns import Columns

MAX_PICTURED = 500  # rows: about 20 MB of the page
MAX_PREVIEW_BYTES = 250 * 10**6
MAX_SECONDS = 600
ROWS_PER_ROUND = 16  # the limits are checked between rounds
NEEDS_EXTRA = 'Pictures need the video extra. In a clone of facesig, run: pip install ".[video]"'


def add_pictures(
    spark: SparkSession, pairs: list[Pair], files: VideoFiles
) -> tuple[dict[str, bytes], list[str]]:
    """Returns the previews by name, and what the page must say of the rows left without."""
    wanted = [pair for pair in in_turns(pairs) if _shots(pair, files)]
    if wanted and not all(map(find_spec, ("av", "PIL"))):
        return {}, [NEEDS_EXTRA]
    previews: dict[str, bytes] = {}
    done, deadline = 0, time.monotonic() + MAX_SECONDS
    while (
        (some := wanted[:MAX_PICTURED][done : done + ROWS_PER_ROUND])
        and sum(map(len, previews.values())) < MAX_PREVIEW_BYTES
        and time.monotonic() < deadline
    ):
        shots = [(turn, shot) for turn, pair in enumerate(some) for shot in _shots(pair, files)]
        shots.sort(key=lambda own: own[1].side)  # or one task would get every master
        work = distribute(spark, shots, parallelism(spark))
        columns = "turn INT, side STRING, pictures STRING, webm BINARY"
        for row in map_batches(work, _film, columns).toArrow().to_pylist():
            pictures = json.loads(row["pictures"])
            side = "query_pictures" if row["side"] == "query" else "video_pictures"
            some[row["turn"]][side] = pictures
            if row["webm"]:
                previews[pictures["preview"]] = row["webm"]
        done += len(some)
    if done == len(wanted):
        return previews, []
    return previews, [f"{done:,} of {len(wanted):,} rows have pictures. {HOW_TO_SEE_MORE}"]


def _shots(pair: Pair, files: VideoFiles) -> list[Shot]:
    at_hand = ((side, file) for side, file in files.of(pair).items() if file.is_at_hand())
    return [Shot(file, side, pair["segments"]) for side, file in at_hand]


def _film(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for turn, shot in task_items(batches):
        pictures, webm = filmed(shot)
        yield {
            "turn": [turn],
            "side": [shot.side],
            "pictures": [json.dumps(pictures)],
            "webm": [webm],
        }
