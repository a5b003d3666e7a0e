"""The pictures in a folder that has a subfolder for each name."""

from collections.abc import Sequence

from facesig_spark.errors import InputError
from facesig_spark.faces import require_extra
from facesig_spark.sources.listing import entries
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split


def portraits(folder: str, exclude: Sequence[str] = ()) -> list[Split]:
    """Each has its name as `video_id`."""
    require_extra(folder)
    listed = entries(folder, ReadOptions(exclude=exclude).exclude) if folder else []
    if not listed:
        raise InputError(f"{folder or repr(folder)}: no pictures there")
    files = []
    for filesystem, info, origin, below, *_ in listed:
        name, slash, _ = below.partition("/")
        if not (slash and info.is_file and len(name.strip().splitlines()) == 1):
            raise InputError(
                f"{origin}: each picture goes in a subfolder named for its person, "
                "as in portraits/Ann Lee/1.jpg"
            )
        files.append(Split(origin, info.size, "portrait", name.strip(), filesystem, (info.path,)))
    return files
