"""The time that each stage of a job takes, logged at the level INFO."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

LOG = logging.getLogger("facesig.stages")


@contextmanager
def stage(name: str, seconds: dict[str, float] | None = None) -> Iterator[None]:
    """For a block or a function that does its work, not one that only plans it.

    The time is also kept in `seconds`, if that is given.
    """
    began = time.monotonic()
    yield
    took = round(time.monotonic() - began, 2)
    LOG.info("facesig: %s took %.2f s", name, took)
    if seconds is not None:
        seconds[name] = took
