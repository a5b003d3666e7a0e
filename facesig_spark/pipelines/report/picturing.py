"""Frames and previews for as many listed rows as there is room and time for."""

import json
import time
from collections.abc import Iterator
from functools import partial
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
ROWS_PER_ROUND = 16  # the bytes are counted between rounds
_FILMED = "turn INT, side STRING, pictures STRING, webm BINARY"
NEEDS_EXTRA = 'Pictures need the video extra. In a clone of facesig, run: pip install ".[video]"'


def add_pictures(
    spark: SparkSession, pairs: list[Pair], files: VideoFiles
) -> tuple[dict[str, bytes], list[str]]:
    """Returns the previews by name, and what the page must say of the rows left without."""
    wanted = [pair for pair in in_turns(pairs) if _shots(pair, files)]
    if wanted and not all(map(find_spec, ("av", "PIL"))):
        return {}, [NEEDS_EXTRA]
    previews: dict[str, bytes] = {}
    deadline = time.monotonic() + MAX_SECONDS
    for first in range(0, min(len(wanted), MAX_PICTURED), ROWS_PER_ROUND):
        seconds_left = deadline - time.monotonic()
        if seconds_left < 0 or sum(map(len, previews.values())) > MAX_PREVIEW_BYTES:
            break
        some = wanted[:MAX_PICTURED][first : first + ROWS_PER_ROUND]
        previews |= _picture(spark, some, files, seconds_left)
    done = sum("query_pictures" in pair or "video_pictures" in pair for pair in wanted)
    if done == len(wanted):
        return previews, []
    return previews, [f"{done:,} of {len(wanted):,} rows have pictures. {HOW_TO_SEE_MORE}"]


def _picture(
    spark: SparkSession, pairs: list[Pair], files: VideoFiles, seconds: float
) -> dict[str, bytes]:
    shots = [(turn, shot) for turn, pair in enumerate(pairs) for shot in _shots(pair, files)]
    shots.sort(key=lambda own: own[1].side)  # or one task would get every master
    work = distribute(spark, shots, parallelism(spark))
    previews = {}
    for row in map_batches(work, partial(_film, seconds), _FILMED).toArrow().to_pylist():
        pictures = json.loads(row["pictures"])
        pairs[row["turn"]]["query_pictures" if row["side"] == "query" else "video_pictures"] = (
            pictures
        )
        if row["webm"]:
            previews[pictures["preview"]] = row["webm"]
    return previews


def _shots(pair: Pair, files: VideoFiles) -> list[Shot]:
    at_hand = ((side, file) for side, file in files.of(pair).items() if file.is_at_hand())
    return [Shot(file, side, pair["segments"]) for side, file in at_hand]


def _film(seconds: float, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    deadline = time.monotonic() + seconds
    for turn, shot in task_items(batches):
        if time.monotonic() > deadline:
            return
        pictures, webm = filmed(shot)
        yield {
            "turn": [turn],
            "side": [shot.side],
            "pictures": [json.dumps(pictures)],
            "webm": [webm],
        }
