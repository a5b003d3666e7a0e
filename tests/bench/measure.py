"""The time, stages and peak memory of a command or a call."""

import logging
import os
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np
import psutil

from facesig_spark.stages import LOG

FACESIG = Path(sys.executable).with_name("facesig")


@dataclass
class Measured:
    seconds: float = 0.0
    gigabytes: float = 0.0  # of all processes together
    worker_gigabytes: float = 0.0  # of the largest Python worker
    driver_gigabytes: float = 0.0  # of its Python process
    used_java: bool = False
    stages: str = ""


def command(*words, status=0, cores=None):
    """Runs it as a process of its own, so Spark's start counts."""
    print(*words, file=sys.stderr, flush=True)
    pin = cores and (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]))
    process = subprocess.Popen(
        list(map(str, words)),
        env=os.environ | {"FACESIG_TIMINGS": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=pin,
    )
    with _watching(process.pid) as measured:
        log = process.communicate()[1]
    assert process.returncode == status, log
    measured.stages = _stages(log)
    return measured


def facesig(*words, **options):
    return command(FACESIG, *words, **options)


def call(function):
    handler = logging.StreamHandler(StringIO())
    LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    with _watching(os.getpid()) as measured:
        function()
    LOG.removeHandler(handler)
    measured.stages = _stages(handler.stream.getvalue())
    return measured


def clocks():
    return np.array([time.monotonic(), core_seconds()])


def core_seconds():
    """Of this process and all that it started, those that have ended included."""
    total = 0.0
    for process in _family(psutil.Process()):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _stages(log):
    seconds = Counter()
    for name, taken in re.findall(r"facesig: (\w+) took ([\d.]+) s", log):
        seconds[name] += float(taken)
    return ", ".join(f"{name} {taken:.1f}" for name, taken in seconds.items())


def _family(root):
    with suppress(psutil.Error):
        return [root, *root.children(recursive=True)]
    return []


@contextmanager
def _watching(pid):
    measured, done, root = Measured(), threading.Event(), psutil.Process(pid)

    def sample():
        while not done.wait(0.2):
            total = 0.0
            for process in _family(root):
                with suppress(psutil.Error):  # it has ended
                    # Shared pages are libraries, which would count once for each worker.
                    memory = process.memory_info()
                    total += (own := (memory.rss - memory.shared) / 1e9)
                    measured.used_java |= process.name() == "java"
                    if process == root:
                        measured.driver_gigabytes = max(measured.driver_gigabytes, own)
                    if "facesig_spark.runtime.daemon" in process.cmdline():
                        measured.worker_gigabytes = max(measured.worker_gigabytes, own)
            measured.gigabytes = max(measured.gigabytes, total)

    watcher, began = threading.Thread(target=sample), time.monotonic()
    watcher.start()
    try:
        yield measured
    finally:
        measured.seconds = time.monotonic() - began
        done.set()
        watcher.join()
