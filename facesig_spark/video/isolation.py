"""Run decoders in a process of their own, so that one that hangs or crashes costs one file.

The process is kept between calls, with its models loaded. It is not forked, which neither CUDA nor
storage clients survive, and not made by multiprocessing, which would rerun the caller's script.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from facesig_spark.errors import FacesigError
from facesig_spark.video.faults import UnreadableVideo

STALL_SECONDS = 300
ISOLATED = "FACESIG_ISOLATED"  # set in that process's environment

Item = TypeVar("Item")
_lock = threading.Lock()
_helpers: dict[int, subprocess.Popen[bytes]] = {}  # by owner: a forked caller starts its own


def isolated(generate: Callable[..., Iterator[Item]], *arguments: object) -> list[Item]:
    """All that `generate` yields, provided that it never takes STALL_SECONDS over one item."""
    with _lock:
        helper = _helper()
        assert helper.stdin and helper.stdout
        try:
            helper.stdin.write(pickle.dumps((generate, arguments, STALL_SECONDS)))
            helper.stdin.flush()
            outcome = pickle.load(helper.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise _cause_of_death(helper.wait()) from None
        except BaseException:
            _stop()  # or its answer would be taken for the next call's
            raise
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _helper() -> subprocess.Popen[bytes]:
    if os.getpid() not in _helpers or _helpers[os.getpid()].poll() is not None:
        _stop()
        _helpers[os.getpid()] = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1", ISOLATED: "1"},
        )
    return _helpers[os.getpid()]


@atexit.register
def _stop() -> None:
    if helper := _helpers.pop(os.getpid(), None):
        helper.kill()
        helper.communicate()


def _cause_of_death(status: int) -> FacesigError:
    if status == -signal.SIGALRM:
        return UnreadableVideo(f"the decoder hung: no progress for {STALL_SECONDS} s")
    if status < 0:
        return UnreadableVideo(f"the decoder crashed ({signal.strsignal(-status)})")
    return FacesigError(f"the decoding process ended with status {status}")


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    # Unhandled, the alarm ends this process even inside C code, and even if the caller is gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        generate, arguments, stall_seconds = pickle.load(sys.stdin.buffer)
        outcome: Any = []
        try:
            signal.alarm(stall_seconds)
            for item in generate(*arguments):
                outcome.append(item)
                signal.alarm(stall_seconds)
        except Exception as error:
            outcome = error
        signal.alarm(0)
        pickle.dump(outcome, answers)
        answers.flush()
