"""The one order of videos, on which the search, dedup and the nightly job must all agree.

A video is senior to those that come after it. Of two copies, the senior counts as the source.
"""

from typing import Any


def longest_first(length: Any, video_id: Any) -> tuple[Any, Any]:
    """The keys to sort by, both ascending. `length` is a Spark column or a numpy array."""
    return -length, video_id
