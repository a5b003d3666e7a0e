"""Where facesig keeps what it fetches or compiles once."""

import os
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def usual_cache_folder(name: str) -> Path:
    """It may be missing, or filled and read-only, as in a container's image."""
    return Path(os.environ.get("FACESIG_CACHE") or user_cache_path("facesig")) / name


def cache_folder(name: str) -> Path:
    """One that can be written."""
    folder = usual_cache_folder(name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return _temporary_folder(name)
    return folder


@cache
def _temporary_folder(name: str) -> Path:
    # Executors often have no writable home. Code is loaded from here, so it stays private.
    return Path(tempfile.mkdtemp(prefix=f"facesig-{name}-"))
