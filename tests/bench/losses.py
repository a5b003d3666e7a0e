"""What `refit` minimises. It prints each query's loss: 1 for a miss, and more for a false match."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from footage import episode, noisy, part
from judging import accepted
from patterns import diarised, in_running_order, meeting, out_of_step, with_wide_shots

FALSE_MATCH = 20  # misses
VIDEOS, EXCERPTS = 40, 12  # as many videos again are left out of the catalogue


def simulated(make, degrade, lengths):
    rng, videos = np.random.default_rng(0), [make(seed) for seed in range(2 * VIDEOS)]
    sources = np.repeat(np.arange(len(videos)), EXCERPTS)
    queries = []
    for number, source in enumerate(sources):
        length = lengths[number % len(lengths)]
        start = rng.uniform(0, videos[source].end.max() - length)
        queries.append(degrade(part(videos[source], start, start + length), number))
    return queries, videos[:VIDEOS], np.where(sources < VIDEOS, sources, -1)


def stored(folder):
    sides = [pd.read_parquet(folder / f"{name}.parquet") for name in ("queries", "catalogue")]
    names = pd.Index(pd.concat(sides).person.unique())
    queries, videos = (
        dict(list(rows.assign(person=names.get_indexer(rows.person)).groupby("video_id")))
        for rows in sides
    )
    truth = pd.read_csv(folder / "truth.csv", dtype=str).set_index("query_id").video_id
    sources = pd.Index(videos).get_indexer(truth[list(queries)])
    return list(queries.values()), list(videos.values()), sources


def workloads(folders):
    def by_a_detector(rows, seed):
        return noisy(rows, seed, detector=1.0 + seed // 2 % 2, recogniser=0.08)

    def by_a_tracker(rows, seed):
        return out_of_step(rows, np.random.default_rng(seed), 0.2)

    yield simulated(episode, by_a_detector, (60, 120))
    yield simulated(meeting, diarised, (45, 90))
    yield simulated(
        lambda seed: with_wide_shots(np.random.default_rng(seed), 12), by_a_tracker, (60,)
    )
    yield simulated(in_running_order, by_a_tracker, (300,))
    yield from map(stored, folders)


def losses(queries, videos, sources):
    rows = accepted(queries, videos, with_decoys=True)
    is_right = rows.video.to_numpy(int) == sources[rows["query"]]
    found, wrong = (
        np.isin(range(len(queries)), rows["query"][flags]) for flags in (is_right, ~is_right)
    )
    return ((sources >= 0) & ~found) + FALSE_MATCH * wrong


if __name__ == "__main__":
    for workload in workloads(map(Path, sys.argv[1:])):
        print(*losses(*workload))
