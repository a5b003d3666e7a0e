"""WebVTT: each voice tag of a cue is an appearance for the length of that cue."""

import html
import re
from collections.abc import Iterator

import webvtt
from webvtt.errors import MalformedCaptionError

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

# The parser itself gives only a cue's first voice.
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    lines = re.split(r"\r\n?|\n", split.content().decode("utf-8-sig"))
    if not lines[0].startswith("WEBVTT"):
        raise InputError(f"{split.origin}, line 1: a WebVTT file starts with WEBVTT")
    timings = [number for number, line in enumerate(lines, 1) if "-->" in line]
    cues = _cues(lines)
    if len(cues) != len(timings):  # the parser passes over cues that it can't read
        bad = next((n for n in timings if not _cues(["WEBVTT", "", lines[n - 1], "x"])), timings[0])
        raise InputError(
            f"{split.origin}, line {bad}: {lines[bad - 1]!r:.70} is not a cue's timing, "
            "such as 00:01:02.500 --> 00:01:04.000"
        )
    records, numbers = [], []
    for number, cue in zip(timings, cues, strict=True):
        voices = (" ".join(html.unescape(name).split()) for name in _VOICE.findall(cue.raw_text))
        for voice in dict.fromkeys(voices):
            records.append((voice, cue.start, cue.end))
            numbers.append(number)
    roles = ("person", "start", "end")
    yield Rows.from_text(roles, records, lambda row: f"{split.origin}, line {numbers[row]}")


def _cues(lines: list[str]) -> list[webvtt.Caption]:
    try:
        return webvtt.from_string("\n".join(lines)).captions
    except MalformedCaptionError:
        return []
