"""The map: some queries against one shard of the table `motion`, and opinions on faces' places."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from facesig_spark.motion.proposals import opinion
from facesig_spark.motion.search import search
from facesig_spark.motion.significance import score_of_a_copy
from facesig_spark.signature.motion import Clip
from facesig_spark.signature.order import longest_first
from facesig_spark.tasks.columns import Columns, from_rows, one_row
from facesig_spark.tasks.motion.rows import Row, clips_of, motion_of

PLACES = """
    query_id STRING, video_id STRING, offset DOUBLE, speed DOUBLE, query_start DOUBLE,
    query_end DOUBLE, score DOUBLE, similarity DOUBLE, is_reframed BOOLEAN
"""
OPINIONS = "proposal BIGINT, score DOUBLE, seconds_alike DOUBLE, seconds_unlike DOUBLE"
SECONDS_AT_ONCE = 600  # of queries


def places(only_seniors: bool, batches: Iterable[pa.RecordBatch]) -> Iterator[Columns]:
    """The videos come first, by seniority, and then the queries."""
    videos: list[Row] = []
    for are_queries, rows in groupby(_rows(batches), itemgetter("is_query")):
        if are_queries:
            yield from _searched(rows, videos, only_seniors)
        else:
            videos = list(rows)


def _searched(queries: Iterator[Row], videos: list[Row], only_seniors: bool) -> Iterator[Columns]:
    motions = list(map(motion_of, videos))
    for some in _in_batches(queries):
        owners, clips = zip(*some, strict=True)
        seniors = [_count_seniors(owner, videos) for owner in owners] if only_seniors else None
        if found := search(clips, motions, seniors):
            yield from_rows(
                [
                    {
                        "query_id": owners[place.clip]["video_id"],
                        "video_id": videos[place.video]["video_id"],
                        "offset": place.offset,
                        "speed": place.speed,
                        "query_start": place.start,
                        "query_end": place.end,
                        "score": place.score,
                        "similarity": place.similarity,
                        "is_reframed": place.is_reframed,
                    }
                    for place in found
                ]
            )


def _count_seniors(query: Row, videos: list[Row]) -> int:
    return bisect_left(videos, _seniority(query), key=_seniority)


def _seniority(video: Row) -> tuple[int, str]:
    return longest_first(video["length_ms"], video["video_id"])


def _in_batches(queries: Iterator[Row]) -> Iterator[list[tuple[Row, Clip]]]:
    batch, seconds = [], 0.0
    for query in queries:
        for clip in clips_of(query):
            batch.append((query, clip))
            seconds += clip.seconds
            if seconds >= SECONDS_AT_ONCE:
                yield batch
                batch, seconds = [], 0
    if batch:
        yield batch


def capacities(batches: Iterable[pa.RecordBatch]) -> Iterator[Columns]:
    """For each part of a query: where it ends, and what a copy of it would score."""
    for query in _rows(batches):
        for clip in clips_of(query):
            end = clip.start_ms / 1000 + clip.seconds
            yield one_row(query_id=query["video_id"], query_end=end, score=score_of_a_copy(clip))


def opinions(batches: Iterable[pa.RecordBatch]) -> Iterator[Columns]:
    """A row has a proposal, a part of its query, and its video's motion as a struct."""
    for row in _rows(batches):
        video = motion_of(row["video"])
        for clip in clips_of(row):
            said = opinion(
                clip, video, row["offset"], row["speed"], row["query_start"], row["query_end"]
            )
            yield one_row(proposal=row["proposal"], **said._asdict())


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[Row]:
    """One at a time, as a row may be megabytes."""
    for batch in batches:
        for number in range(len(batch)):
            yield batch.slice(number, 1).to_pylist()[0]
