"""The same appearances, saved in every format, and a plain view of what is read back."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import write_deltalake

from facesig_spark.signature.quartets import QUARTETS
from facesig_spark.sources import ReadOptions, plan, read
from facesig_spark.sources.formats import rttm

HEADER = ["person", "start", "end"]


def tables(*inputs, **options):
    settings = ReadOptions(**options)
    splits = plan([str(given) for given in inputs], settings).splits
    found = [table for split in splits for table in read(split, settings)]
    for table in found:
        assert table.schema == QUARTETS
        table.validate(full=True)
    return found


def rows(*inputs, **options):
    return [row for table in tables(*inputs, **options) for row in table.to_pylist()]


def spans(*inputs, **options):
    """(video, person, start, end), sorted."""
    keys = ("video_id", "person", "start_ms", "end_ms")
    found = [tuple(row[key] for key in keys) for row in rows(*inputs, **options)]
    return sorted(found, key=lambda span: (span[0], span[1] or "", span[2:]))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def clock(ms):
    return f"{ms // 3600000:02}:{ms // 60000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, grid in sheets.items():
        sheet = book.create_sheet(name)
        for row in grid:
            sheet.append(row)
    book.save(path)
    return path


def celebrity(ms, name, identity=None, confidence=90):
    who = {"Id": identity or f"id-{name}", "Name": name, "Confidence": confidence}
    return {"Timestamp": ms, "Celebrity": who | {"Face": {"Confidence": 99.9}}}


def tracked(ms, index, *matches):
    found = [{"Similarity": similarity, "Face": face} for similarity, face in matches]
    return {"Timestamp": ms, "Person": {"Index": index}} | ({"FaceMatches": found} if found else {})


def job(duration=60_000, **more):
    return {"JobStatus": "SUCCEEDED", "VideoMetadata": {"DurationMillis": duration}, **more}


def face(number, name, *times, **more):
    instances = [{"start": clock(start), "end": clock(end)} for start, end in times]
    return {"id": number, "name": name, "confidence": 0, "instances": instances, **more}


def index(*faces, state="Processed"):
    video = {
        "id": "ab12",
        "state": state,
        "viewToken": "SECRET",
        "insights": {"faces": list(faces)},
    }
    return {"accountId": "SECRET", "userName": "SECRET", "state": state, "videos": [video]}


# Each saver takes a path with no extension and [(person, start_ms, end_ms)], in steps of 200 ms.


def _seconds(shown):
    return [[person, start / 1000, end / 1000] for person, start, end in shown]


def _points(shown):
    return [(ms, person) for person, start, end in shown for ms in range(start, end + 1, 200)]


def _text(grid, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(grid)
    return text.getvalue()


def _arrow(shown):
    schema = pa.schema(zip(HEADER, [pa.string(), pa.float64(), pa.float64()], strict=True))
    return pa.Table.from_pylist(
        [dict(zip(HEADER, r, strict=True)) for r in _seconds(shown)], schema
    )


def as_csv(stem, shown):
    return write(stem.with_suffix(".csv"), _text([HEADER, *_seconds(shown)]))


def as_gzipped_tsv(stem, shown):
    grid = [HEADER, *([person, clock(start), clock(end)] for person, start, end in shown)]
    return write(stem.with_suffix(".tsv.gz"), gzip.compress(_text(grid, delimiter="\t").encode()))


def as_json_lines(stem, shown):
    lines = [json.dumps(row) for row in _arrow(shown).to_pylist()]
    return write(stem.with_suffix(".jsonl"), "\n".join(lines) or "[]")


def as_excel(stem, shown):
    return workbook(stem.with_suffix(".xlsx"), log=[HEADER, *_seconds(shown)])


def as_parquet(stem, shown):
    pq.write_table(_arrow(shown), stem.with_suffix(".parquet"))
    return stem.with_suffix(".parquet")


def as_delta(stem, shown):
    write_deltalake(stem, _arrow(shown or [(None, 0, 0)]), mode="overwrite")
    return stem


def as_rttm(stem, shown):
    table = _arrow(shown)
    table = table.append_column("video_id", pa.array([stem.name] * len(table), pa.string()))
    table = table.append_column("confidence", pa.nulls(len(table), pa.float64()))
    return write(stem.with_suffix(".rttm"), "\n".join(rttm.lines(table).to_pylist()))


def as_webvtt(stem, shown):
    cues = [f"{clock(start)} --> {clock(end)}\n<v {person}>Hello" for person, start, end in shown]
    return write(stem.with_suffix(".vtt"), "\n\n".join(["WEBVTT", *cues]))


def as_celebrities(stem, shown):
    found = [celebrity(ms, person) for ms, person in _points(shown)]
    return write(stem.with_suffix(".json"), job(Celebrities=found))


def as_face_search(stem, shown):
    persons = sorted({person for person, _, _ in shown})
    found = [tracked(ms, persons.index(p), (95, {"UserId": p})) for ms, p in _points(shown)]
    return write(stem.with_suffix(".json"), job(Persons=found))


def as_video_indexer(stem, shown):
    faces = [
        face(number, person, (start, end), knownPersonId=f"id-{person}", confidence=0.9)
        for number, (person, start, end) in enumerate(shown)
    ]
    return write(stem.with_suffix(".json"), index(*faces))


def as_detections(stem, shown):
    persons = sorted({person for person, _, _ in shown})
    grid = [[ms / 1000, 200 * persons.index(p), 0, 80, 80, p, 0.9] for ms, p in _points(shown)]
    header = ["time", "x", "y", "width", "height", "person", "score"]
    return write(stem.with_suffix(".csv"), _text([header, *grid]))


SAVERS = [saver for name, saver in list(globals().items()) if name.startswith("as_")]
