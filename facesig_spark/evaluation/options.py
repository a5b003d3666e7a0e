"""What to simulate. The command line reads this, so it imports nothing heavy."""

from dataclasses import dataclass, field, fields
from typing import Any

from facesig_spark.errors import InputError

STUDIED = ("films", "series")
SHAPES, PARTS = (*STUDIED, "soap"), (*STUDIED, "speed")
QUARTET_LENGTHS = (32, 48, 64)


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {value}")


@dataclass(frozen=True)
class Archive:
    """A simulated catalogue. Videos numbered from `videos` up lie outside it, cast alike."""

    shape: str = "films"
    videos: int = 100
    minutes: float = 60.0
    seed: int = 1

    def __post_init__(self) -> None:
        if self.shape not in SHAPES:
            raise InputError(f"shape must be one of {', '.join(SHAPES)}, not {self.shape!r}")
        check_range("videos", self.videos, 1, 100_000_000)
        check_range("minutes", self.minutes, 1, 1440)
        check_range("seed", self.seed, 0, 2**32 - 1)


def _level(default: float, most: float, meaning: str) -> Any:
    return field(default=default, metadata={"most": most, "meaning": meaning})


@dataclass(frozen=True)
class Noise:
    """The levels of the seven error types, in the order of the paper's section 4.2."""

    split: float = _level(0.0, 10, "Breaks in a track, per second at confidence 0.5.")
    confidence: float = _level(0.0, 1, "Deviation of the error in a confidence.")
    spurious: float = _level(0.0, 10, "Quartets of absent faces, per true quartet.")
    detector: float = _level(1.0, 60, "Deviation of the error in a start or end, in seconds.")
    deletion: float = _level(0.0, 1, "Chance that an appearance is not detected.")
    recogniser: float = _level(0.05, 1, "Chance that an appearance gets another's name.")
    merge: float = _level(0.0, 1, "Chance that a person's gap of up to 2 seconds is bridged.")

    def __post_init__(self) -> None:
        for error in fields(self):
            check_range(f"{error.name} noise", getattr(self, error.name), 0, error.metadata["most"])


NO_NOISE = Noise(detector=0.0, recogniser=0.0)


@dataclass(frozen=True)
class Study:
    """The size of the paper's experiments. Its own is 1,000 videos and 100 queries a cell."""

    videos: int = 100
    minutes: float = 60.0
    queries: int = 50  # of each kind, length and level of noise
    parts: tuple[str, ...] = PARTS
    seed: int = 1

    def __post_init__(self) -> None:
        check_range("minutes", self.minutes, 1, 900)
        check_range("queries", self.queries, 1, 10_000)
        self.archive("films")
        if not self.parts or not set(self.parts) <= set(PARTS):
            raise InputError(f"parts must be some of {', '.join(PARTS)}, not {self.parts!r}")

    def archive(self, shape: str) -> Archive:
        return Archive(shape, self.videos, self.minutes, self.seed)


@dataclass(frozen=True)
class Sampling:
    """The excerpts to take from a real catalogue."""

    lengths: tuple[int, ...] = (30, 60, 120, 300, 600)  # seconds
    queries: int = 500  # of each length
    noise: Noise = Noise()
    seed: int = 1
    # The same for clips of its video files, each of which is decoded, edited and read again.
    clip_lengths: tuple[int, ...] = (5, 10, 30)
    clips: int = 40

    def __post_init__(self) -> None:
        for lengths in (self.lengths, self.clip_lengths):
            check_range("the shortest length", min(lengths, default=0), 1, 10**6)
        check_range("clips", self.clips, 1, 100_000)
        check_range("queries", self.queries, 1, 100_000)
        check_range("seed", self.seed, 0, 2**32 - 1)
