"""The video files that a page can play. They are linked, never copied."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from facesig_spark.errors import InputError
from facesig_spark.reporting.content import Kind, Pair
from facesig_spark.sources.failures import blaming
from facesig_spark.sources.listing import entries
from facesig_spark.sources.video_files import EXTENSIONS

BROWSERS_PLAY = ("mp4", "m4v", "webm")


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
    """By the ids that `ingest` would give. Of namesakes, the first that browsers play is taken."""
    found: list[tuple[bool, str, Path]] = []
    for folder in map(str, folders):
        if "://" in folder:
            raise InputError(f"--videos {folder}: a report plays only files on this computer")
        before = len(found)
        with blaming(folder):
            for entry in entries(folder):
                video_id, _, extension = entry.name.rpartition(".")
                if extension.lower() in EXTENSIONS:
                    is_awkward = extension.lower() not in BROWSERS_PLAY
                    found.append((is_awkward, video_id.strip(), Path(entry.info.path)))
        if len(found) == before:
            raise InputError(f"--videos {folder}: no video files there")
    found.sort(key=lambda file: file[0])
    return {video_id: path for _, video_id, path in reversed(found)}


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
        elif file.rpartition(".")[2].lower() in EXTENSIONS and Path(file).is_file():
            queries[pair["query_key"]] = Path(file)
        # A query with a reference's id is another file. Playing the reference twice would mislead.
        elif query_id in at_hand and (kind == "dedup" or query_id not in held):
            queries[pair["query_key"]] = at_hand[query_id]
    return VideoFiles(queries, {name: at_hand[name] for name in sorted(held & at_hand.keys())})


def _link(file: Path, folder: Path | None) -> str:
    """Relative, so that a page and its videos can move together."""
    if folder is None:
        return file.as_uri()
    return "./" + quote(os.fsencode(os.path.relpath(file, folder)))
