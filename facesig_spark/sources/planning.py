"""From what the user typed to splits. Runs on the driver, and opens as few files as it can."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from facesig_spark.errors import FacesigError, InputError
from facesig_spark.faces import require_extra
from facesig_spark.sources.cells.labels import MAX_NAME_BYTES
from facesig_spark.sources.failures import SetAside, blaming, retried
from facesig_spark.sources.formats import delta, pages, parquet
from facesig_spark.sources.listing import Entry, Listing
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.reading import READERS, read
from facesig_spark.sources.sidecars import by_kind, each_once, extension_of, inputs_in
from facesig_spark.sources.split import Split
from facesig_spark.sources.video_files import VIDEO, is_video
from facesig_spark.sources.video_ids import video_split, with_distinct_ids


@dataclass(frozen=True)
class Plan:
    splits: list[Split]
    skipped: Counter[str] = field(default_factory=Counter)  # what is no input, by kind
    set_aside: list[SetAside] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # that were searched


def plan(inputs: Sequence[str], options: ReadOptions | None = None) -> Plan:
    """Give the options that `read` will get: they say which files name their own videos."""
    options = options or ReadOptions()
    listed = each_once([_readable(str(given), options) for given in inputs])
    files: list[Split] = []
    for entry in listed.found:
        try:
            files += _files(entry)
        except InputError as error:
            if not is_video(entry.name):
                raise
            reason = str(error).removeprefix(f"{entry.origin}: ")
            listed.set_aside.append(SetAside(entry.origin, entry.name[-200:], reason))
    if not files:
        raise InputError(f"the inputs hold no files to read{_why_none(listed)}")
    videos = [file for file in files if file.reader == VIDEO]
    tables = pages.joined([file for file in files if file.reader != VIDEO])
    if videos:
        require_extra(videos[0].origin)
    _refuse_shared_ids(tables, options)
    splits = [split for file in tables for split in _divided(file, options)]
    return Plan(
        splits + with_distinct_ids(videos), listed.skipped, listed.set_aside, listed.folders
    )


def _readable(given: str, options: ReadOptions) -> Listing:
    listed = inputs_in(given, options) if given else Listing()
    is_one_excluded_file = listed.skipped and not listed.folders
    if not (listed.found or is_one_excluded_file):
        raise InputError(
            f"{listed.shown or repr(given)}: no files to read there{_why_none(listed)}"
        )
    return listed


def _why_none(listed: Listing) -> str:
    failed = "".join(f". {origin}: {reason}" for origin, _, reason, _ in listed.set_aside[:1])
    return failed + (f". Skipped {by_kind(listed.skipped)}" if listed.skipped else "")


def plan_each(
    listed: Sequence[Entry], options: ReadOptions
) -> tuple[list[tuple[list[str], Split]], dict[str, FacesigError]]:
    """Each split with the identities of its files, and why the other files can't be read."""
    identities: dict[str, str] = {}
    files, planned = [], []
    errors: dict[str, FacesigError] = {}
    for entry in listed:
        try:
            own = list(_files(entry))
        except FacesigError as error:
            errors[entry.identity] = error
        else:
            identities |= {file.paths[0]: entry.identity for file in own}
            files += own
    videos = with_distinct_ids([file for file in files if file.reader == VIDEO])
    if videos:
        require_extra(videos[0].origin)
    for file in pages.joined([file for file in files if file.reader != VIDEO]) + videos:
        group = [identities[path] for path in file.paths]
        try:
            planned += [(group, split) for split in _divided(file, options)]
        except FacesigError as error:
            errors |= dict.fromkeys(group, error)
    return planned, errors


def _divided(file: Split, options: ReadOptions) -> list[Split]:
    with blaming(file.origin):
        return (
            retried(lambda: parquet.divide(file, options)) if file.reader == "parquet" else [file]
        )


def _files(entry: Entry) -> Iterator[Split]:
    if not entry.info.is_file:
        with blaming(entry.origin):
            yield from delta.active_files(entry)
        return
    if is_video(entry.name):
        if len((video := video_split(entry)).video_id.encode()) > MAX_NAME_BYTES:
            raise InputError(f"{entry.origin}: a video's id may have {MAX_NAME_BYTES:,} bytes")
        yield video
        return
    if (extension := extension_of(entry.name)) not in READERS:
        raise InputError(
            f"{entry.origin}: not a kind of file that facesig reads (.{', .'.join(READERS)}, "
            "or video such as .mp4). Give its folder, in which such files are skipped"
        )
    folders = (folder.partition("=") for folder in entry.info.path.split("/")[:-1])
    partition = tuple(
        (unquote(key), "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value))
        for key, equals, value in folders
        if equals
    )
    name = entry.name[:-3] if entry.name.lower().endswith(".gz") else entry.name
    video_id, paths = name.rpartition(".")[0], (entry.info.path,)
    reader = READERS[extension]
    yield Split(
        entry.origin, entry.info.size, reader, video_id, entry.filesystem, paths, None, partition
    )


def _refuse_shared_ids(tables: list[Split], options: ReadOptions) -> None:
    """Two tables of one name may be two videos, two parts of one, or one saved twice."""
    namesakes = defaultdict(list)
    for file in tables:
        namesakes[file.video_id.strip()].append(file)
    for video_id, group in namesakes.items():
        if len(group) > 1:
            users = (file for file in group if _takes_id_from_name(file, options))
            if (first := next(users, None)) and (second := next(users, None)):
                raise InputError(
                    f"{first.origin} and {second.origin} would both be the video {video_id!r}. "
                    "Rename one, leave one out with --exclude, or give a folder that holds both"
                )


def _takes_id_from_name(file: Split, options: ReadOptions) -> bool:
    marker = "/"  # no file has this name
    first = next(read(replace(file, video_id=marker), options), None)
    return first is not None and first["video_id"][0].as_py().startswith(marker)
