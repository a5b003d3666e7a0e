"""Cutting signatures down to the stretches that a page draws. This runs in Spark's tasks."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from facesig_spark.signature.packed import unpack
from facesig_spark.tasks.columns import Columns

QUARTETS_PER_SIDE = 10_000
CUTS = """
    turn INT, side STRING, quartets INT, until DOUBLE,
    persons ARRAY<BIGINT>, names ARRAY<STRING>, steps ARRAY<ARRAY<BIGINT>>
"""


def cut(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    """Each row is a signature with its `requests`: a turn, a side, and windows in seconds."""
    for batch in filter(len, batches):
        signatures, cuts = unpack(pa.table(batch)), []
        for index, requests in enumerate(batch["requests"].to_pylist()):
            lanes = slice(*signatures.first_lane[index : index + 2])
            bounds = signatures.first_quartet[lanes.start : lanes.stop + 1]
            own = slice(bounds[0], bounds[-1])
            times = np.column_stack([signatures.start_ms[own], signatures.end_ms[own]])
            lane_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            persons, names = signatures.person[lanes], batch["names"][index].as_py()
            for request in requests:
                kept, until = _within(times, request["windows"])
                present, first = np.unique(lane_of[kept], return_index=True)
                by_lane = np.split(times[kept], first)[1:]
                cuts.append(
                    {
                        "turn": request["turn"],
                        "side": request["side"],
                        "quartets": len(kept),
                        "until": until,
                        "persons": persons[present].tolist(),
                        "names": [names[lane] if names else None for lane in present],
                        "steps": [np.diff(lane.ravel(), prepend=0).tolist() for lane in by_lane],
                    }
                )
        yield {name: [own[name] for own in cuts] for name in cuts[0]}


def _within(times: np.ndarray, windows: list[list[float]]) -> tuple[np.ndarray, float | None]:
    """The quartets that touch a window, or the earliest of them and when the others begin."""
    touches = np.zeros(len(times), bool)
    for low, high in windows:
        touches |= (times[:, 1] >= low * 1000) & (times[:, 0] <= high * 1000)
    kept = np.flatnonzero(touches)
    if len(kept) <= QUARTETS_PER_SIDE:
        return kept, None
    by_start = kept[np.argsort(times[kept, 0], kind="stable")]
    return np.sort(by_start[:QUARTETS_PER_SIDE]), times[by_start[QUARTETS_PER_SIDE], 0] / 1000
