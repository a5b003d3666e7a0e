"""Video is divided by its work, and a slow file leaves no core idle."""

import threading
import time
from contextlib import closing

import pytest

from facesig_spark.pipelines.video import ahead
from facesig_spark.pipelines.video.ahead import MOST_AHEAD, run_ahead
from facesig_spark.pipelines.video.batching import batches_of, tasks_of
from facesig_spark.pipelines.video.survey import Surveyed
from facesig_spark.video.probing import Probe, Slice


def video(seconds):
    slices = [Slice(start * 1000) for start in range(0, seconds, 300)]
    return Surveyed(object(), "", "", Probe(slices, 640, 360, seconds * 1000))


def test_short_clips_share_batches_and_tasks_and_the_last_tasks_are_short():
    clips = [video(5) for _ in range(400)]
    assert list(batches_of(clips, cores=2)) == [clips]
    assert list(batches_of(2 * clips, cores=1)) == [clips[:100], clips[100:] + clips]
    tasks = tasks_of([*clips, video(1500)], cores=2)
    assert len({(one.file, one.part) for task in tasks for one in task}) == 405
    assert [len(task) for task in tasks[:6]] == [1] * 5 + [50]
    assert len(tasks) < 25 and len(tasks[-2]) <= 5


def test_a_long_file_that_cannot_be_sliced_has_company_for_the_other_cores():
    stream = video(3000)._replace(probe=Probe([Slice()], 640, 360, 3_000_000))
    first, _ = batches_of([stream, *(video(100) for _ in range(110))], cores=2)
    assert len(first) == 31


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(ahead, "HEAD_START_SECONDS", 0)


def test_a_short_first_job_is_used_before_another_starts(spark):
    begun = []
    with closing(run_ahead(spark, [lambda: time.sleep(0.1), lambda: begun.append(2)])) as results:
        next(results)
        assert not begun


def test_later_jobs_run_beside_a_slow_one_and_results_keep_their_order(spark, impatient):
    others_done, seen = threading.Event(), []

    def slow():
        assert others_done.wait(60)
        time.sleep(0.1)
        return len(seen)

    def quick():
        seen.append(None)
        if len(seen) == MOST_AHEAD - 1:
            others_done.set()
        return "quick"

    assert list(run_ahead(spark, [slow, *[quick] * 20])) == [MOST_AHEAD - 1, *["quick"] * 20]


def test_closing_cancels_the_jobs_that_were_started_ahead(spark, impatient):
    endless = spark.range(2 * 10**10, numPartitions=1).selectExpr("max(hash(id))")
    has_begun, failures = threading.Event(), []

    def second():
        has_begun.set()
        try:
            endless.collect()
        except Exception as error:
            failures.append(str(error))

    with closing(run_ahead(spark, [has_begun.wait, second])) as results:
        assert next(results)
    assert len(failures) == 1 and "cancelled" in failures[0]
