"""The page in Chromium. Its content is made by hand, so no Spark is needed."""

import time
from dataclasses import replace

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from facesig_spark.reporting.content import Aside, Summary
from facesig_spark.reporting.page import Report
from facesig_spark.reporting.playback import files_for, find_videos
from facesig_spark.sources.pair_lists import read_pairs

SUMMARY = Summary("match", "Some copies", [], {"no better than chance": 1})
AWKWARD = [
    "</script><img src=x onerror=document.title='ran'>",
    "=HYPERLINK(1)",
    "'@quoted",
    'a, "b"; c',
    "007",
    "__proto__",
    "line\u2028break 東京",
    "javascript:void(0)",
]


def lane(person, name, *times):
    steps = np.diff(np.array(times) * 1000, prepend=0).tolist()
    return {
        "person": person,
        "name": name,
        "enrolled": None,
        "is_local": person < 0,
        "steps": steps,
    }


def pair(query_id, video_id="film", mine=(), theirs=(), segments=({},), **changes):
    """Unless changed, 0-40 s of the query are 100-150 s of the video."""
    line = {
        "query_start": 0,
        "query_end": 40,
        "offset": 100,
        "speed": 1.25,
        "evalue": 1e-9,
        "margin": 20,
    }
    found = {"query_key": query_id, "query_id": query_id, "video_id": video_id, "seconds": 40}
    found |= {"verdict": "copy", "is_copy": True, "query_extent": [0, 90], "video_extent": [0, 600]}
    found |= {"segments": [line | own for own in segments], "segment_count": len(segments)}
    for side, lanes in (("query", mine), ("video", theirs)):
        if lanes:
            found[f"{side}_drawing"] = {"lanes": lanes, "until": None}
    return found | changes


def near_miss(query_id):
    return pair(query_id, verdict="near miss", is_copy=False, reason="no better than chance")


@pytest.fixture
def show(visit, tmp_path):
    def show(*pairs, summary=SUMMARY, **fields):
        Report("archive", summary, pairs, **fields).write(tmp_path / "report.html")
        return visit(tmp_path / "report.html")

    return show


def lanes(page):
    """Each lane's labels and agreement, and which of its parts are drawn."""
    return page.locator(".lane").evaluate_all(
        """lanes => lanes.map(lane => [
            ...[...lane.querySelectorAll("text")].map(text => text.firstChild?.data),
            ...[...lane.querySelectorAll("path")].filter(path => path.getBBox().width > 1)
                .map(path => path.getAttribute("class")),
        ].join(" "))"""
    )


def test_lanes_are_aligned_by_each_segments_offset_and_speed(show):
    mine = [lane(1, "Ann", 0, 16, 60, 70), lane(2, "Bob", 20, 28)]
    theirs = [lane(1, "Ann", 100, 120, 305, 315), lane(3, "Cy", 145, 150)]
    second = {"query_start": 60, "query_end": 90, "offset": 240, "speed": 1}
    page = show(pair("clip", mine=mine, theirs=theirs, segments=[{}, second]))
    expect(page.locator("#sentence")).to_have_text(
        "clip 0:00:00\u20130:00:40 is a copy of film 0:01:40\u20130:02:30, "
        "at 1.250 times its speed."
    )
    assert lanes(page) == ["Ann 100% both", "Bob 0% query", "Cy 0% video"]
    page.locator(".segment rect").last.click()
    expect(page.locator("#sentence")).to_contain_text("film 0:05:00")
    assert lanes(page) == ["Ann 33% both query video"]

    before = page.locator(".lane .both").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator(".lane .both").bounding_box()["width"] == pytest.approx(2 * before, 0.01)


def test_unnamed_persons_follow_the_assignment_or_else_their_timing(show):
    sides = {
        "mine": [lane(-1, "SPEAKER_00", 0, 16)],
        "theirs": [lane(1, "Ann", 100, 120), lane(2, "Bob", 100, 105)],
    }
    assigned = [{"assignment": '{"SPEAKER_00": "Bob"}'}]
    page = show(pair("told", segments=assigned, **sides), pair("untold", **sides))
    assert lanes(page) == ["SPEAKER_00 = Bob 25% both query", "Ann 0% video"]
    page.keyboard.press("j")
    assert lanes(page) == ["SPEAKER_00 = Ann 100% both", "Bob 0% video"]


def test_awkward_ids_stay_text_and_come_back_from_the_file_of_verdicts(show, tmp_path):
    name = AWKWARD[0]
    summary = Summary("dedup", name, [], {name: 1}, [Aside("Aside", 2, [(name, name)], "a table")])
    couples = list(zip(AWKWARD, reversed(AWKWARD), strict=True))
    pairs = [pair(b, a, [lane(1, name, 0, 9)]) for a, b in couples]
    page = show(*pairs, near_miss("missed"), summary=summary, left_out=[name])
    for index, (_, query_id) in enumerate(couples):
        assert page.locator("#sentence bdi").first.text_content() == query_id
        page.keyboard.type("wj" if index % 2 else "rj")
    page.keyboard.press("w")
    assert page.locator("img").count() == 0 and page.title().startswith(name)

    page.reload()
    expect(page.locator("#marked")).to_have_text("9 marked")
    with page.expect_download() as download:
        page.locator("#save").press("Enter")
    download.value.save_as(tmp_path / "verdicts.csv")
    assert '"=' not in (tmp_path / "verdicts.csv").read_text()
    expected = [(a, b, index % 2 == 0) for index, (a, b) in enumerate(couples)]
    saved = [tuple(row.values()) for row in read_pairs(tmp_path / "verdicts.csv").to_pylist()]
    assert saved == [*expected, ("film", "missed", True)]


def test_100000_results_are_searched_sorted_and_filtered_by_keyboard(show):
    page = show(*(pair(f"clip{n}", seconds=n % 977) for n in range(99_999)), near_miss("odd"))
    began, sentence = time.monotonic(), page.locator("#sentence")
    page.locator("#list").press("End")
    expect(page.locator("#why")).to_contain_text("Why: no better than chance")
    assert page.locator(".row").count() < 40
    page.keyboard.type("/CLIP9999\nj")
    expect(page.locator("#shown")).to_have_text("10 of 100,000 results")
    expect(sentence).to_contain_text("clip99990 ")
    page.fill("#search", "")
    page.select_option("#sort", "Longest")
    expect(sentence).to_contain_text("clip976 ")
    page.locator("#breakdown button").press("Enter")
    expect(page.locator("#shown")).to_have_text("1 of 100,000 results")
    assert time.monotonic() - began < 10
    page.fill("#search", "clip")
    expect(page.locator("#nothing")).to_be_visible()


def film(path, seconds):
    with av.open(path, "w") as container:
        stream = container.add_stream("libvpx", rate=2, width=32, height=32)
        for _ in range(2 * seconds):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def test_both_videos_play_from_the_matched_moment(show, tmp_path):
    (tmp_path / "videos").mkdir()
    film(tmp_path / "videos" / "100% #1?.webm", 40)
    film(tmp_path / "videos" / "film.webm", 160)
    pairs = [pair("100% #1?", segments=[{"query_start": 8}]), pair("film")]
    files = files_for("match", pairs, {}, find_videos([tmp_path / "videos"]))
    page = show(*pairs, video_files=files)
    videos = page.locator("video")

    def state(name):
        return videos.evaluate_all(f"all => all.map(video => video.{name})")

    for video in videos.all():
        expect(video).to_have_js_property("readyState", 4)
    assert (state("currentTime"), state("playbackRate")) == ([8, 110], [1, 1.25])
    page.keyboard.press("p")
    expect(page.locator("#play")).to_have_text("Pause")
    assert state("paused") == [False, False]
    videos.first.evaluate("video => { video.pause(); video.currentTime = 20 }")
    expect(videos.last).to_have_js_property("currentTime", 125)

    page.keyboard.press("j")
    assert state("hidden") == [True, False]  # the reference is not passed off as its namesake
    page.locator("#query-player input").set_input_files(tmp_path / "videos" / "film.webm")
    expect(videos.first).to_have_js_property("readyState", 4)


def test_a_notebook_shows_the_picture_and_a_narrow_window_needs_no_scrolling(visit, tmp_path):
    sides = [lane(1, "A name that is far too long for its place", 0, 16)], [lane(1, "", 100, 120)]
    report = Report("archive", SUMMARY, [pair("clip" * 40, "film", *sides)])
    (tmp_path / "notebook.html").write_text(
        replace(report, is_picture=True)._repr_html_(), "utf-16"
    )
    frame = visit(tmp_path / "notebook.html").frame_locator("iframe")
    expect(frame.locator(".lane .both")).to_be_visible()
    expect(frame.locator("h1")).to_be_hidden()

    report.write(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 360)
