import os

import pytest

from facesig_spark.sources import Split
from facesig_spark.sources.disk import Disk
from facesig_spark.sources.rescan import Known, Seen, rescan
from facesig_spark.sources.video_ids import id_choices, with_distinct_ids


def outcome(files, known, replacing=False, root="/v"):
    """`files` gives each name's digest. Returns each name's id, and what became of it."""
    splits = [Split(name, 1, "video", "", Disk(), (f"{root}/{name}",), name=name) for name in files]
    splits = [Split(**vars(split) | {"video_id": id_choices(split)[0]}) for split in splits]
    seen = [Seen(split, split.paths[0], files[split.name]) for split in with_distinct_ids(splits)]
    return {
        own.file.name: f"{kind} {video_id}"
        for kind, found in vars(rescan(seen, known, replacing=replacing)).items()
        for video_id, own in found.items()
    }


HERE, GONE = Known("film", "/v/film.mp4", "x", True), Known("film", "/v/film.mp4", "x", False)
OF_FORMAT_1 = Known("film", None, "x")


@pytest.mark.parametrize(
    ("files", "known", "expected"),
    [
        # A namesake arrives, and the known id stays.
        ({"film.mkv": "y", "film.mp4": "x"}, HERE, ["new film.mkv", "found film"]),
        ({"film.mkv": "y", "film.mp4": "x"}, OF_FORMAT_1, ["new film.mkv", "found film"]),
        ({"film.mkv": "y"}, HERE, ["new film.mkv"]),
        ({"film.mkv": "y"}, GONE, ["new film.mkv"]),
        # The namesake has left.
        ({"film.mp4": "x"}, HERE._replace(video_id="film.mp4"), ["found film.mp4"]),
        # Renamed, and then its old name is used again.
        ({"old/best.mp4": "x"}, GONE, ["found film"]),
        ({"old/best.mp4": "x"}, OF_FORMAT_1, ["found film"]),
        ({"best.mp4": "x", "film.mp4": "y"}, GONE, ["found film", "new film.mp4"]),
        ({"film.mp4": "y"}, Known("film", "/v/best.mp4", "x", True), ["new film.mp4"]),
        # A copy is another video, even if it sorts first.
        ({"a.mp4": "x", "film.mp4": "x"}, HERE, ["new a", "found film"]),
        ({"a.mp4": "x", "film.mp4": "x"}, OF_FORMAT_1, ["new a", "found film"]),
        # One file is one video, from whichever folder it is reached.
        ({"film.mp4": "x"}, HERE._replace(video_id="v/film"), ["found v/film"]),
        ({"film.mp4": "x"}, HERE._replace(path="/w/film.mp4"), ["elsewhere_too film"]),
        # Other content.
        ({"film.mp4": "y"}, GONE, ["changed film"]),
        ({"film.mp4": "y"}, GONE._replace(video_id="before"), ["changed before"]),
        ({"film.mp4": "y"}, HERE._replace(path="/w/film.mp4"), ["changed film"]),
        ({"film.mp4": "y"}, Known("film"), ["changed film"]),
    ],
)
def test_which_video_a_file_is(files, known, expected):
    assert outcome(files, [known]) == dict(zip(files, expected, strict=True))


def test_replace_overwrites_a_namesake_only_if_its_file_is_gone():
    assert outcome({"film.mkv": "y"}, [GONE], replacing=True) == {"film.mkv": "changed film"}
    assert outcome({"film.mkv": "y"}, [HERE], replacing=True) == {"film.mkv": "new film.mkv"}


def test_files_that_swap_names_keep_their_videos():
    known = [Known("a", "/v/a.mp4", "x", False), Known("b", "/v/b.mp4", "y", False)]
    assert outcome({"a.mp4": "y", "b.mp4": "x"}, known) == {"a.mp4": "found b", "b.mp4": "found a"}


def test_a_hard_link_to_a_known_file_is_that_video(tmp_path):
    (tmp_path / "film.mp4").touch()
    os.link(tmp_path / "film.mp4", tmp_path / "best.mp4")
    known = [HERE._replace(path=str(tmp_path / "film.mp4"))]
    assert outcome({"best.mp4": "x"}, known, root=tmp_path) == {"best.mp4": "found film"}
