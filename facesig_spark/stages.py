"""The time that each stage of a job takes, logged at the level INFO."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

LOG = logging.getLogger("facesig.stages")


@contextmanager
def stage(name: str) -> Iterator[None]:
    """For a block or a function that does its work, not one that only plans it."""
    began = time.monotonic()
    yield
    LOG.info("facesig: %s took %.2f s", name, time.monotonic() - began)
