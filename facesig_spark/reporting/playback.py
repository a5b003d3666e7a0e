"""The video files that a page can play. They are linked, never copied."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from facesig_spark.errors import InputError
from facesig_spark.reporting.content import Kind, Pair
from facesig_spark.sources.disk import as_path
from facesig_spark.sources.listing import listing
from facesig_spark.sources.split import Split
from facesig_spark.sources.video_files import is_video
from facesig_spark.sources.video_ids import id_choices, video_split

BROWSERS_PLAY = (".mp4", ".m4v", ".webm")


@dataclass(frozen=True)
class VideoFiles:
    queries: dict[str, Path] = field(default_factory=dict)  # by `query_key`
    videos: dict[str, Path] = field(default_factory=dict)

    def links(self, folder: Path | None) -> dict[str, list[tuple[str, str]]]:
        return {
            side: [(key, _link(path, folder)) for key, path in paths.items()]
            for side, paths in (("query", self.queries), ("video", self.videos))
        }


def find_videos(folders: Iterable[str | Path]) -> dict[str, Path]:
    """By every id that `ingest` may give. Of namesakes, the first that browsers play is taken."""
    found: list[Split] = []
    for folder in map(str, folders):
        if "://" in folder:
            raise InputError(f"--videos {folder}: a report plays only files on this computer")
        listed = (entry for entry in listing(folder).found if entry.info.is_file)
        if not (own := [video_split(entry) for entry in listed if is_video(entry.name)]):
            raise InputError(f"--videos {folder}: no video files there")
        found += own
    found.sort(key=lambda file: not file.name.lower().endswith(BROWSERS_PLAY))
    return {name: as_path(file.paths[0]) for file in reversed(found) for name in id_choices(file)}


def as_recorded(at_hand: dict[str, Path], recorded: Mapping[str, str]) -> dict[str, Path]:
    """A renamed file keeps its id, so the catalogue's record of it comes before its name."""
    by_place = {path.resolve(): path for path in set(at_hand.values())}
    places = {video_id: as_path(place) for video_id, place in recorded.items()}
    return at_hand | {name: by_place[place] for name, place in places.items() if place in by_place}


def files_for(
    kind: Kind, pairs: Sequence[Pair], inputs: dict[str, Path], at_hand: dict[str, Path]
) -> VideoFiles:
    """`inputs` are the queries' own files, and `at_hand` those of `find_videos`."""
    held = {pair["video_id"] for pair in pairs if "video_id" in pair}
    queries = {}
    for pair in pairs:
        query_id, file = pair["query_id"], pair.get("file", "")
        if query_id in inputs:
            queries[pair["query_key"]] = inputs[query_id]
        elif is_video(file) and as_path(file).is_file():
            queries[pair["query_key"]] = as_path(file)
        # A query with a reference's id is another file. Playing the reference twice would mislead.
        elif query_id in at_hand and (kind == "dedup" or query_id not in held):
            queries[pair["query_key"]] = at_hand[query_id]
    return VideoFiles(queries, {name: at_hand[name] for name in sorted(held & at_hand.keys())})


def _link(file: Path, folder: Path | None) -> str:
    """Relative, so that a page and its videos can move together."""
    if folder is None:
        return file.as_uri()
    return "./" + quote(os.fsencode(os.path.relpath(file, folder)))
