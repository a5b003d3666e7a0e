"""The files and Delta tables that an input names."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem

from facesig_spark.errors import InputError

# What systems and programs leave beside data. Other names with an underscore may be data.
_LITTER = re.compile(
    r"\..*|~\$.*|Thumbs\.db|desktop\.ini|__MACOSX"
    r"|_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\w+)",
    re.DOTALL,
)
_WILDCARD = re.compile(r"[*?[]")


class Entry(NamedTuple):
    filesystem: FileSystem
    info: FileInfo  # a folder is a Delta table
    origin: str
    name: str  # the path below the folder given
    identity: str  # the same for every way of naming one file


def entries(given: str) -> Iterator[Entry]:
    if "://" in given:
        filesystem, path = FileSystem.from_uri(given.replace(" ", "%20"))
        shown = re.sub(r"(?<=://)[^/@]*:[^@]*@|\?.*", "", given)  # without keys and settings
    else:
        filesystem, path, shown = LocalFileSystem(), str(Path(given).expanduser().absolute()), given
    parts = path.rstrip("/").split("/")
    # A name that exists is no pattern, whatever brackets it has.
    fixed = len(parts)
    while (base := filesystem.get_file_info("/".join(parts[:fixed]) or "/")).type == (
        FileType.NotFound
    ):
        if fixed == 1 or not any(map(_WILDCARD.search, parts[:fixed])):
            raise InputError(f"{shown}: no such file or folder")
        fixed -= 1
    pattern = parts[fixed:]
    shown_parts = shown.rstrip("/").split("/")
    shown_base = shown_parts[: len(shown_parts) - len(pattern)]

    for info in _walk(filesystem, base, pattern):
        below = info.path.removeprefix(base.path).strip("/")
        origin = "/".join([*shown_base, below]) if below else shown
        local = isinstance(filesystem, LocalFileSystem)
        identity = os.path.realpath(info.path) if local else f"{filesystem.type_name}:{info.path}"
        yield Entry(filesystem, info, origin, below or info.base_name, identity)


def _walk(filesystem: FileSystem, info: FileInfo, pattern: list[str]) -> Iterator[FileInfo]:
    if info.type != FileType.Directory:
        if not pattern or pattern == ["**"]:
            yield info
        return
    children = sorted(filesystem.get_file_info(FileSelector(info.path)), key=lambda c: c.path)
    is_delta = any(child.base_name == "_delta_log" for child in children)
    if is_delta and pattern in ([], ["**"]):
        yield info
        return
    deep = pattern[:1] == ["**"]
    rest = pattern[deep:]
    for child in children:
        if _LITTER.fullmatch(child.base_name) or child.base_name == "_delta_log":
            continue
        ways = [pattern] if deep or not pattern else []
        if rest and fnmatchcase(child.base_name, rest[0]):
            ways.append(rest[1:])
        for way in ways:
            for found in _walk(filesystem, child, way):
                if is_delta:
                    raise InputError(
                        f"{info.path} is a Delta table, whose files include deleted rows. "
                        "Give its folder, not a pattern that reaches into it"
                    )
                yield found
