"""A video file to the picture on screen every fifth of a second, counted from its first frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from pyarrow import NativeFile

from facesig_spark.errors import InputError
from facesig_spark.signature.quartets import MAX_SECONDS
from facesig_spark.video.clock import SAMPLE_MS
from facesig_spark.video.pictures import Picture

# Only formats that hold their own frames: playlists and scripts would open what they name.
CONTAINERS = "asf,avi,dv,flv,ivf,matroska,mov,mpeg,mpegts,mxf,nut,ogg,rm,wtv,yuv4mpegpipe"
MAX_SHORTFALL_SECONDS = 2  # between the length that a file declares and what it holds
MAX_CLOCK_STEP_MS = 10_000
SEEK_LEAD_MS = 1000  # the frames just before a key frame may be stored after it

Timed = tuple[int, av.VideoFrame]  # milliseconds


class UnreadableVideo(InputError):
    """This file is at fault, and others may go on. The message is the reason, without the name."""


def first_picture(file: NativeFile) -> tuple[Picture, int]:
    """With the length that the file declares, or 0 if it must be read from its start."""
    with _opened(file) as (container, _):
        length_ms = 0 if _clock_may_jump(container) else (container.duration or 0) // 1000
    return next(samples(file, 0, None))[1], length_ms


def samples(file: NativeFile, start_ms: int, end_ms: int | None) -> Iterator[tuple[int, Picture]]:
    """A frame that stays on screen for several samples is the same object in each."""
    with _opened(file) as (container, stream):
        first = next(_frames(container, stream, 0), None)
        if first is None:
            raise UnreadableVideo("no frame could be decoded")
        origin_ms, shape = first[0], (float(stream.sample_aspect_ratio or 1), _display(first[1]))
    now = start_ms
    for until, frame in _shown_until(_frames_from(file, origin_ms, start_ms)):
        if until > MAX_SECONDS * 1000:
            raise UnreadableVideo(f"its timestamps span more than {MAX_SECONDS // 86400} days")
        picture = Picture(frame, *shape)
        while now < until:
            yield now, picture
            now += SAMPLE_MS
            if now == end_ms:
                return


@contextmanager
def _opened(file: NativeFile) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    if not file.size():
        raise UnreadableVideo("the file is empty")
    file.seek(0)
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
    try:
        container = av.open(file, "r", container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise UnreadableVideo("not a video in a known format, or truncated") from error
    with container:
        streams = [
            stream
            for stream in container.streams.video
            if not stream.disposition & Disposition.attached_pic
        ]
        if not streams:
            raise UnreadableVideo("audio only" if container.streams.audio else "no video stream")
        if streams[0].codec_context is None:
            raise UnreadableVideo("no decoder for its video codec")
        streams[0].codec_context.thread_count = 1
        try:
            yield container, streams[0]
        except av.FFmpegError as error:
            raise UnreadableVideo(f"damaged: {error.strerror}") from error


def _frames_from(file: NativeFile, origin_ms: int, start_ms: int) -> Iterator[Timed]:
    """From the frame on screen at `start_ms`, or an earlier one."""
    if start_ms > SEEK_LEAD_MS:
        with _opened(file) as (container, stream):
            target = Fraction(origin_ms + start_ms - SEEK_LEAD_MS, 1000)
            container.seek(int(target / (stream.time_base or 1)), stream=stream)
            frames = _frames(container, stream, origin_ms, skip=True)
            first = next(frames, None)
            if first and first[0] <= start_ms:  # a poor index may overshoot
                yield from chain([first], frames)
                return
    with _opened(file) as (container, stream):
        frames = _frames(container, stream, origin_ms, skip=True)
        yield from _on_one_clock(frames) if _clock_may_jump(container) else frames


def _frames(
    container: InputContainer, stream: av.VideoStream, origin_ms: int, skip: bool = False
) -> Iterator[Timed]:
    """With `skip`, leaves out frames that neither a sample nor another frame needs."""
    # Elsewhere a packet may be half a frame or lack its time, or a "non-reference" frame be needed.
    skip &= stream.codec_context.name == "h264" and _is(container, "mov", "matroska")
    unit = stream.time_base or Fraction(1)
    reached = 0.0
    for packet in container.demux():
        stamp, length = packet.dts if packet.pts is None else packet.pts, packet.duration or 0
        if stamp is not None:
            reached = max(reached, (stamp + length) * float(packet.time_base))
        if packet.stream.index != stream.index:
            continue
        if skip and stamp is not None:
            wait = (origin_ms - _ms(stamp, unit)) % SAMPLE_MS
            unseen = 0 < _ms(length, unit) < wait
            stream.codec_context.skip_frame = "NONREF" if unseen else "DEFAULT"
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            continue  # players go on past a damaged frame
        for frame in frames:
            if (shown := frame.best_effort_timestamp) is not None:
                yield _ms(shown, unit) - origin_ms, frame
    _check_whole(container, stream, reached)


def _check_whole(container: InputContainer, stream: av.VideoStream, reached: float) -> None:
    declared = (container.duration or 0) / av.time_base
    if _is(container, "avi"):  # FFmpeg scales its duration down to what is left of the file
        declared = float(stream.frames * (stream.time_base or 0))
    if not _clock_may_jump(container) and reached < declared - MAX_SHORTFALL_SECONDS:
        raise UnreadableVideo(f"truncated: it ends at {reached:.0f} s of {declared:.0f} s")


def _on_one_clock(frames: Iterator[Timed]) -> Iterator[Timed]:
    shift = previous = 0
    for time_ms, frame in frames:
        if not -SAMPLE_MS <= time_ms + shift - previous <= MAX_CLOCK_STEP_MS:
            shift = previous + _length_ms(frame) - time_ms
        previous = time_ms + shift
        yield previous, frame


def _shown_until(frames: Iterator[Timed]) -> Iterator[Timed]:
    shown = None
    for timed in frames:
        if shown:
            yield timed[0], shown[1]
        shown = timed
    if shown:
        yield shown[0] + _length_ms(shown[1]), shown[1]


def _display(frame: av.VideoFrame) -> tuple[int, ...]:
    if not frame.rotation:
        return 1, 0, 0, 1
    # The angle alone would turn a mirrored video upside down.
    matrix = np.frombuffer(bytes(frame.side_data["DISPLAYMATRIX"]), np.int32)
    return tuple(matrix[[0, 1, 3, 4]].tolist())


def _clock_may_jump(container: InputContainer) -> bool:
    return bool(container.format.flags & cast(int, av.format.Flags.ts_discont.value))


def _is(container: InputContainer, *formats: str) -> bool:
    return container.format.name.split(",")[0] in formats


def _length_ms(frame: av.VideoFrame) -> int:
    return max(1, _ms(frame.duration, frame.time_base or Fraction(0)))


def _ms(stamp: int, unit: Fraction) -> int:
    return stamp * 1000 * unit.numerator // unit.denominator
