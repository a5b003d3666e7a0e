"""The decorator that compiles a kernel, once per machine and version of the source."""

from collections.abc import Callable
from typing import TypeVar

import numba

from facesig_spark.matching.cached import kernel_folder

Function = TypeVar("Function", bound=Callable[..., object])


def _compile(function: Function, **options: bool) -> Function:
    callers_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(kernel_folder())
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
    """For a kernel that allocates nothing, and so need not count references to its arrays."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """The same, where a call would cost more than the work: each array is seven arguments."""
    return _compile(function, _nrt=False, forceinline=True)
