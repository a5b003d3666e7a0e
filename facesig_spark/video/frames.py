"""A stream's frames with their times, past damage and past a change of stream."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain

import av

from facesig_spark.video.containers import Bytes, Source, opened, packets
from facesig_spark.video.faults import UnreadableVideo

MAX_SHORTFALL_SECONDS = 2  # between the length that a file declares and what it holds
MAX_PAUSE_SECONDS = 1  # in a broadcast's stream, before another is looked for
BROADCASTS = ("mpeg", "mpegts")  # these can be read from any byte

Timed = tuple[int, av.VideoFrame]  # milliseconds


def frames(source: Source, origin_ms: int = 0, every_ms: int | None = None) -> Iterator[Timed]:
    """With `every_ms`, may leave out frames that neither a sample nor another frame needs."""
    broadcast = source.format in BROADCASTS
    decoded = _broadcast(source, set()) if broadcast else _recording(source, origin_ms, every_ms)
    for frame in decoded:
        if (shown := frame.best_effort_timestamp) is not None:
            yield milliseconds(shown, frame.time_base or source.stream.time_base) - origin_ms, frame


def milliseconds(stamp: int, unit: Fraction | None) -> int:
    return stamp * 1000 * unit.numerator // unit.denominator if unit else 0


def _recording(source: Source, origin_ms: int, every_ms: int | None) -> Iterator[av.VideoFrame]:
    stream, reached = source.stream, 0.0
    # Elsewhere a packet may be half a frame or lack its time, or a "non-reference" frame be needed.
    may_skip = stream.codec_context.name == "h264" and source.format in ("mov", "matroska")
    for packet in packets(source.container):
        stamp, length = packet.dts if packet.pts is None else packet.pts, packet.duration or 0
        if stamp is not None:
            reached = max(reached, (stamp + length) * float(packet.time_base))
        if packet.stream.index != stream.index:
            continue
        if may_skip and every_ms and stamp is not None:
            wait = (origin_ms - milliseconds(stamp, stream.time_base)) % every_ms
            unseen = 0 < milliseconds(length, stream.time_base) < wait
            stream.codec_context.skip_frame = "NONREF" if unseen else "DEFAULT"
        yield from _decoded(stream, packet)
    if reached < (declared := source.declared_seconds) - MAX_SHORTFALL_SECONDS:
        raise UnreadableVideo(f"truncated: it ends at {reached:.0f} s of {declared:.0f} s")


def _broadcast(source: Source, alongside: set[int]) -> Iterator[av.VideoFrame]:
    """Where the stream pauses or ends, one with another id may go on in its place.

    PyAV hides streams that begin after the opening, so those bytes are opened anew. Streams that
    ran `alongside` are other channels, and not the film's sequel.
    """
    stream, (file, start, end) = source.stream, source.content
    alongside, others = alongside | {stream.id}, dict[int, int]()  # where each other began
    resumed_at, last_at, last_seconds = start, start, None
    for packet in packets(source.container):
        at = None if packet.pos is None else start + packet.pos
        if packet.stream.index != stream.index:
            if at is not None and at > resumed_at:
                others.setdefault(packet.stream.id, at)
            continue
        if not packet.size:
            break
        if at is not None and packet.dts is not None:
            seconds = packet.dts * packet.time_base
            if last_seconds is not None and not 0 <= seconds - last_seconds <= MAX_PAUSE_SECONDS:
                sequel = _sequel(source, Bytes(file, last_at, at), alongside, others)
                if first := next(sequel, None):
                    yield from chain(_decoded(stream, None), [first], sequel)
                    stream.codec_context.flush_buffers()
                    others = {other: began for other, began in others.items() if began < last_at}
                    resumed_at = at
            last_at, last_seconds = at, seconds
        yield from _decoded(stream, packet)
    yield from _decoded(stream, None)
    yield from _sequel(source, Bytes(file, last_at, end), alongside, others)


def _sequel(
    source: Source, pause: Bytes, alongside: set[int], others: dict[int, int]
) -> Iterator[av.VideoFrame]:
    ignored = alongside | {other for other, began in others.items() if began < pause.start}
    with suppress(UnreadableVideo), opened(pause, source.format, ignored) as sequel:
        yield from _broadcast(sequel, ignored)


def _decoded(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    try:
        return stream.decode(packet)
    except MemoryError:
        raise
    except av.FFmpegError:  # of any kind: a decoder's plain -1 reads as EPERM
        return []  # players go on past a damaged frame
