"""Readers: `plan` cuts the inputs into splits, and `read` turns one into checked quartets.

Nothing here imports Spark, and Arrow loads on first use, so that `--help` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facesig_spark.sources.options import ReadOptions

if TYPE_CHECKING:
    from facesig_spark.sources.planning import plan
    from facesig_spark.sources.reading import check, read
    from facesig_spark.sources.split import Split

__all__ = ["ReadOptions", "Split", "check", "plan", "read"]

_HOMES = {"Split": "split", "check": "reading", "plan": "planning", "read": "reading"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
