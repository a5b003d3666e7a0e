"""Azure AI Video Indexer: the faces of a video's index."""

import re
from collections.abc import Iterable, Iterator

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.formats import vendor_names
from facesig_spark.sources.formats.json_objects import JsonObject
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

_UNNAMED = re.compile(r"(Unknown( #\d+)?)?", re.IGNORECASE)


def recognises(first: JsonObject) -> bool:
    return any(key in first for key in ("videos", "summarizedInsights", "ErrorType"))


def rows(indexes: Iterable[JsonObject], split: Split, options: ReadOptions) -> Iterator[Rows]:
    videos = []
    for index in indexes:
        for part in [index, *index.children("videos")]:
            if (state := part.text("state") or part.text("ErrorType")) not in ("Processed", ""):
                raise InputError(f"{part.place}: the state is {state!r:.40}, not Processed")
        if not index.children("videos"):
            raise InputError(f"{index.place}: no videos in it. Save the whole index")
        videos += index.children("videos")
    for number, video in enumerate(videos, 1):
        suffix = f"/{video.text('id') or number}" if len(videos) > 1 else ""
        yield _video_rows(video, split.video_id + suffix, options)


def _video_rows(video: JsonObject, video_id: str, options: ReadOptions) -> Rows:
    if "insights" not in video:
        raise InputError(f"{video.place}: no insights in it. Save the whole index")
    faces = video.child("insights").children("faces")
    keys = [_identity(face) or face.text("id") or str(i) for i, face in enumerate(faces)]
    names = [face.text("name").strip() for face in faces]
    labels = vendor_names.by_id(zip(keys, names, strict=True))
    records, places = [(video_id, *[""] * 5)], [video.place]
    for face, key, name in zip(faces, keys, names, strict=True):
        unnamed, identity = _UNNAMED.fullmatch(name), _identity(face)
        if identity:
            who = identity if options.vendor_ids or unnamed else labels[key], "global"
        elif unnamed:
            who = labels[key] if "#" in name else f"Unknown face {key}", "video"
        else:
            who = name, ""  # typed in by a user, who may give it to several faces
        # 0 means that the face wasn't named, not that it is doubtful.
        confidence = face.text("confidence") and face.number("confidence", 0, 1)
        for instance in face.children("instances"):
            times = instance.text("start"), instance.text("end")
            records.append((video_id, *who, *times, str(confidence or 1)))
            places.append(instance.place)
    first = int(len(records) > 1)  # the row for the video alone is needed only if nobody appears
    roles = ("video_id", "person", "scope", "start", "end", "confidence")
    result = Rows.from_text(roles, records[first:], places[first:].__getitem__)
    result.confidence_scale = 1
    return result


def _identity(face: JsonObject) -> str:
    ids = face.text("referenceId"), face.text("knownPersonId")
    return next((guid for guid in ids if guid.strip("0-")), "")
