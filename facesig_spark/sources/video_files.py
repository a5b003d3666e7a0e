"""Which files are video, and whether two are the same. Their faces are found elsewhere."""

import hashlib

from facesig_spark.sources.split import Split

VIDEO = "video"  # in place of a reader
EXTENSIONS = {
    *("mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi", "mxf", "wmv", "asf", "flv", "ogv"),
    *("ts", "mts", "m2ts", "mpg", "mpeg", "vob", "dv", "rm", "rmvb", "wtv", "nut", "ivf", "y4m"),
}
SAMPLES, SAMPLE_BYTES = 16, 256 * 2**10


def digest(file: Split) -> str:
    """Of the size and 4 MB from start to end, so that a rerun needn't read a whole archive."""
    with file.filesystem.open_input_file(file.paths[0]) as stream:
        size = stream.size()
        found = hashlib.sha256(str(size).encode())
        for sample in range(SAMPLES):
            start = max(0, size - SAMPLE_BYTES) * sample // (SAMPLES - 1)
            found.update(stream.read_at(min(size, SAMPLE_BYTES), start))
    return found.hexdigest()
