import json

import pytest
from sources.saving import celebrity, face, index, job, rows, spans, tracked, write

from facesig_spark.errors import InputError

NO_GUID = "00000000-0000-0000-0000-000000000000"


def page(ms, last=False, **more):
    return job(Celebrities=[celebrity(ms, "Ann")], NextToken=None if last else "SECRET", **more)


def test_points_join_across_short_gaps_in_any_order(tmp_path):
    points = [(1200, 80), (5000, 60), (0, 100), (2401, 50)]
    found = [celebrity(ms, "Ann", confidence=score) for ms, score in points]
    path = write(tmp_path / "f.json", job(Celebrities=found))
    assert [s[2:] for s in spans(path)] == [(0, 1200), (2401, 2401), (5000, 5000)]
    confidences = [row["confidence"] for row in rows(path, confidence_scale=10)]
    assert confidences == pytest.approx([0.9, 0.5, 0.6])


def test_namesakes_stay_apart_and_ids_can_be_the_persons(tmp_path):
    found = [celebrity(0, "Ann", "1a"), celebrity(0, "Ann", "2b"), celebrity(0, "Bob", "3c")]
    path = write(tmp_path / "f.json", job(Celebrities=found))
    assert [s[1] for s in spans(path)] == ["Ann (1a)", "Ann (2b)", "Bob"]
    assert [s[1] for s in spans(path, vendor_ids=True)] == ["1a", "2b", "3c"]


def test_a_bare_array_in_camel_case(tmp_path):
    found = [{"timestamp": 40, "celebrity": {"id": "1a", "name": "Ann", "confidence": 0.5}}]
    [row] = rows(write(tmp_path / "f.json", found))
    assert (row["person"], row["confidence"]) == ("Ann", pytest.approx(0.005))


def test_a_tracked_person_takes_the_best_supported_match(tmp_path):
    ann = [(90, {"FaceId": face_id, "ExternalImageId": "ann"}) for face_id in "ab"]
    bob = (99, {"FaceId": "c", "ExternalImageId": "photo", "UserId": "bob"})
    found = [tracked(0, 0), tracked(100, 0, bob), tracked(200, 0, *ann), tracked(300, 0, ann[0])]
    found += [tracked(0, 1, bob), tracked(0, 2), tracked(500, 2)]
    video = {"S3Object": {"Bucket": "b", "Name": "news/day.1.mp4"}}
    path = write(tmp_path / "f.json", job(Persons=found, Video=video))
    assert [tuple(row.values()) for row in rows(path)] == [
        ("news/day.1", "ann", False, 0, 300, pytest.approx(0.9)),
        ("news/day.1", "bob", False, 0, 0, pytest.approx(0.99)),
        ("news/day.1", "Unknown #2", True, 0, 500, 1),
    ]


@pytest.mark.parametrize(
    "names",
    [
        [f"film.page{n}" for n in range(1, 12)],
        ["film-000", "film-001"],
        ["film", "film_2", "film_3"],
        ["film/1", "film/2"],
    ],
)
def test_pages_are_one_video(names, tmp_path):
    for number, name in enumerate(names):
        write(tmp_path / f"{name}.json", page(number * 1000, last=name == names[-1]))
    assert spans(tmp_path) == [("film", "Ann", 0, 1000 * (len(names) - 1))]


def test_pages_in_one_file(tmp_path):
    pages = [page(0), page(1000, last=True)]
    for content in (
        pages,
        "\n".join(map(json.dumps, pages)),
        "".join(json.dumps(p, indent=1) for p in pages),
    ):
        assert spans(write(tmp_path / "film.json", content)) == [("film", "Ann", 0, 1000)]


def test_numbered_episodes_are_not_pages(tmp_path):
    for number in (1, 2):
        write(tmp_path / f"ep-{number}.json", page(0, last=True))
    assert [span[0] for span in spans(tmp_path)] == ["ep-1", "ep-2"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f": page(0)}, "f.json: the result is truncated"),
        ({"f.1": page(0), "f.2": page(1)}, "f.2.json: the result is truncated"),
        ({"f.1": page(0), "f.3": page(1, last=True)}, "f.1.json: the result is truncated"),
        ({"f.page2": page(0, last=True)}, "pages before this one are missing"),
        ({"f1": page(0), "f2": page(0, last=True, duration=5)}, "of another job"),
        ({"f": [page(0, last=True)] * 2}, "a last page with more after it"),
        ({"f": {"JobStatus": "FAILED", "StatusMessage": "SECRET"}}, "status is 'FAILED'"),
        ({"f": job(Labels=[])}, "no result of celebrity recognition"),
        ({"f": job(Celebrities=[celebrity("x", "A")])}, r"Celebrities\[0\]: Timestamp must be"),
        ({"f": index(state="Processing")}, "state is 'Processing'"),
        ({"f": {"summarizedInsights": {}}}, "no videos in it"),
        ({"f": index(face(1, "Ann", (5000, 0)))}, r"faces\[0\], instances\[0\]: end .* is before"),
        ({"f": json.dumps(index())[:-30]}, "not valid JSON"),
    ],
)
def test_unfinished_results_are_refused_without_their_secrets(files, message, tmp_path):
    for name, content in files.items():
        write(tmp_path / f"{name}.json", content)
    with pytest.raises(InputError, match=message) as refusal:
        rows(tmp_path)
    assert "SECRET" not in str(refusal.value)


def test_video_indexer_identities(tmp_path):
    faces = [
        face(1, "Ann", (0, 40), referenceId="a1", confidence=0.5),
        face(2, "Unknown #1", (0, 40), knownPersonId=NO_GUID),
        face(3, "Unknown #2", (0, 40), knownPersonId=NO_GUID),
        face(4, "Bob", (0, 40), knownPersonId=NO_GUID),
        face(5, "Bob", (80, 90)),
    ]
    found = rows(write(tmp_path / "f.json", index(*faces)))
    assert [(row["person"], row["per_video"], row["confidence"]) for row in found] == [
        ("Ann", False, 0.5),
        ("Unknown #1", True, 1),
        ("Unknown #2", True, 1),
        ("Bob", False, 1),
        ("Bob", False, 1),
    ]


def test_video_indexer_with_several_videos(tmp_path):
    several = index(face(1, "Ann", (0, 40)))
    several["videos"].append({"id": "cd34", "insights": {}})
    found = spans(write(tmp_path / "f.json", several))
    assert found == [("f/ab12", "Ann", 0, 40), ("f/cd34", None, 0, 0)]
