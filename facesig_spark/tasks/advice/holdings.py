"""A video as the advice sees it, and the rules by which another can stand in for it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

# A gap this short in what was found again is the error of a match's bounds, not other footage.
# facesig's own faces are right to a sample or two, and other systems' may be seconds late.
SLACK_SECONDS_IN_A_FILE, SLACK_SECONDS_IN_A_TABLE = 2.0, 15.0
# A picture is clearly worse below these shares. 1920 x 1088 is no better than 1920 x 1080, and
# codecs of one age differ by less than half.
LEAST_PIXELS, LEAST_BIT_RATE = 0.9, 0.5
LEAST_SOUND_HZ = 0.4  # a telephone's 8 kHz beside 44 is clearly worse, and 22 beside 48 is not

Span = tuple[float, float]


@dataclass(frozen=True)
class Holding:
    video_id: str
    start: float  # of its file, or else of its first appearance
    end: float
    path: str | None
    bytes: int | None
    width: int | None
    height: int | None
    sound_hz: int | None
    is_measured: bool  # its file's length and picture are known
    is_gone: bool
    checksum: str | None
    duplicates: list[str]
    foes: list[str]  # that a user has said are no duplicates of it
    reframed: list[str]  # its crops, insets and mirror images, or those of which it is one
    is_in_one_other: bool  # that contains it, and is no duplicate
    shared: dict[str, list[Span]]  # by the other video, on this one's clock

    @classmethod
    def of(cls, row: dict[str, Any]) -> Self:
        shared = defaultdict(list)
        for span in row["shared"]:
            shared[span["other"]].append((span["start"], span["end"]))
        return replace(cls(**row), shared=dict(shared))

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def pixels(self) -> int:
        return (self.width or 0) * (self.height or 0)

    @property
    def bit_rate(self) -> float:
        return 8 * (self.bytes or 0) / max(self.seconds, 1e-3)

    @property
    def preference(self) -> tuple:
        """The lowest is the best to keep."""
        return self.is_gone, -self.pixels, -(self.bytes or 0), -self.seconds, self.video_id

    def gaps(self, others: Iterable[str]) -> list[float]:
        """The lengths of its stretches that none of those videos has."""
        gaps, reached = [], self.start
        for start, end in sorted(span for other in others for span in self.shared.get(other, ())):
            gaps.append(min(start, self.end) - reached)
            reached = max(reached, end)
        return [gap for gap in (*gaps, self.end - reached) if gap > 0]

    def is_whole_in(self, others: Iterable[str]) -> bool:
        slack = SLACK_SECONDS_IN_A_FILE if self.is_measured else SLACK_SECONDS_IN_A_TABLE
        return max(self.gaps(others), default=0) <= slack


def objection(video: Holding, other: Holding) -> str | None:
    """Why `other` can't stand in for `video`, whatever footage it holds."""
    name = other.video_id
    if other.is_gone:
        return f"the file of {name} was not found"
    if video.is_measured != other.is_measured:
        unknown = other if video.is_measured else video
        return f"the file of {unknown.video_id} is unknown, so their pictures can't be compared"
    if name in video.reframed:  # nothing tells which of the two is the original
        return f"its picture is framed otherwise than that of {name}"
    if other.pixels < LEAST_PIXELS * video.pixels:
        return f"its picture is larger than that of {name}"
    if other.bit_rate < LEAST_BIT_RATE * video.bit_rate:
        return f"its bit rate is more than twice that of {name}"
    if (other.sound_hz or 0) < LEAST_SOUND_HZ * (video.sound_hz or 0):
        return f"it has {'better sound than' if other.sound_hz else 'sound, unlike'} {name}"
    return None
