"""An error that leaves a task as a row. Raised there, Spark would bury it in a stack trace."""

import json
from collections.abc import Iterable, Iterator

from facesig_spark.errors import FacesigError, InputError, ReadFailure
from facesig_spark.tasks.columns import Columns


def as_row(error: FacesigError) -> Columns:
    """For a column `error STRING`. It has a `video_id` too, for rows that are grouped by that."""
    cell = json.dumps([isinstance(error, ReadFailure), str(error)])
    return {"video_id": [""], "error": [cell]}


def carrying(rows: Iterable[Columns]) -> Iterator[Columns]:
    try:
        yield from rows
    except (InputError, ReadFailure) as error:
        yield as_row(error)


def error_of(cell: str) -> FacesigError:
    is_of_storage, message = json.loads(cell)
    return ReadFailure(message) if is_of_storage else InputError(message)
