"""The key of a video file's footage. That of a signature is made in pipelines/rights/footage.py."""

import re

from pyarrow.fs import FileSystem

from facesig_spark.sources.video_files import digest

# The letter keeps a spreadsheet from taking a key for a number.
OF_A_FILE, OF_A_SIGNATURE = "f-", "s-"
KEY = re.compile(r"[fs]-[0-9a-f]{16}")


def key_of_digest(file_digest: str) -> str:
    return OF_A_FILE + file_digest[:16]


def key_of_file(filesystem: FileSystem, path: str) -> str:
    return key_of_digest(digest(filesystem, path))
