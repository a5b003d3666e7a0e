"""AWS Rekognition Video: GetCelebrityRecognition and GetFaceSearch."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from facesig_spark.errors import InputError
from facesig_spark.signature.quartets import MAX_SECONDS
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.formats import vendor_names
from facesig_spark.sources.formats.json_objects import JsonObject
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

MAX_GAP_MS = 1200  # rows are points in time; AWS's own Media2Cloud joins them up to this far apart
_PAGE_NUMBER = re.compile(r"(?i)(?<![a-z])page[ ._-]*(\d+)\.json(\.gz)?$")

# For each (label, scope), its points: a time and a score.
Points = defaultdict[tuple[str, str], list[tuple[float, float]]]


def recognises(first: JsonObject) -> bool:
    return _is_row(first) or any(key in first for key in ("JobStatus", "Celebrities", "Persons"))


def rows(objects: Iterable[JsonObject], split: Split, options: ReadOptions) -> Rows:
    found = list(objects)
    pages = [] if _is_row(found[0]) else found
    if (page := _PAGE_NUMBER.search(split.paths[0])) and int(page[1]) > 1:
        raise InputError(f"{split.origin}: the pages before this one are missing")
    _check_pages(pages)
    if pages:
        found = [row for p in pages for row in p.children("Celebrities") + p.children("Persons")]
    points: Points = defaultdict(list)
    _add_celebrities([row for row in found if "Celebrity" in row], points, options)
    _add_persons([row for row in found if "Celebrity" not in row], points)

    key = pages[0].child("Video").child("S3Object").text("Name") if pages else ""
    video = (key.rpartition(".")[0] if "." in key.rpartition("/")[2] else key) or split.video_id
    records = [(video, *who, *span) for who, seen in points.items() for span in _spans(seen)]
    roles = ("video_id", "person", "scope", "start", "end", "confidence")
    result = Rows.from_text(roles, records or [(video, *[""] * 5)], lambda _: split.origin)
    result.units = {"start": "ms", "end": "ms"}
    result.confidence_scale = 100
    return result


def _is_row(found: JsonObject) -> bool:
    # A table of detections may have a timestamp and a person too, but the person is no object.
    nested = (key.lower() for key, value in found.fields.items() if isinstance(value, dict))
    return "Timestamp" in found and not {"celebrity", "person"}.isdisjoint(nested)


def _check_pages(pages: list[JsonObject]) -> None:
    def job(page: JsonObject) -> tuple[str, str]:
        return page.text("JobId"), page.child("VideoMetadata").text("DurationMillis")

    for page in pages:
        if (status := page.text("JobStatus")) not in ("SUCCEEDED", ""):
            raise InputError(f"{page.place}: the job's status is {status!r:.30}, not SUCCEEDED")
        if "Celebrities" not in page and "Persons" not in page:
            raise InputError(f"{page.place}: no result of celebrity recognition or of face search")
        if job(page) != job(pages[0]):
            raise InputError(
                f"{pages[0].place}: it has a NextToken, but {page.place} is of another job. "
                "Fetch the remaining pages, and keep each job in files of its own"
            )
        if page is pages[-1] and page.text("NextToken"):
            raise InputError(
                f"{page.place}: the result is truncated, as its last page has a NextToken. Fetch "
                "the rest, and give all pages, numbered as in film.page1.json, film.page2.json"
            )
        if page is not pages[-1] and not page.text("NextToken"):
            raise InputError(f"{page.place}: a last page with more after it. Save a file a job")


def _time(row: JsonObject) -> float:
    return row.number("Timestamp", 0, MAX_SECONDS * 1000)


def _add_celebrities(found: list[JsonObject], points: Points, options: ReadOptions) -> None:
    people = [row.child("Celebrity") for row in found]
    ids = [person.text("Id") or person.text("Name") for person in people]
    names = vendor_names.by_id(zip(ids, (person.text("Name") for person in people), strict=True))
    for row, person, identity in zip(found, people, ids, strict=True):
        if not identity:
            raise InputError(f"{person.place}: it has neither Id nor Name")
        label = identity if options.vendor_ids else names[identity]
        points[label, "global"].append((_time(row), person.number("Confidence", 0, 100)))


def _add_persons(found: list[JsonObject], points: Points) -> None:
    """Few rows of a tracked person have matches, so all its rows go to the best supported one."""
    tracks = defaultdict(list)
    for row in found:
        matches: dict[str, float] = {}
        for match in row.children("FaceMatches"):
            face = match.child("Face")
            name = face.text("UserId") or face.text("ExternalImageId") or face.text("FaceId")
            if not name:
                raise InputError(f"{face.place}: it has no UserId, ExternalImageId or FaceId")
            matches[name] = max(matches.get(name, 0), match.number("Similarity", 0, 100))
        tracks[row.child("Person").number("Index", 0, 2**31)].append((_time(row), matches))
    for index, track in tracks.items():
        votes: Counter[str] = Counter()
        for _, matches in track:
            votes.update(matches)
        winner = max(sorted(votes), key=votes.__getitem__, default="")
        who = (winner, "global") if winner else (f"Unknown #{index}", "video")
        # A row with no match of its own takes the mean of its track's.
        usual = fmean([m[winner] for _, m in track if winner in m] or [100])
        points[who] += [(time, matches.get(winner, usual)) for time, matches in track]


def _spans(points: list[tuple[float, float]]) -> Iterator[tuple[str, str, str]]:
    points.sort()
    first = 0
    for stop in range(1, len(points) + 1):
        if stop == len(points) or points[stop][0] - points[stop - 1][0] > MAX_GAP_MS:
            score = fmean(score for _, score in points[first:stop])
            yield str(points[first][0]), str(points[stop - 1][0]), str(score)
            first = stop
