"""Who appears when in a film or an episode: the scene and shot model of the paper's section 4.1.

Each video has a random stream of its own, so any one can be drawn alone, in any task.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from facesig_spark.evaluation.options import Archive

QUARTET = np.dtype([("person", "i8"), ("start", "f8"), ("end", "f8"), ("confidence", "f8")])
SHORTEST = 0.2  # seconds: the paper's system looks at five frames a second

PERSONS_PER_VIDEO = 10  # in the pool that casts are drawn from
FILM_CAST = 20
EPISODES, REGULARS, GUESTS = 250, 8, 4

SHOTS_PER_SCENE = 25
ESTABLISHING = 1 - 0.5 * 3**0.5, 1 + 0.5 * 3**0.5  # seconds: uniform, mean 1 and deviation 0.5
ACTION = 3.5  # seconds
SCENE_PLACES, PLACE_FILLED = 4, 0.625  # the binomial nearest to mean 2.5 and deviation 1
FACE_SIZE = 0.15  # of the frame
AT_THE_CUT, MARGIN = 0.8, 2.0  # the share of edges that lie on a cut; the others' mean distance


class Video(NamedTuple):
    cast: np.ndarray
    quartets: np.ndarray  # of QUARTET, ordered by start


def draw_video(archive: Archive, number: int) -> Video:
    rng = np.random.default_rng([archive.seed, number])
    cast = _draw_cast(rng, archive, number)
    return Video(cast, draw_appearances(rng, cast, 60 * archive.minutes))


def _draw_cast(rng: Generator, archive: Archive, number: int) -> np.ndarray:
    pool = max(FILM_CAST, PERSONS_PER_VIDEO * archive.videos)
    if archive.shape == "films":
        return rng.choice(pool, FILM_CAST, replace=False)
    show = number % archive.videos // EPISODES if archive.shape == "series" else 0
    return np.append(
        pool + show * REGULARS + np.arange(REGULARS), rng.choice(pool, GUESTS, replace=False)
    )


def draw_cuts(rng: Generator, seconds: float) -> np.ndarray:
    """The shots' bounds, from 0 to `seconds`."""
    cuts = np.zeros(1)
    while cuts[-1] < seconds:
        count = 1 + int(seconds / 4)
        lengths = rng.uniform(*ESTABLISHING, count) + rng.exponential(ACTION, count)
        cuts = np.append(cuts, cuts[-1] + lengths.cumsum())
    return np.append(cuts[cuts < seconds], seconds)


def draw_appearances(rng: Generator, cast: np.ndarray, seconds: float) -> np.ndarray:
    """A person appears at most once in a shot: the paper gives no count of returns."""
    cuts = draw_cuts(rng, seconds)
    shots = len(cuts) - 1
    scene = np.searchsorted(rng.poisson(SHOTS_PER_SCENE, shots).cumsum(), np.arange(shots), "right")
    scenes = scene[-1] + 1

    claim = rng.random(len(cast)) * rng.random((scenes, len(cast)))
    players = cast[np.argsort(-claim)[:, :SCENE_PLACES]]
    in_scene = rng.binomial(SCENE_PLACES, PLACE_FILLED, scenes)
    importance = rng.random(players.shape) * (np.arange(SCENE_PLACES) < in_scene[:, None])

    foremost = np.argsort(-importance[scene] * rng.random((shots, SCENE_PLACES)))
    shot, rank = np.nonzero(np.arange(SCENE_PLACES) < rng.binomial(in_scene[scene], 0.5)[:, None])
    late, early = rng.exponential(MARGIN, (2, len(shot))) * (
        rng.random((2, len(shot))) >= AT_THE_CUT
    )
    face_size = rng.rayleigh(FACE_SIZE, shots)[shot] * rng.uniform(0, 2, len(shot))

    quartets = np.empty(len(shot), QUARTET)
    quartets["person"] = players[scene[shot], foremost[shot, rank]]
    quartets["start"], quartets["end"] = cuts[shot] + late, cuts[shot + 1] - early
    # The paper says only that a larger face is easier to recognise.
    quartets["confidence"] = np.minimum(0.3 + 2 * face_size, 1)
    return as_observed(quartets)


def as_observed(quartets: np.ndarray) -> np.ndarray:
    """Those long enough to be seen, ordered by start."""
    seen = quartets[quartets["end"] - quartets["start"] >= SHORTEST]
    return seen[np.argsort(seen["start"], kind="stable")]
