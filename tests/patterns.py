"""Footage so regular that unrelated videos look alike."""

import numpy as np
from footage import quartets


def on_a_beat(rng, beat):
    cuts = np.arange(201) * beat
    return quartets(*zip(rng.integers(2, size=200), cuts, cuts[1:], strict=False))


def on_a_grid(rng, step):
    cuts = (1 + rng.poisson(2, 201)).cumsum() * step
    return quartets(*zip(np.arange(200) % 2, cuts, cuts[1:], strict=False))


def as_a_dialogue(rng, mean):
    cuts = (0.5 + rng.exponential(mean, 201)).cumsum()
    return quartets(*zip(np.arange(200) % 2, cuts, cuts[1:], strict=False))


def as_a_panel(rng, mean):
    cuts = (0.5 + rng.exponential(mean, 202)).cumsum()
    return quartets(*[(person, *shot) for shot in cuts.reshape(-1, 2) for person in range(6)])


def in_a_loop(rng, seconds):
    cuts = rng.uniform(0, 9) + np.append(0, np.tile(np.array([2, 3, 5]) * seconds, 60).cumsum())
    return quartets(*zip(np.arange(180) % 3, cuts, cuts[1:], strict=False))
