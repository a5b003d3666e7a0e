"""Simulated footage as pandas frames of quartets, and ways to edit it."""

import numpy as np
import pandas as pd

from facesig_spark.evaluation.appearances import QUARTET, draw_appearances
from facesig_spark.evaluation.noise import degrade
from facesig_spark.evaluation.options import Noise
from facesig_spark.signature.arrays import from_rows

CAST = np.arange(8)


def episode(seed, seconds=1200.0, cast=CAST):
    return pd.DataFrame(draw_appearances(np.random.default_rng(seed), np.asarray(cast), seconds))


def part(rows, start, end, at=0.0, speed=1.0):
    rows = rows[(rows.end > start) & (rows.start < end)].copy()
    rows[["start", "end"]] = at + (rows[["start", "end"]].clip(start, end) - start) / speed
    return rows


def spliced(*parts):
    return pd.concat(parts, ignore_index=True)


def noisy(rows, seed=0, **levels):
    quartets = np.array(list(rows.itertuples(index=False, name=None)), QUARTET)
    noise = Noise(**{"detector": 0.3, "recogniser": 0.03} | levels)
    return pd.DataFrame(degrade(np.random.default_rng(seed), quartets, CAST, noise))


def quartets(*rows):
    """From (person, start, end) or (person, start, end, confidence)."""
    return pd.DataFrame([(*row, 1.0)[:4] for row in rows], columns=list(QUARTET.names))


def signatures(*videos):
    rows = pd.concat(videos)
    owner = np.repeat(np.arange(len(videos)), [len(video) for video in videos])
    start, end = (
        np.rint(rows[name].to_numpy(float) * 1000).astype(int) for name in ("start", "end")
    )
    return from_rows(
        len(videos), owner, rows.person.to_numpy(int), start, end, rows.confidence.to_numpy(float)
    )


def table(**videos):
    rows = pd.concat([rows.assign(video_id=name) for name, rows in videos.items()])
    return rows.assign(person="p" + rows.person.astype(str)).round(3).reset_index(drop=True)


def saved(path, **videos):
    table(**videos).to_parquet(path)
    return str(path)
