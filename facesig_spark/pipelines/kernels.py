"""Names a function of `findings` for the tasks to run, so that the driver need not load numba."""

from collections.abc import Callable, Iterable
from importlib import import_module

import pyarrow as pa

from facesig_spark.pipelines.batches import Columns

Kernel = Callable[[pa.Table, pa.Table], Iterable[Columns]]


def kernel(name: str, *arguments: object) -> Kernel:
    def run(queries: pa.Table, videos: pa.Table) -> Iterable[Columns]:
        findings = import_module("facesig_spark.pipelines.findings")
        return getattr(findings, name)(*arguments, queries, videos)

    return run
