"""A video file to the picture on screen at regular times, counted from its first frame."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

import av
import numpy as np
from pyarrow import NativeFile

from facesig_spark.signature.quartets import MAX_SECONDS
from facesig_spark.video.clock import SAMPLE_MS
from facesig_spark.video.containers import Bytes, opened
from facesig_spark.video.faults import UnreadableVideo
from facesig_spark.video.frames import Timed, frames, milliseconds
from facesig_spark.video.pictures import UPRIGHT, Picture

MAX_CLOCK_STEP_MS = 10_000
SEEK_LEAD_MS = 1000  # the frames just before a key frame may be stored after it


def first_picture(file: NativeFile) -> tuple[Picture, int]:
    """With the length that the file declares, or 0 if it must be read from its start."""
    _, picture, length_ms = _opening(Bytes(file, 0, file.size()))
    return picture, length_ms


def samples(
    file: NativeFile, start_ms: int, end_ms: int | None, every_ms: int = SAMPLE_MS
) -> Iterator[tuple[int, Picture]]:
    """A frame that stays on screen for several samples is the same object in each."""
    content, now = Bytes(file, 0, file.size()), start_ms
    origin_ms, first, _ = _opening(content)
    for until, frame in _shown_until(_frames_from(content, origin_ms, start_ms, every_ms)):
        if until > MAX_SECONDS * 1000:
            raise UnreadableVideo(f"its timestamps span more than {MAX_SECONDS // 86400} days")
        picture = first._replace(frame=frame)
        while now < until:
            yield now, picture
            now += every_ms
            if now == end_ms:
                return


def _opening(content: Bytes) -> tuple[int, Picture, int]:
    with opened(content) as source:
        first = next(frames(source), None)
        if first is None:
            raise UnreadableVideo("no frame could be decoded")
        origin_ms, frame = first
        aspect, rate = source.stream.sample_aspect_ratio or 1, source.stream.guessed_rate
        picture = Picture(frame, float(aspect), _display(frame), float(rate) if rate else None)
        return origin_ms, picture, round(source.declared_seconds * 1000)


def _frames_from(content: Bytes, origin_ms: int, start_ms: int, every_ms: int) -> Iterator[Timed]:
    """From the frame on screen at `start_ms`, or an earlier one."""
    if start_ms > SEEK_LEAD_MS:
        with opened(content) as source:
            if source.format != "gif":  # each of its frames is painted over all those before
                target = Fraction(origin_ms + start_ms - SEEK_LEAD_MS, 1000)
                stream = source.stream
                source.container.seek(int(target / (stream.time_base or 1)), stream=stream)
            timed = frames(source, origin_ms, every_ms)
            first = next(timed, None)
            if first and first[0] <= start_ms:  # a poor index may overshoot
                yield from chain([first], timed)
                return
    with opened(content) as source:
        timed = frames(source, origin_ms, every_ms)
        yield from _on_one_clock(timed) if source.clock_may_jump else timed


def _on_one_clock(timed: Iterator[Timed]) -> Iterator[Timed]:
    shift = previous = 0
    for time_ms, frame in timed:
        if not -SAMPLE_MS <= time_ms + shift - previous <= MAX_CLOCK_STEP_MS:
            shift = previous + _length_ms(frame) - time_ms
        previous = time_ms + shift
        yield previous, frame


def _shown_until(timed: Iterator[Timed]) -> Iterator[Timed]:
    shown = None
    for following in timed:
        if shown:
            yield following[0], shown[1]
        shown = following
    if shown:
        yield shown[0] + _length_ms(shown[1]), shown[1]


def _display(frame: av.VideoFrame) -> tuple[int, ...]:
    # The angle alone would turn a mirrored video upside down, and miss a vertical flip.
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return UPRIGHT
    return tuple(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].tolist())


def _length_ms(frame: av.VideoFrame) -> int:
    return max(1, milliseconds(frame.duration, frame.time_base))
