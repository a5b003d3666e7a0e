"""A file that could not be used, while the rest went on."""

from typing import NamedTuple

SET_ASIDE = "set aside: "  # starts the reason of such a query's row


class SetAside(NamedTuple):
    origin: str  # the file, as the user would name it
    video_id: str  # for a portrait, its name
    reason: str
