"""One side of a row, from its file to its pictures. This runs in Spark's tasks."""

from base64 import b64encode
from typing import NamedTuple

from facesig_spark.errors import FacesigError
from facesig_spark.reporting.content import Pictures, Segment
from facesig_spark.reporting.excerpts import FRAME_MS, WHOLE_SECONDS, frame_times, spread_over
from facesig_spark.reporting.playback import VideoFile
from facesig_spark.reporting.preview_folder import name_of
from facesig_spark.sources.failures import reason_of
from facesig_spark.sources.video_files import digest, file_at


class Shot(NamedTuple):
    file: VideoFile
    side: str
    segments: list[Segment]  # with none, the whole file is shown


def filmed(shot: Shot) -> tuple[Pictures, bytes]:
    """With the preview's bytes. A file that fails costs only its own pictures."""
    try:
        return _filmed(shot)
    except (FacesigError, OSError, ValueError) as error:
        return Pictures(problem=reason_of(error)), b""


def _filmed(shot: Shot) -> tuple[Pictures, bytes]:
    from facesig_spark.video.previews import preview
    from facesig_spark.video.probing import probe

    file, (filesystem, path) = shot.file, file_at(shot.file.place)
    if file.digest and not digest(filesystem, path).startswith(file.digest):
        return Pictures(problem="the file has changed since it was read", is_other_file=True), b""
    spans = [(segment["query_start"], segment["query_end"]) for segment in shot.segments]
    if not spans:
        length_ms = file.length_ms or probe(filesystem, path).length_ms
        spans = [(0, length_ms / 1000 or WHOLE_SECONDS)]
    excerpts = spread_over(spans)
    lines = [(own["offset"], own["speed"]) for own in shot.segments if shot.side == "video"]
    times = [frame_times(own, *(lines[own["segment"]] if lines else ())) for own in excerpts]
    webm, stills = preview(filesystem, path, times, FRAME_MS, file.length_ms)
    frames = [b64encode(still).decode() for still in stills]
    return Pictures(excerpts=excerpts, frames=frames, preview=name_of(webm)), webm
