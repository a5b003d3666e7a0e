"""What a task finds in a shard, and what the driver is spared."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
from footage import part
from judging import NO_DECOYS, SERIES, SOURCE, gathered, packed

from facesig_spark.settings import Settings
from facesig_spark.signature.order import longest_first
from facesig_spark.tasks.columns import order_by
from facesig_spark.tasks.searches import find_copies, find_in_seniors


def test_the_longest_video_comes_first_and_the_id_breaks_a_tie():
    lengths, ids = np.array([5, 9, 5, 7]), pa.array(["c", "d", "a", "b"])
    assert ids.take(order_by(*longest_first(lengths, ids))).to_pylist() == ["d", "b", "a", "c"]


def test_findings_do_not_depend_on_the_order_in_which_videos_are_stored():
    queries, videos = packed([part(SOURCE, 400, 600)]), packed(SERIES[5:10])
    stored, reverse = (
        gathered(find_copies(Settings.load(), NO_DECOYS + 9, queries, held))
        for held in (videos, videos[::-1])
    )
    assert stored.equals(reverse)
    assert "00002" in stored["video_id"].to_pylist()


def test_in_a_self_join_a_video_is_sought_only_in_its_seniors():
    videos = packed([part(SOURCE, 100, 500), SOURCE, SOURCE])
    videos = videos.append_column("fresh", [[True] * 3])
    found = gathered(find_in_seniors(Settings.load(), 8, videos, videos)).to_pandas()
    pairs = zip(found.query_id.astype(int), found.video_id.astype(int), strict=True)
    assert sorted(pairs) == [(0, 1), (0, 2), (2, 1)]


def test_the_driver_does_not_load_numba():
    modules = "sys, facesig_spark.pipelines.match, facesig_spark.pipelines.dedup"
    code = f"import {modules}; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
