"""What a detector, tracker and recogniser get wrong: the seven errors of section 4.2."""

import numpy as np
from numpy.random import Generator

from facesig_spark.evaluation.appearances import SHORTEST, as_observed
from facesig_spark.evaluation.options import Noise

BRIDGEABLE = 2.0  # seconds
LOST_FOR = 0.5  # seconds, on average, until the detector finds a face again
LEAST_CONFIDENCE = 0.05


def degrade(rng: Generator, quartets: np.ndarray, cast: np.ndarray, noise: Noise) -> np.ndarray:
    """Errors strike in the order of a real system's stages. Wrong names come from `cast`."""
    if not len(quartets):
        return quartets
    invented = _invented(rng, quartets, cast, noise.spurious)
    detected = quartets[rng.random(len(quartets)) >= noise.deletion]
    tracks = np.concatenate(
        [_split(rng, _merged(rng, detected, noise.merge), noise.split), invented]
    )

    tracks["start"] += rng.exponential(noise.detector, len(tracks))
    tracks["end"] += rng.normal(0, noise.detector, len(tracks))
    _misname(rng, tracks, cast, noise.recogniser)
    if noise.confidence:
        error = rng.normal(0, noise.confidence, len(tracks))
        tracks["confidence"] = np.clip(tracks["confidence"] + error, LEAST_CONFIDENCE, 1)
    return as_observed(tracks)


def _invented(rng: Generator, quartets: np.ndarray, cast: np.ndarray, rate: float) -> np.ndarray:
    """Anyone, anywhere, but as long and as confident as a true quartet."""
    invented = rng.choice(quartets, rng.poisson(rate * len(quartets)))
    lengths = invented["end"] - invented["start"]
    room = quartets["end"].max() - quartets["start"].min() - lengths
    invented["person"] = rng.choice(cast, len(invented))
    invented["start"] = quartets["start"].min() + room * rng.random(len(invented))
    invented["end"] = invented["start"] + lengths
    return invented


def _merged(rng: Generator, quartets: np.ndarray, chance: float) -> np.ndarray:
    rows = quartets[np.lexsort((quartets["start"], quartets["person"]))]
    continues = np.zeros(len(rows), bool)
    continues[1:] = (np.diff(rows["person"]) == 0) & (
        rows["start"][1:] - rows["end"][:-1] <= BRIDGEABLE
    )
    first = np.flatnonzero(~(continues & (rng.random(len(rows)) < chance)))
    tracks = rows[first]
    tracks["end"] = np.maximum.reduceat(rows["end"], first)
    return tracks


def _split(rng: Generator, quartets: np.ndarray, rate: float) -> np.ndarray:
    """A long appearance breaks more often than a short one, and a doubtful one than a clear one."""
    lengths = quartets["end"] - quartets["start"]
    breaks = rng.poisson(rate * lengths * (1.5 - quartets["confidence"]))
    owner = np.repeat(np.arange(len(quartets)), breaks)
    lost = quartets["start"][owner] + lengths[owner] * rng.random(len(owner))
    lost = lost[np.lexsort((lost, owner))]
    pieces, before = np.repeat(quartets, breaks + 1), owner + np.arange(len(owner))
    pieces["end"][before] = lost
    pieces["start"][before + 1] = lost + rng.uniform(SHORTEST, 2 * LOST_FOR - SHORTEST, len(lost))
    return pieces


def _misname(rng: Generator, quartets: np.ndarray, cast: np.ndarray, chance: float) -> None:
    if len(cast) > 1:
        wrong, cast = rng.random(len(quartets)) < chance, np.sort(cast)
        own = np.searchsorted(cast, quartets["person"][wrong])
        quartets["person"][wrong] = cast[(own + rng.integers(1, len(cast), len(own))) % len(cast)]
