"""From what the user typed to splits. Runs on the driver, and opens as few files as it can."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from facesig_spark.errors import InputError
from facesig_spark.faces import require_extra
from facesig_spark.sources.cells.labels import MAX_NAME_BYTES
from facesig_spark.sources.formats import delta, pages, parquet
from facesig_spark.sources.listing import Entry, entries
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.reading import READERS, blaming, read
from facesig_spark.sources.split import Split
from facesig_spark.sources.video_files import EXTENSIONS, VIDEO


def plan(inputs: Sequence[str], options: ReadOptions | None = None) -> list[Split]:
    """Give the options that `read` will get: they say which files name their own videos."""
    options = options or ReadOptions()
    found: dict[str, Entry] = {}
    for given in map(str, inputs):
        with blaming(given):
            listed = list(entries(given)) if given else []
        if not listed:
            raise InputError(f"{given or repr(given)}: no files to read there")
        for entry in listed:
            found.setdefault(entry.identity, entry)

    files = pages.joined([split for entry in found.values() for split in _files(entry)])
    if not files:
        raise InputError("the inputs hold no files to read")
    if video := next((file for file in files if file.reader == VIDEO), None):
        require_extra(video.origin)
    _refuse_shared_ids(files, options)
    return [split for file in files for split in _divided(file, options)]


def plan_each(
    listed: Sequence[Entry], options: ReadOptions
) -> tuple[list[tuple[list[str], Split]], dict[str, str]]:
    """Each split with the identities of its files, and why the other files can't be read."""
    identities: dict[str, str] = {}
    files, planned, reasons = [], [], {}
    for entry in listed:
        try:
            own = list(_files(entry))
        except InputError as error:
            reasons[entry.identity] = str(error)
        else:
            identities |= {file.paths[0]: entry.identity for file in own}
            files += own
    for file in pages.joined(files):
        group = [identities[path] for path in file.paths]
        if file.reader == VIDEO:
            require_extra(file.origin)
        try:
            planned += [(group, split) for split in _divided(file, options)]
        except InputError as error:
            reasons |= dict.fromkeys(group, str(error))
    return planned, reasons


def _divided(file: Split, options: ReadOptions) -> list[Split]:
    with blaming(file.origin):
        return parquet.divide(file, options) if file.reader == "parquet" else [file]


def _files(entry: Entry) -> Iterator[Split]:
    if not entry.info.is_file:
        with blaming(entry.origin):
            yield from delta.active_files(entry)
        return
    video_id, _, extension = entry.name.rpartition(".")
    if extension.lower() in EXTENSIONS:
        yield _video(entry, video_id.strip())
        return
    name = entry.name[:-3] if entry.name.lower().endswith(".gz") else entry.name
    video_id, _, extension = name.rpartition(".")
    if not video_id or extension.lower() not in READERS:
        raise InputError(
            f"{entry.origin}: not a kind of file that facesig reads (.{', .'.join(READERS)}, "
            "or video such as .mp4). Move it, or choose files with a pattern such as "
            "'folder/**/*.csv'"
        )
    folders = (folder.partition("=") for folder in entry.info.path.split("/")[:-1])
    partition = tuple(
        (unquote(key), "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value))
        for key, equals, value in folders
        if equals
    )
    reader, paths = READERS[extension.lower()], (entry.info.path,)
    yield Split(
        entry.origin, entry.info.size, reader, video_id, entry.filesystem, paths, None, partition
    )


def _video(entry: Entry, video_id: str) -> Split:
    if len(video_id.splitlines()) != 1 or len(video_id.encode()) > MAX_NAME_BYTES:
        raise InputError(
            f"{entry.origin!r}: a video's id must be one line of 1 to {MAX_NAME_BYTES:,} bytes"
        )
    size, paths = entry.info.size, (entry.info.path,)
    return Split(entry.origin, size, VIDEO, video_id, entry.filesystem, paths)


def _refuse_shared_ids(files: list[Split], options: ReadOptions) -> None:
    namesakes = defaultdict(list)
    for file in files:
        namesakes[file.video_id.strip()].append(file)
    for video_id, group in namesakes.items():
        if len(group) > 1:
            users = (file for file in group if _takes_id_from_name(file, options))
            if (first := next(users, None)) and (second := next(users, None)):
                raise InputError(
                    f"{first.origin} and {second.origin} would both be the video {video_id!r}. "
                    "Rename one, or give a folder that holds both"
                )


def _takes_id_from_name(file: Split, options: ReadOptions) -> bool:
    if file.reader == VIDEO:
        return True
    marker = "/"  # no file has this name
    first = next(read(replace(file, video_id=marker), options), None)
    return first is not None and first["video_id"][0].as_py().startswith(marker)
