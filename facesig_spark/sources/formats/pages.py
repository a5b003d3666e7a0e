"""Puts together the files that hold the pages of one Rekognition result.

film-1.json and film-2.json may be two pages or two films. They are pages if the first has a
NextToken.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from facesig_spark.errors import FacesigError
from facesig_spark.sources.failures import blaming, retried
from facesig_spark.sources.split import Split

EDGE_BYTES = 8192  # the token comes before the rows or after them

_TOKEN = re.compile(rb'"[Nn]extToken"\s*:\s*"[^"]')
_PAGE = re.compile(
    r"(?i)(?P<stem>.*?)[ ._-]*((?<![a-z])(page|part|p)[ ._-]*)?\(?(?P<number>\d+)\)?"
)


def joined(files: list[Split]) -> list[Split]:
    numbered: dict[tuple[str, str, int], Split] = {}
    keys = {}
    for file in files:
        if file.reader == "json_files":
            folder, name = file.paths[0].rpartition("/")[0], file.video_id.rpartition("/")[2]
            # film.json may be followed by film.1.json or film.2.json.
            keys[file] = [(folder, name, 1), (folder, name, 2)]
            if page := _PAGE.fullmatch(name):
                numbered[folder, page["stem"], int(page["number"])] = file
                keys[file].append((folder, page["stem"], int(page["number"]) + 1))
    followers = {
        file: follower
        for file, wanted in keys.items()
        if (follower := next((numbered[key] for key in wanted if key in numbered), None))
    }
    with ThreadPoolExecutor(16) as pool:  # on object stores, the time goes in waiting
        continued = list(pool.map(_has_token, followers))
    followers = {
        file: to for (file, to), on in zip(followers.items(), continued, strict=True) if on
    }
    later = set(followers.values())
    return [_result(file, followers) for file in files if file not in later]


def _result(first: Split, followers: dict[Split, Split]) -> Split:
    pages = [first]
    while pages[-1] in followers:
        pages.append(followers[pages[-1]])
    if len(pages) == 1:
        return first
    folder, _, name = pages[1].video_id.rpartition("/")
    second = _PAGE.fullmatch(name)
    assert second
    video_id = f"{folder}/{second['stem']}".strip("/") or first.paths[0].split("/")[-2]
    paths = tuple(page.paths[0] for page in pages)
    return replace(first, video_id=video_id, paths=paths, size=sum(page.size for page in pages))


def _has_token(file: Split) -> bool:
    """A file that can't be read has none. Its reader says why, and the others are unharmed."""
    with suppress(FacesigError), blaming(file.origin):
        return retried(lambda: any(map(_TOKEN.search, _edges(file))))
    return False


def _edges(file: Split) -> list[bytes]:
    if file.paths[0].lower().endswith(".gz"):
        return [file.content()]
    with file.filesystem.open_input_file(file.paths[0]) as stream:
        return [stream.read_at(EDGE_BYTES, start) for start in (0, max(file.size - EDGE_BYTES, 0))]
