"""Every kernel, compiled with bounds checks, on footage that reaches the ends of its arrays.

numba must be told before it compiles, so the test runs this file as a program.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from footage import episode, noisy, part, quartets, spliced
from judging import NO_DECOYS, packed
from patterns import as_a_panel, on_a_beat

from facesig_spark.matching.lanes import first_at_least
from facesig_spark.settings import Settings
from facesig_spark.tasks import searches


def test_no_kernel_reads_or_writes_outside_its_arrays():
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "PYTHONPATH": paths}
    subprocess.run([sys.executable, __file__], env=os.environ | checked, check=True)


def awkward_footage():
    """Little of it, as code that is not optimised runs a hundred times slower."""
    rng, source = np.random.default_rng(0), episode(1, 1200)
    # Longer than one timeline, with footage on the seam.
    long = spliced(part(source, 0, 400), part(source, 400, 1200, at=7800))
    panel, beat = as_a_panel(rng, 4.0)[:18], on_a_beat(rng, 0.3)[:30]
    nested = quartets((0, 0, 900), (0, 5, 5), (0, 10, 20), (1, 899, 1000), (2, 0, 0.001))
    crowd = quartets(*((person, person / 9, 30 + person) for person in range(30)))
    videos = [long, part(source, 0, 150), panel, beat, nested, crowd, quartets()]
    queries = [
        *videos[2:],
        noisy(part(long, 0, 100), split=0.5, recogniser=0.3),
        noisy(part(long, 7900, 8300, speed=1.25), detector=2.0),
        noisy(part(long, 8450, 8600, at=-500, speed=0.8), deletion=0.4),
        spliced(part(long, 200, 260), part(long, 8000, 8060, at=5000)),
        quartets((0, 0, 1)),
    ]
    return queries, videos


def run_every_search():
    with pytest.raises(IndexError):
        first_at_least(np.zeros(1), 0, 9, 1.0)  # the checks are on

    named, videos = awkward_footage()
    queries = packed([*named, *(rows.assign(person=-1 - rows.person) for rows in named)])
    held = packed(videos).append_column("fresh", [[True] * len(videos)])
    usual = Settings.load()
    for findings in (
        searches.find_copies(usual, NO_DECOYS + 0.3, queries, held),
        searches.find_copies(
            Settings.load(any_speed=True, similarity="hard"),
            NO_DECOYS,
            queries.take([6, 7, 15]),
            held,
        ),
        searches.find_copies(Settings.load(exhaustive=True, top=3), NO_DECOYS, queries[:6], held),
        searches.find_copies(Settings.load(decide="overlap"), NO_DECOYS, queries, held),
        searches.find_in_seniors(usual, 1, held, held),
        searches.find_holders(usual, 2, queries, held),
    ):
        *_, segments = findings
        assert len(pa.table(segments))


if __name__ == "__main__":
    run_every_search()
