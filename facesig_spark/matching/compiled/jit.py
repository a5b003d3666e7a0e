"""The decorators that make a function a kernel: one that numba compiles, once per machine."""

from collections.abc import Callable
from typing import Self, TypeVar

import numba

from facesig_spark.matching.compiled.cache import kernel_folder

Function = TypeVar("Function", bound=Callable[..., object])

# Sums may be reordered, so that loops vectorise; infinities keep their meaning.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


class Locator:
    """Tells numba to cache a kernel in its module's folder. The methods are those that it asks."""

    def __init__(self, function: Callable[..., object], file: str) -> None:
        self._folder, self._py_file = kernel_folder(function.__module__), file

    @classmethod
    def from_function(cls, function: Callable[..., object], file: str) -> Self:
        return cls(function, file)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return ""


def _compile(function: Function, **options: bool | str) -> Function:
    callers_locators = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{Locator.__name__}"
    try:
        return numba.njit(
            cache=True, fastmath=FAST_MATH, error_model="numpy", no_cfunc_wrapper=True, **options
        )(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = callers_locators


def kernel(function: Function) -> Function:
    return _compile(function, _nrt=True)


def inner(function: Function) -> Function:
    """For a kernel that allocates nothing, and so need not count references to its arrays.

    It must not return an array, even inside a tuple: a caller that does count would free it.
    """
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """The same, where a call would cost more than the work: each array is seven arguments."""
    return _compile(function, _nrt=False, forceinline=True)


def view(function: Function) -> Function:
    """For one that returns views of an array. Its body is copied into each caller, of any kind."""
    return _compile(function, inline="always")
