"""Where compiled kernels are kept."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from facesig_spark.cache import cache_folder


@cache
def kernel_folder() -> Path:
    """Named for all the source, because numba's own check misses a callee in another file."""
    package = files("facesig_spark")
    digest = hashlib.sha256(f"{package} {sys.version} {version('numba')}".encode())
    sources = [*(package / "matching").iterdir(), package / "signature" / "trusted.py"]
    for source in sorted(sources, key=lambda source: source.name):
        if source.name.endswith(".py"):
            digest.update(source.read_bytes())
    return cache_folder(f"kernels-{digest.hexdigest()[:16]}")
