"""Footage of other kinds than drama, above all those in which unrelated videos look alike."""

from itertools import pairwise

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


def with_wide_shots(rng, cast, seconds=600):
    """Close-ups between shots of the whole cast."""
    cuts = rng.uniform(2, 8, seconds // 5).cumsum()
    shots = enumerate(pairwise(cuts))
    return quartets(
        *(
            (person, *shot)
            for number, shot in shots
            for person in ([rng.integers(cast)] if number % 3 else range(cast))
        )
    )


def in_running_order(day, slip=0.2, guest_share=0.75):
    """The same slots every day, for two presenters and for guests who are new each day."""
    order, today = np.random.default_rng(0), np.random.default_rng(1000 + day)
    slots = (order.uniform(1, 12, 120).cumsum() + today.normal(0, slip, 120)).reshape(-1, 2)
    guests = 100 * (day + 1) + np.arange(60) // 3
    persons = np.where(order.random(60) < guest_share, guests, order.integers(2, size=60))
    return quartets(*zip(persons, *slots.T, strict=True))


def out_of_step(rows, rng, seconds):
    """Each face is noticed a little late, and lost a little early."""
    late, early = abs(rng.normal(0, seconds, (2, len(rows))))
    return rows.assign(start=rows.start + late, end=rows.end - early).query("start < end")


def meeting(seed, turns=300):
    rng = np.random.default_rng(seed)
    edges = (0.3 + rng.exponential(np.tile([1.0, 3.0], turns))).cumsum().reshape(-1, 2)
    return quartets(*zip(rng.integers(4, size=turns), *edges.T, strict=True))


def diarised(rows, seed=0, error=0.04):
    """Many edges are wrong, and half of the speech goes to labels of its own."""
    rng = np.random.default_rng(seed)
    rows = rows[rng.random(len(rows)) < 0.8]
    is_wrong, length = rng.random((2, len(rows))) < 0.4, rows.end - rows.start
    late, early = rng.normal(0, error, is_wrong.shape) + is_wrong * rng.uniform(
        0.2, 0.45, is_wrong.shape
    ) * [length, length]
    person = rows.person + 1000 * (rng.random(len(rows)) < 0.5)
    rows = rows.assign(person=person, start=rows.start + late, end=rows.end - early)
    return rows.query("start < end")


def with_free_reports(day):
    """Only the presenter keeps to the running order."""
    order, today, rows, now = np.random.default_rng(0), np.random.default_rng(1 + day), [], 0.0
    while now < 900:
        link, report = order.uniform(10, 40), order.uniform(30, 70)
        rows.append((0, *today.normal([now, now + link], 0.3)))
        cuts = now + link + 2 + np.append(0, today.uniform(5, 12, 14).cumsum())
        now += link + report
        guests = len(rows) + today.integers(2, size=14)
        shots = zip(guests, cuts[:-1], cuts[1:] - today.uniform(1, 3, 14), strict=True)
        rows += [shot for shot in shots if shot[2] < now - 2]
    return quartets(*rows).query("start > 0")
