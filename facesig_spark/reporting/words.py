"""Numbers and times, as both the terminal and the page write them."""


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def clock(seconds: float) -> str:
    minutes, whole = divmod(round(abs(seconds)), 60)
    return f"{'-' if seconds <= -0.5 else ''}{minutes // 60}:{minutes % 60:02}:{whole:02}"


def duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.1f} minutes"


def size(number: float) -> str:
    """Of bytes, in the units of 1,000 that disks are sold in."""
    for unit in ("kB", "MB", "GB"):
        if (number := number / 1000) < 1000:
            return f"{number:.1f} {unit}"
    return f"{number / 1000:,.1f} TB"
