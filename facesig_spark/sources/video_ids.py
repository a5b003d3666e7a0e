"""A video file's id: its path below the folder given, with as much more as tells it apart."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from facesig_spark.sources.listing import Entry
from facesig_spark.sources.split import Split
from facesig_spark.sources.video_files import VIDEO

_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def video_split(entry: Entry) -> Split:
    paths = (entry.info.path,)
    file = Split(entry.origin, entry.info.size, VIDEO, "", entry.filesystem, paths, name=entry.name)
    return replace(file, video_id=id_choices(file)[0])


def id_choices(file: Split) -> list[str]:
    """`s1/e1`, then `s1/e1.mp4`, then `videos/s1/e1.mp4` and so on up to the whole path."""
    parts = file.paths[0].strip("/").split("/")
    own = file.name.count("/") + 1
    longer = ("/".join(parts[-depth:]) for depth in range(own, len(parts) + 1))
    names = (name.strip() for name in (file.name.rpartition(".")[0], *longer))
    return [_LINE_BREAK.sub(lambda found: ascii(found[0])[1:-1], name) for name in names if name]


def later_ids(file: Split) -> Iterator[str]:
    """Its present id, and then others without end."""
    choices = id_choices(file)
    yield file.video_id
    if file.video_id in choices:
        yield from choices[choices.index(file.video_id) + 1 :]
    yield from (f"{file.video_id} ({number})" for number in count(2))


def with_distinct_ids(files: list[Split], taken: Collection[str] = ()) -> list[Split]:
    """Namesakes all move on to their next choice, so no id depends on the order of the files."""
    chosen: dict[Split, str] = {}
    used, waiting = set(taken), {file: later_ids(file) for file in files}
    last_choice = max((file.paths[0].count("/") + 2 for file in files), default=0)
    for turn in count():
        wishes = {file: next(ids) for file, ids in waiting.items()}
        wished = Counter(wishes.values())
        for file, wish in wishes.items():
            if wish not in used and (wished[wish] == 1 or turn > last_choice):
                chosen[file] = wish
                used.add(wish)
                del waiting[file]
        if not waiting:
            break
    return [replace(file, video_id=chosen[file]) for file in files]
