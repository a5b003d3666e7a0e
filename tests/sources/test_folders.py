"""Folders as users really have them. Planning opens no video, so any bytes stand for one."""

import errno
import gzip
import os
import pickle

import pytest
from sources.saving import as_webvtt, rows, workbook, write

from facesig_spark.errors import InputError, ReadFailure
from facesig_spark.sources import ReadOptions, failures, plan
from facesig_spark.sources.disk import Disk, as_bytes, as_text
from facesig_spark.sources.listing import listing
from facesig_spark.sources.planning import plan_each

TABLE = "person,start,end\nAnn,1,2\n"
CUE = "WEBVTT\n\n00:00:01.000 --> 00:00:03.000\n"
SIDECARS = {
    "film.srt": "1\n00:00:01,000 --> 00:00:03,000\nHello.\n",
    "film.vtt": CUE + "Hello.\n",
    "film.en.forced.VTT": CUE + "<v Ann>Hello.\n",
    "Subs/English.vtt": CUE + "Hello.\n",
    "film.jpg": "",
    "film.nfo": "<movie/>",
    "film.xml": "<asset/>",
    "film.info.json": '{"title": "A film", "person": "Ann"}',
    "film.mp4.json": '{"title": "film.mp4", "segments": [{"start": 1, "end": 2}]}',
    "notes.txt": "From the second shelf, in a box.\nStart\n",
    "empty.txt": "",
    "inventory.csv": "file;title;seconds\nfilm.mp4;A film;20\n",
    "VIDEO_TS/VIDEO_TS.IFO": "DVDVIDEO",
    "project.prproj": "",
    "README": "",
}


def folder_of(root, *names, **texts):
    for name, text in (dict.fromkeys(names, "video") | texts).items():
        write(root / name, text)
    return root


def ids(*inputs, **options):
    return sorted(split.video_id for split in plan(inputs, ReadOptions(**options)).splits)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(failures, "PAUSES_SECONDS", (0, 0))


def test_sidecars_are_skipped_and_counted_by_kind(tmp_path):
    workbook(tmp_path / "shelves.xlsx", Sheet=[["file", "shelf"], ["film.mp4", 2]])
    found = plan([folder_of(tmp_path, "film.mp4", **SIDECARS)])
    assert [split.video_id for split in found.splits] == ["film"] and not found.set_aside
    assert found.skipped == {
        "subtitle": 4,
        "metadata": 4,
        "note": 2,
        "other table": 2,
        **dict.fromkeys(["picture", "disc index", ".prproj", "other"], 1),
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.csv", "person,start,end\nAnn,1,x\n", "line 2"),
        ("log.csv", "person,start\nAnn,1\n", "no end column"),
        ("log.csv", "Speaker;In;Out\nAnn;1;2\n", "--column"),
        ("log.csv", "", "empty"),
        ("log.txt", "Shot log\nperson\tstart\tend\nAnn\t1\tx\n", "line 3"),
        ("log.json", '{"Celebrities": [{"Timestamp": ', "cut short"),
        ("log.json", "{", "cut short"),
        ("log.vtt", "00:01.000 --> 00:02.000\n", "starts with WEBVTT"),
        ("log.parquet", "PAR1", "can't be read"),
        ("log.xlsx", "PK", "can't be read"),
    ],
)
def test_a_broken_table_beside_videos_is_still_an_error(name, text, message, tmp_path):
    folder_of(tmp_path, "film.mp4", **{name: text})
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        for split in plan([tmp_path]).splits:
            if split.reader != "video":
                rows(split.paths[0])


def test_tables_beside_videos_are_read(tmp_path):
    folder_of(tmp_path, "film.mp4", **{"a.csv": TABLE, "b.txt": TABLE, "c.tsv": "Who\tA\tB\n"})
    (tmp_path / "d.txt").write_text(TABLE, encoding="utf-16")
    as_webvtt(tmp_path / "e", [("Ann", 0, 200)])
    columns = {"person": "Who", "start": "A", "end": "B"}
    assert ids(tmp_path, columns=columns) == ["a", "b", "c", "d", "e", "film"]


def test_a_sidecar_that_is_named_or_alone_is_an_error(tmp_path):
    folder_of(tmp_path, **SIDECARS)
    with pytest.raises(InputError, match=r"film\.nfo: not a kind of file"):
        plan([tmp_path / "film.nfo"])
    with pytest.raises(InputError, match=r"Subs: no files to read there. Skipped 1 \(subtitle 1"):
        plan([tmp_path / "Subs"])


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        ("*.GIF", ["a", "s1/b", "s1/extras/c"]),
        ("extras", ["a", "d", "s1/b"]),
        ("Extras/", ["a", "d", "s1/b"]),
        ("**/extras/*", ["a", "d", "s1/b"]),
        ("s1/*.mp4", ["a", "d"]),
        ("in/s1", ["a", "d"]),
        (["a.mp4", "d.*"], ["s1/b", "s1/extras/c"]),
    ],
)
def test_exclude(exclude, left, tmp_path, monkeypatch):
    folder_of(tmp_path / "in", "a.mp4", "s1/b.mp4", "s1/extras/c.mp4", "d.gif")
    monkeypatch.chdir(tmp_path)
    assert ids("in", exclude=exclude) == left


def test_exclude_reaches_what_a_shell_has_expanded(tmp_path):
    folder_of(tmp_path, "a.mp4", "a.nfo")
    assert ids(*tmp_path.iterdir(), exclude="*.nfo") == ["a"]


def test_clashing_ids_keep_as_much_of_the_path_as_tells_them_apart(tmp_path):
    folder_of(tmp_path / "a", "film.mp4", "film.mkv", "other.avi", "two\nlines.mov")
    folder_of(tmp_path / "b", "film.mp4")
    rest = ["other", "two\\nlines"]
    assert ids(tmp_path / "a") == ["film.mkv", "film.mp4", *rest]
    assert ids(tmp_path / "a", tmp_path / "b") == ["a/film.mp4", "b/film.mp4", "film.mkv", *rest]


@pytest.mark.parametrize("name", [b"caf\xe9", rb"caf\xe9", rb"\x5c\\x5cxe9", "café".encode()])
def test_any_name_becomes_text_and_still_opens(name, tmp_path):
    write(tmp_path / os.fsdecode(name + b"/" + name + b".csv"), TABLE)
    text = as_text(name)
    assert as_bytes(text) == name
    assert [row["video_id"] for row in rows(tmp_path)] == [f"{text}/{text}"]
    (split,) = pickle.loads(pickle.dumps(plan([tmp_path]).splits))
    assert split.content() == TABLE.encode()


def test_links_and_loops_give_each_file_once_under_its_own_name(tmp_path):
    inside = folder_of(tmp_path / "in", "z/film.mp4")
    folder_of(tmp_path, "beside.mp4", "far/away.mp4")
    links = {"z/up": "..", "z/up_too": "..", "z/top": "../..", "a": "z", "a.mp4": "z/film.mp4"}
    for link, target in (links | {"self": "self", "far": "../far"}).items():
        (inside / link).symlink_to(target)
    (tmp_path / "far/back").symlink_to(inside)
    os.link(inside / "z/film.mp4", inside / "z/later.mp4")
    os.link(inside / "z/film.mp4", inside / "z/film.bak")
    os.mkfifo(inside / "pipe.mp4")
    assert ids(inside) == ["far/away", "z/film"] and not plan([inside]).set_aside


def test_a_dangling_link_is_named(tmp_path):
    folder_of(tmp_path, "film.mp4")
    for name in ("drive", "gone.mp4", "gone.nfo"):
        (tmp_path / name).symlink_to(f"/nowhere/{name}")
    assert [(file.video_id, file.may_pass) for file in plan([tmp_path]).set_aside] == [
        ("drive", True),
        ("gone.mp4", True),
    ]


def test_bins_previews_and_catalogues_are_passed_over(tmp_path):
    others = ["#recycle", "$RECYCLE.BIN/S-1", "@eaDir/film.mp4", ".Trash-1000", "@Recycle", "cat"]
    folder_of(tmp_path, "Recycled/a.F4V", "b.divx", "cat/facesig.json")
    folder_of(tmp_path, *(f"{folder}/film.mp4" for folder in others))
    assert ids(tmp_path) == ["Recycled/a", "b"]
    assert plan([tmp_path]).skipped == {"recycle bin": 3, "preview folder": 1, "catalogue": 1}


def test_a_folder_that_cant_be_listed_is_named_and_the_rest_go_on(tmp_path, monkeypatch):
    folder_of(tmp_path, "a.mp4", "locked/b.mp4", "z/c.mp4")
    scandir = os.scandir

    def refusing(folder):  # root may list anything
        if folder.endswith(b"locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert ids(tmp_path) == ["a", "z/c"]
    ((origin, _, reason, _),) = plan([tmp_path]).set_aside
    assert origin.endswith("/locked") and "can't be listed: permission denied" in reason


def test_a_corrupt_page_harms_no_other_file(tmp_path):
    (tmp_path / "clip1.json.gz").write_bytes(b"\x1f\x8b junk")
    (tmp_path / "clip2.json.gz").write_bytes(gzip.compress(b'{"person":"A","start":1,"end":2}'))
    planned, errors = plan_each(listing(str(tmp_path)).found, ReadOptions())
    assert [split.video_id for _, split in planned] == ["clip1", "clip2"] and not errors
    with pytest.raises(InputError, match="clip1"):
        rows(tmp_path)


@pytest.mark.parametrize(
    "failure", [OSError(errno.ESTALE, "Stale file handle"), OSError("AWS Error SLOW_DOWN")]
)
def test_failing_storage_is_tried_again_and_is_no_bad_file(failure, tmp_path, monkeypatch):
    file, real = write(tmp_path / "a.csv", TABLE), Disk.open_input_stream

    def failing(*arguments, **options):
        if left:
            raise left.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(Disk, "open_input_stream", failing)
    left = [failure] * 2
    assert len(rows(file)) == 1
    left = [failure] * 3
    with pytest.raises(ReadFailure, match=r"a\.csv"):
        rows(file)


def test_a_read_that_is_resumed_repeats_nothing():
    stops = [3, 1]

    def attempt():
        stop = stops.pop() if stops else None
        for number in range(5):
            if number == stop:
                raise OSError(errno.EIO, "Input/output error")
            yield number

    assert list(failures.resumed(attempt)) == [0, 1, 2, 3, 4]
