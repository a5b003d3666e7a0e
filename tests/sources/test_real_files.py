"""Files that vendors and corpora wrote. The counts were made apart from these readers."""

from pathlib import Path

import pytest
from sources.saving import rows

FORMATS = Path(__file__).parents[3] / "shared/data/formats"


@pytest.mark.skipif(not FORMATS.is_dir(), reason="the third-party files are absent")
@pytest.mark.parametrize(
    ("name", "video", "quartets", "persons", "total_ms", "per_video"),
    [
        ("ami-ES2004a.rttm", "ES2004a", 260, 4, 923_430, False),
        ("voxconverse-afjiv.rttm", "afjiv", 28, 5, 123_640, True),
        ("rekognition-face-search.json", None, 2, 1, (5238 - 2902) + (11044 - 8108), False),
        ("video-indexer-short-all-unknown.json", None, 19, 7, 23_760, True),
        ("video-indexer-tennis-named.json", None, 24, 2, 19_000, False),
    ],
)
def test_counts(name, video, quartets, persons, total_ms, per_video):
    found = rows(FORMATS / name)
    assert len(found) == quartets
    assert len({row["person"] for row in found}) == persons
    assert sum(row["end_ms"] - row["start_ms"] for row in found) == total_ms
    assert {(r["video_id"], r["per_video"]) for r in found} == {
        (video or Path(name).stem, per_video)
    }
    assert all(row["confidence"] > 0.9 for row in found)
