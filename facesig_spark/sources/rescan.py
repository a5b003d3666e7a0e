"""Which of the files found are videos that the catalogue has, and which ids the others get.

A known file keeps its id wherever it moves, so verdicts and results that name it stay true.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from facesig_spark.sources.disk import as_bytes
from facesig_spark.sources.split import Split
from facesig_spark.sources.video_ids import id_choices, later_ids


class Seen(NamedTuple):
    """A file of this scan."""

    file: Split
    path: str
    digest: str


class Known(NamedTuple):
    """A video of the catalogue. One from a table has no digest, and one of format 1 no path."""

    video_id: str
    path: str | None = None
    digest: str | None = None
    is_there: bool | None = None  # at its path, unchanged


@dataclass
class Rescan:
    """Each is by the id that the file has, or is to get."""

    found: dict[str, Seen] = field(default_factory=dict)  # a known video's file, moved or not
    elsewhere_too: dict[str, Seen] = field(default_factory=dict)  # its known file is still there
    new: dict[str, Seen] = field(default_factory=dict)
    changed: dict[str, Seen] = field(default_factory=dict)  # a known id with other content

    def has(self, video_id: str) -> bool:
        return any(
            video_id in ids for ids in (self.found, self.elsewhere_too, self.new, self.changed)
        )


def rescan(seen: Sequence[Seen], known: Iterable[Known], *, replacing: bool) -> Rescan:
    result, by_id = Rescan(), {video.video_id: video for video in known}
    alike = defaultdict(list)
    for _, video in sorted(by_id.items()):
        alike[video.digest].append(video)

    # Each rule goes over all files before the next, or one of two identical files would take the
    # other's video: the same place, a hard link, moved, renamed, a twin, renamed since format 1.
    rules: list[Callable[[Seen, Known], bool]] = [
        lambda own, video: own.path == video.path,
        lambda own, video: bool(video.is_there) and _is_hard_link(own.path, video.path),
        lambda own, video: not video.is_there and _has_its_name(own, video),
        lambda own, video: not video.is_there and video.path is not None,
        _has_its_name,
        lambda own, video: video.path is None,
    ]
    for is_same in rules:
        left = []
        for own in seen:
            free = (video for video in alike[own.digest] if not result.has(video.video_id))
            if same := next((video for video in free if is_same(own, video)), None):
                is_second = is_same is _has_its_name
                (result.elsewhere_too if is_second else result.found)[same.video_id] = own
            else:
                left.append(own)
        seen = left

    at_path = {video.path: video for video in by_id.values() if not result.has(video.video_id)}
    for own in seen:
        if own.path in at_path:
            result.changed[at_path[own.path].video_id] = own
    for own in seen:
        if own.path not in at_path:
            video_id = _free_or_own_id(own, by_id, result, replacing)
            (result.changed if video_id in by_id else result.new)[video_id] = own
    return result


def _has_its_name(own: Seen, video: Known) -> bool:
    return video.video_id in (own.file.video_id, *id_choices(own.file))


def _is_hard_link(path: str, other: str | None) -> bool:
    with suppress(OSError):
        return other is not None and os.path.samefile(as_bytes(path), as_bytes(other))  # noqa: PTH121
    return False


def _free_or_own_id(own: Seen, by_id: dict[str, Known], result: Rescan, replacing: bool) -> str:
    """`film.mkv` is no new version of the video `film` if that came from `film.mp4`."""

    def is_anothers(video: Known) -> bool:
        if video.path is None or video.path.rpartition("/")[2] == own.file.name.rpartition("/")[2]:
            return False
        return bool(video.is_there) or not replacing

    return next(
        video_id
        for video_id in later_ids(own.file)
        if not result.has(video_id) and not (video_id in by_id and is_anothers(by_id[video_id]))
    )
