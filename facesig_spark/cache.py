"""Where facesig keeps what it fetches or compiles once."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("FACESIG_CACHE") or user_cache_path("facesig")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        # Executors often have no writable home. Code is loaded from here, so it stays private.
        return Path(tempfile.mkdtemp(prefix=f"facesig-{name}-"))
    return folder
