"""Users' own facts about videos: a table of them, and a downloader's .info.json beside a file."""

import json
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from facesig_spark.errors import FacesigError
from facesig_spark.sources.failures import blaming, retried
from facesig_spark.sources.listing import entries, place_of
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.reading import read
from facesig_spark.sources.rights.sheets import read_sheet
from facesig_spark.sources.split import Split
from facesig_spark.sources.video_files import VIDEO

Fields = dict[str, str]  # one video's, by column
USUAL = ("title", "owner", "uploader", "url")
# As query_* or video_*, these would be taken for columns of a result.
RESERVED = {"id", "start", "end", "start_timecode", "end_timecode", "footage", "frame_rate", "key"}
# Each column, and the keys of yt-dlp and youtube-dl that may give it.
FROM_INFO_JSON = {
    "title": ("title", "fulltitle"),
    "uploader": ("uploader", "channel"),
    "url": ("webpage_url", "original_url", "url"),
    "owner": ("owner",),
    "uploader_id": ("uploader_id",),
    "channel": ("channel",),
    "channel_id": ("channel_id",),
    "upload_date": ("upload_date",),
}


@dataclass(frozen=True)
class Metadata:
    columns: list[str] = field(default_factory=list)
    by_id: dict[str, Fields] = field(default_factory=dict)  # a blank cell is ""
    origin: str = ""
    place: str = ""  # of its file, which is no input even if it lies among them


@dataclass(frozen=True)
class Beside:
    """What the .info.json files say."""

    found: list[tuple[Split, Fields]]  # a table's `video_id` is the one that its rows have
    faults: list[str]


def read_metadata(given: str | Path | pa.Table, encoding: str = "utf-8") -> Metadata:
    sheet = read_sheet(given, ("video_id", "query_id", *USUAL), encoding)
    if not (key := next((name for name in ("video_id", "query_id") if name in sheet.columns), "")):
        raise sheet.lacks("the column video_id")
    names = {name: unreserved(name) for name in sheet.columns if name != key}
    if clash := next((old for old, new in names.items() if old != new and new in names), None):
        raise sheet.fault(sheet.header_place, f"rename the column {clash} or {names[clash]}")
    by_id: dict[str, Fields] = {}
    places: dict[str, str] = {}
    for place, cells in sheet.lines:
        if not (video_id := cells[key]):
            raise sheet.fault(place, f"{key} is blank")
        fields = {new: cells[old] for old, new in names.items()}
        if by_id.setdefault(video_id, fields) != fields:
            raise sheet.fault(place, f"{video_id!r} has other metadata on {places[video_id]}")
        places.setdefault(video_id, place)
    file = "" if isinstance(given, pa.Table) else entries(str(given))[0].identity
    return Metadata(list(names.values()), by_id, sheet.origin, file)


def unreserved(name: str) -> str:
    return f"metadata_{name}" if name in RESERVED else name


def in_order(columns: Iterable[str]) -> list[str]:
    """The same order, whichever file gave them."""
    names = set(columns)
    return [name for name in USUAL if name in names] + sorted(names - set(USUAL))


def is_its_file(metadata: Metadata, split: Split) -> bool:
    return bool(metadata.place) and place_of(split.filesystem, split.paths[0]) == metadata.place


def beside(files: Sequence[Split], options: ReadOptions) -> Beside:
    """A damaged .info.json costs only its metadata."""

    def look(file: Split) -> tuple[Split, Fields] | str | None:
        try:
            if fields := _info(file):
                return _with_its_id(file, options), fields
        except FacesigError as error:
            return str(error)
        return None

    first_parts = {file.paths[0]: file for file in reversed(files)}
    with ThreadPoolExecutor(16) as pool:  # on object stores, the time goes in waiting
        looked = list(pool.map(look, first_parts.values()))
    return Beside(
        [one for one in looked if isinstance(one, tuple)],
        sorted(f"no metadata was taken from {one}" for one in looked if isinstance(one, str)),
    )


def _info(file: Split) -> Fields:
    def info_of(path: str, *, keeps_extension: bool) -> str:
        stem = path if keeps_extension else path.removesuffix(".gz").rpartition(".")[0]
        return f"{stem}.info.json"

    for keeps_extension in (True, False):
        path, origin = (
            info_of(one, keeps_extension=keeps_extension) for one in (file.paths[0], file.origin)
        )
        with blaming(origin):
            if file.filesystem.get_file_info(path).is_file:
                info = json.loads(retried(replace(file, origin=origin, paths=(path,)).content))
                if not isinstance(info, dict):
                    raise ValueError("it is not a JSON object")
                texts = {name: _first(info, keys) for name, keys in FROM_INFO_JSON.items()}
                return {name: text for name, text in texts.items() if text}
    return {}


def _first(info: dict[str, object], keys: Sequence[str]) -> str:
    values = (info.get(key) for key in keys)
    text = next((str(value) for value in values if value and isinstance(value, str | int)), "")
    return text.strip().encode(errors="replace").decode()  # JSON can hold half an emoji


def _with_its_id(file: Split, options: ReadOptions) -> Split:
    if file.reader == VIDEO:
        return file
    ids = {own for rows in read(file, options) for own in rows["video_id"].unique().to_pylist()}
    return replace(file, video_id=ids.pop()) if len(ids) == 1 else file
