"""Names that a search of a folder passes over."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

CATALOGUE_MARKER = "facesig.json"
PREVIEWS_SUFFIX = ".previews"  # after the name of a report

# What systems and programs leave beside data. Other names with an underscore may be data.
_LITTER = re.compile(
    r"\..*|~\$.*|(?i:(eh)?thumbs\.db|desktop\.ini)|__MACOSX|Icon\r|_delta_log"
    r"|_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\w+)",
    re.DOTALL,
)
# Windows, Synology, QNAP, Netatalk and fsck. Their videos would pass for copies worth keeping.
_FOLDERS = {
    "recycle bin": r"(?i:[#@]recycle|\$recycle\.bin|@sharebin|network trash folder)|RECYCLE[RD]",
    "preview folder": r"(?i:@eadir|@__thumb|@transcode|.*\.html?\.previews)",
    "system folder": (
        r"(?i:#snapshot|@recently-snapshot|~snapshot|@tmp|system volume information|lost\+found"
        r"|temporary items)"
    ),
}


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name))


def folder_kind(name: str) -> str | None:
    return next((kind for kind, names in _FOLDERS.items() if re.fullmatch(names, name)), None)


def is_excluded(spellings: Sequence[str], patterns: Sequence[str]) -> bool:
    """`spellings` are the ways of naming one file or folder, first its path below the input.

    A pattern with no slash is for its own name. With one, `*` also stands for folders.
    """
    below, *others = (name.casefold().removeprefix("./") for name in spellings)
    for pattern in patterns:
        wanted = pattern.casefold().removeprefix("./").removeprefix("**/").rstrip("/")
        parts = below.split("/")
        endings = ["/".join(parts[first:]) for first in range(len(parts))]
        names = [*endings, *others] if "/" in wanted else parts[-1:]
        if any(name == wanted or fnmatchcase(name, wanted) for name in names):
            return True
    return False
