"""Files into batches, and a batch's slices into tasks, by the work that they hold.

Work is counted in seconds of video at 360p, of which a core reads about a hundred in a second.
"""

from collections.abc import Iterator
from math import sqrt

from facesig_spark.pipelines.video.survey import Surveyed
from facesig_spark.tasks.video.slices import SliceOfFile

# The first batch is small, for an early commit and an early estimate of the time left. The last
# ones take each core a minute or so, beside which a commit is short.
FIRST_PER_CORE, GROWTH, MOST_PER_CORE = 600, 4, 2 * 3600
LAST_PER_CORE = 3600  # less is not worth a commit of its own, which holds all cores for seconds
MOST_PER_BATCH = 200 * 3600  # its embeddings, about 100 MB, meet in one task
LEAST_PER_TASK, MOST_PER_TASK = 30, 300
OPENING = 1.0  # of a slice
SMALL_AREA = 640 * 360
BYTES_A_SECOND = 100_000  # at 360p, for a file that declares no length


def work_in(item: Surveyed) -> float:
    probe = item.probe
    slowness = max(1, sqrt(probe.width * probe.height / SMALL_AREA))
    reading = slowness * probe.length_ms / 1000 or item.file.size / BYTES_A_SECOND
    return reading + OPENING * len(probe.slices)


def batches_of(files: list[Surveyed], cores: int) -> Iterator[list[Surveyed]]:
    """In the files' order. A short last batch joins the one before.

    A file that can't be sliced takes enough others with it to keep the other cores busy.
    """
    batch, held, longest = [], 0.0, 0.0
    left, per_core = sum(map(work_in, files)), FIRST_PER_CORE
    for item in files:
        batch.append(item)
        held, left = held + work_in(item), left - work_in(item)
        longest = max(longest, work_in(item) / len(item.probe.slices))
        wanted = min(max(per_core, longest) * cores, MOST_PER_BATCH)
        if held >= wanted and left >= min(LAST_PER_CORE * cores, MOST_PER_BATCH):
            yield batch
            batch, held, longest = [], 0.0, 0.0
            per_core = min(GROWTH * per_core, MOST_PER_CORE)
    if batch:
        yield batch


def tasks_of(files: list[Surveyed], cores: int) -> list[list[SliceOfFile]]:
    """Short clips share a task. Tasks get shorter as the work runs out, so cores end together."""
    slices = [
        (work_in(item) / len(item.probe.slices), SliceOfFile(item.file, part, item.probe.aspect))
        for item in files
        for part in item.probe.slices
    ]
    tasks: list[list[SliceOfFile]] = []
    left, room = sum(work for work, _ in slices), 0.0
    for work, one in sorted(slices, key=lambda pair: -pair[0]):
        if work > room:
            tasks.append([])
            room = min(max(left / (2 * cores), LEAST_PER_TASK), MOST_PER_TASK)
        tasks[-1].append(one)
        left, room = left - work, room - work
    return tasks
