r"""The local disk, with every path as valid text.

A file's name is any bytes, but Arrow, Spark and the tables take only UTF-8. So a byte that isn't
UTF-8 is spelled out, as in `caf\xe9.mp4`, and turned back when the file is opened.
"""

import os
import re
import stat
from pathlib import Path
from typing import Any

from pyarrow import NativeFile
from pyarrow.fs import FileInfo, FileType, LocalFileSystem

_SPELLED = re.compile(rb"\\x([89a-f][0-9a-f]|5c)")


def as_text(path: str | bytes) -> str:
    """A name that only looks like such a spelling has its backslash spelled out too."""
    unmistakable = _SPELLED.sub(rb"\\x5cx\1", os.fsencode(path))
    return unmistakable.decode("utf-8", "backslashreplace")


def as_bytes(text: str) -> bytes:
    return _SPELLED.sub(lambda byte: bytes.fromhex(byte[1].decode()), text.encode())


def as_path(text: str) -> Path:
    return Path(os.fsdecode(as_bytes(text)))


def real_path(text: str) -> str:
    return as_text(os.path.realpath(as_bytes(text)))


def info_of(text: str, status: os.stat_result) -> FileInfo:
    if stat.S_ISREG(status.st_mode):
        return FileInfo(text, FileType.File, size=status.st_size, mtime_ns=status.st_mtime_ns)
    kind = FileType.Directory if stat.S_ISDIR(status.st_mode) else FileType.Unknown
    return FileInfo(text, kind, mtime_ns=status.st_mtime_ns)


class Disk(LocalFileSystem):
    """Takes the paths of `as_text`."""

    def open_input_file(self, path: str) -> NativeFile:
        return super().open_input_file(as_bytes(path))

    def open_input_stream(self, path: str, compression: str | None = None) -> NativeFile:
        return super().open_input_stream(as_bytes(path), compression)

    def get_file_info(self, path: Any) -> Any:
        if not isinstance(path, str):
            return super().get_file_info(path)
        try:
            return info_of(path, os.stat(as_bytes(path)))  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return FileInfo(path, FileType.NotFound)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Disk, ()
