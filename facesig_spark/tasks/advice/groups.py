"""Which duplicates are spare. Groups don't chain: the one to keep holds all of every member."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from facesig_spark.tasks.advice.holdings import Holding, objection

Videos = Mapping[str, Holding]


def keepers_of(videos: Videos) -> dict[str, str]:
    """For each spare video, the one to keep in its place."""
    in_order = sorted((one for one in videos.values() if one.duplicates), key=_preference)
    holders = {video.video_id: _holders(video, videos) for video in in_order}
    keepers: dict[str, str] = {}
    groups: dict[str, set[str]] = {}  # by the one to keep

    def place(video: Holding) -> None:
        near = holders[video.video_id]
        # A large group lists only its pairs with a few members, whose best may be any other.
        further = [other for holder in near for other in holders[holder.video_id][:1]]
        for other in sorted(near + further, key=_preference):
            group = groups.get(other.video_id)
            if group and group.isdisjoint(video.foes) and not objection(video, other):
                keepers[video.video_id] = other.video_id
                group.add(video.video_id)
                return
        groups[video.video_id] = {video.video_id}

    for video in in_order:
        place(video)
    # The only one that holds all of a video may have come after it, being a few bytes smaller.
    for video in reversed(in_order):
        if groups.get(video.video_id) == {video.video_id}:
            del groups[video.video_id]
            place(video)
    return keepers


def _preference(video: Holding) -> tuple:
    return video.preference


def _holders(video: Holding, videos: Videos) -> list[Holding]:
    whole = (videos[other] for other in video.duplicates if video.is_whole_in([other]))
    alike = (other for other in whole if other.video_id not in video.reframed)
    return sorted(alike, key=_preference)


def group_rows(videos: Videos, keepers: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """A duplicate that can't be spared is a group by itself."""
    spares = defaultdict(list)
    for spare, keeper in keepers.items():
        spares[keeper].append(videos[spare])
    for name, video in videos.items():
        duplicates = sorted((videos[other] for other in video.duplicates), key=_preference)
        if name in keepers:
            reason = _why_spare(video, videos[keepers[name]])
        elif name in spares:
            reason = _why_chosen(video, min(spares[name], key=_preference))
        elif duplicates and (duplicates[0].is_gone or not video.is_gone):
            reason = _why_kept_too(video, duplicates[0], keepers)
        else:  # a file that is gone, and that no other can replace, is neither to keep nor spare
            continue
        yield {
            "group_id": keepers.get(name, name),
            "keep": name not in keepers,
            "reason": reason,
            "seconds": round(video.seconds, 1),
            "own_seconds": round(sum(video.gaps(video.shared), 0.0), 1),
            "bytes": None if video.is_gone else video.bytes,  # deleting it would free nothing
        } | {key: getattr(video, key) for key in ("video_id", "path", "width", "height")}


def _advantage(keeper: Holding, spare: Holding) -> str | None:
    if keeper.pixels > spare.pixels:
        return "a larger picture"
    if keeper.seconds > spare.seconds + 1:
        return "more footage"
    return "a higher bit rate" if keeper.bit_rate > spare.bit_rate else None


def _why_spare(video: Holding, keeper: Holding) -> str:
    name = keeper.video_id
    if video.is_gone:
        return f"its file was not found, and {name} holds all of it"
    if video.checksum and video.checksum == keeper.checksum:
        return f"it is the same file as {name}, byte for byte"
    advantage = _advantage(keeper, video)
    return f"{name} holds all of it" + (f", and has {advantage}" if advantage else "")


def _why_chosen(keeper: Holding, runner_up: Holding) -> str:
    name = runner_up.video_id
    if runner_up.is_gone:
        return f"the file of {name} was not found"
    if advantage := _advantage(keeper, runner_up):
        return f"it has {advantage} than {name}"
    return f"it holds all of {name}, and is as good"


def _why_kept_too(video: Holding, other: Holding, keepers: Mapping[str, str]) -> str:
    name = other.video_id
    if reason := objection(video, other):
        return reason
    if not video.is_whole_in([name]):
        return f"{sum(video.gaps([name])):.0f} s of it were not found in {name}"
    if name in keepers:
        return f"{name} is spare itself, and {keepers[name]} can't replace both"
    return f"you have said that it is no duplicate of another in the group of {name}"
