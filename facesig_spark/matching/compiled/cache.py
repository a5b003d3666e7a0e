"""Where compiled kernels are kept: a folder for each module, named for all that went into it.

A compiled kernel holds the code of those that it calls, and the constants that it reads. numba
notices a change in the kernel's own file only. So the folder's name is a hash of the module's
source and of every source of this package that it imports, however indirectly.
"""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from importlib.util import resolve_name
from pathlib import Path

from facesig_spark.cache import cache_folder

CODE_CHANGING_VARIABLES = ("NUMBA_BOUNDSCHECK", "NUMBA_OPT")


@cache
def kernel_folder(module: str) -> Path:
    """It does not depend on where the source lies, so that equal copies share their kernels."""
    compiler = sys.version, version("numba"), *map(os.environ.get, CODE_CHANGING_VARIABLES)
    digest = hashlib.sha256(repr(compiler).encode())
    for name in sorted(_with_dependencies(module)):
        digest.update(f"\0{name}\0".encode() + _source(name))
    folder = _all_kernels() / f"{module.rpartition('.')[2]}-{digest.hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    return folder


@cache
def _all_kernels() -> Path:
    return cache_folder("kernels")


def _with_dependencies(module: str) -> set[str]:
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = {name for importer in waiting for name in _own_imports(importer)} - found
    return found


@cache
def _own_imports(module: str) -> list[str]:
    """The modules of its own top-level package that `module` imports."""
    package = module.partition(".")[0]
    return [
        name
        for name in _imported_names(module)
        if name.partition(".")[0] == package and _file(name).is_file()
    ]


def _imported_names(module: str) -> Iterator[str]:
    parent = module if _file(module).name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(_source(module))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), parent)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)  # these may be modules


@cache
def _source(module: str) -> bytes:
    return _file(module).read_bytes()


def _file(module: str) -> Traversable:
    package, *inside = module.split(".")
    root, path = files(package), "/".join(inside)
    folder = root / path if inside else root
    return folder / "__init__.py" if folder.is_dir() else root / f"{path}.py"
