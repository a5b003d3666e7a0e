"""Delete the files that no table uses, whether superseded or never committed."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from deltalake import DeltaTable
from pyarrow.fs import FileSelector

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.location import Location
from facesig_spark.stages import stage

# Delta's own vacuum would also delete whatever a user has put in a table's folder.
_WRITTEN = re.compile(r"(bucket=\d+/)?part-[^/]*\.parquet")


@stage("vacuum")
def vacuum(catalogue: Catalogue, keep_hours: int) -> int:
    """Files stay for `keep_hours` once unused, for running readers. Erased embeddings don't."""
    unused: list[Location] = []
    for table in tables.held(catalogue):
        folder = catalogue.location / table
        if catalogue.has(table):
            delta = DeltaTable(folder.for_delta_rs)
            hours = 0 if table == "looks" and _has_erased(delta, keep_hours) else keep_hours
            names = delta.vacuum(hours, dry_run=True, enforce_retention_duration=False, full=True)
        else:  # a first write may have crashed before its commit
            found = folder.filesystem.get_file_info(FileSelector(folder.path, recursive=True))
            names = [info.path.removeprefix(f"{folder.path}/") for info in found]
        unused += [folder / name for name in names if _WRITTEN.fullmatch(name)]
    with ThreadPoolExecutor(16) as pool:  # on object stores, the time goes in waiting
        return sum(pool.map(_deleted, unused))


def _has_erased(looks: DeltaTable, hours: int) -> bool:
    """Only a merge erases."""
    since_ms = (time.time() - hours * 3600) * 1000
    return any(
        one["operation"] == "MERGE" and one["timestamp"] >= since_ms for one in looks.history()
    )


def _deleted(file: Location) -> bool:
    with suppress(FileNotFoundError):
        file.filesystem.delete_file(file.path)
        return True
    return False
