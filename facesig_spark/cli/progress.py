"""A line that shows Spark at work, on a terminal only. It watches, and starts no job."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SECONDS_BETWEEN_LOOKS = 0.5
# A verb's jobs aren't known ahead, so the bar is of the step under way, and foretells no end.
STEP = "{desc} [{elapsed}] {bar:20} {n_fmt}/{total_fmt} tasks"


class Watcher:
    def __init__(self) -> None:
        self.doing = "Starting Spark"
        self._look: Callable[[], tuple[int, int, int] | None] = lambda: None

    def watch(self, spark: "SparkSession", doing: str) -> None:
        self.doing = doing
        if not sys.stderr.isatty():
            return
        if type(spark).__module__.startswith("pyspark.sql.connect"):
            # It takes any callable, though it is annotated with a class.
            spark.registerProgressHandler(self._on_remote_progress)  # type: ignore[arg-type]
            return
        tracker = spark.sparkContext.statusTracker()

        def look() -> tuple[int, int, int] | None:
            stages = map(tracker.getStageInfo, sorted(tracker.getActiveStageIds())[-1:])
            stage = next(stages, None)
            return stage and (stage.stageId + 1, stage.numCompletedTasks, stage.numTasks)

        self._look = look

    def _on_remote_progress(
        self, stages: Any, inflight_tasks: int, operation_id: str | None, done: bool
    ) -> None:
        if stage := max(stages or (), key=lambda own: own.stage_id, default=None):
            state = (stage.stage_id + 1, stage.num_completed_tasks, stage.num_tasks)
            self._look = lambda: state

    def show_until(self, done: threading.Event) -> None:
        from tqdm import tqdm

        with tqdm(desc=self.doing, bar_format="{desc} [{elapsed}]", leave=False) as bar:
            while not done.wait(SECONDS_BETWEEN_LOOKS):
                state = None
                with suppress(Exception):  # if Spark has died, the verb's own error says so
                    state = self._look()
                if state:
                    step, bar.n, bar.total = state
                    bar.bar_format = STEP
                    bar.set_description_str(f"{self.doing}, step {step}")
                else:
                    bar.set_description_str(bar.desc if bar.total else self.doing)


@contextmanager
def progress() -> Iterator[Watcher]:
    watcher, done = Watcher(), threading.Event()
    if not sys.stderr.isatty():
        yield watcher
        return
    thread = threading.Thread(target=watcher.show_until, args=(done,), daemon=True)
    thread.start()
    try:
        yield watcher
    finally:
        done.set()
        thread.join()
