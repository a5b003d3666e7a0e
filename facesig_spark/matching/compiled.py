"""The decorator that compiles a kernel, once per machine and version of the source."""

import hashlib
from collections.abc import Callable
from importlib.resources import files
from typing import TypeVar

import numba

from facesig_spark.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., object])


def _source_digest() -> str:
    sources = sorted(files("facesig_spark.matching").iterdir(), key=lambda path: path.name)
    text = b"".join(path.read_bytes() for path in sources if path.name.endswith(".py"))
    return hashlib.sha256(text).hexdigest()[:16]


# numba's own check misses changes to a callee in another file.
_CACHE = str(cache_folder(f"kernels-{_source_digest()}"))


def _compile(function: Function, **options: bool) -> Function:
    callers_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
    try:
        # Sums may be reordered, so that loops vectorise; infinities keep their meaning.
        reorder = {"reassoc", "contract", "arcp", "nsz"}
        return numba.njit(
            cache=True, fastmath=reorder, error_model="numpy", no_cfunc_wrapper=True, **options
        )(function)
    finally:
        numba.config.CACHE_DIR = callers_cache


def kernel(function: Function) -> Function:
    return _compile(function, _nrt=True)


def inner(function: Function) -> Function:
    """For a kernel that allocates nothing: counting references to its arrays would double its time."""
    return _compile(function, _nrt=False)
