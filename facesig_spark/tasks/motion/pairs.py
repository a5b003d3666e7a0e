"""The reduce of dedup: what a video shares with its seniors, by faces and motion together."""

import math

import pyarrow as pa

from facesig_spark.settings import Settings
from facesig_spark.tasks.columns import Columns, from_rows
from facesig_spark.tasks.motion.combining import combined
from facesig_spark.tasks.motion.verdicts import (
    FACES,
    PLACE,
    WITNESS,
    by_query_and_kind,
    evalues,
    holders_of,
    proposal,
    recurs,
)


def shared_footage(settings: Settings, log_size: float, table: pa.Table) -> Columns:
    """Rows of `segments`. Those of recurring footage have a `stretch` that names it."""
    segments = []
    for junior, rows in by_query_and_kind(table):
        holders = holders_of(rows[PLACE] + rows[WITNESS], log_size)
        for finding in combined(rows[PLACE], map(proposal, rows[FACES]), log_size):
            if finding.log_evalue(log_size) <= math.log(settings.max_evalue):
                is_recurring = recurs(finding, holders, settings.recurring_in)
                segment = {
                    "video_a": finding.video_id,
                    "video_b": junior,
                    "a_start": max(0, finding.video_time(finding.start)),
                    "a_end": finding.video_time(finding.end),
                    "b_start": finding.start,
                    "b_end": finding.end,
                    "speed": finding.speed,
                    "stretch": f"{finding.start:.0f} {junior}" if is_recurring else None,
                }
                segments.append(segment | evalues(finding, log_size))
    return from_rows(segments)
