"""The page in Chromium. Its content is made by hand, so no Spark is needed."""

import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from report.contents import downloaded, rows_in
from report.rows import SUMMARY, alone, lane, near_miss, pair, segment

from facesig_spark.reporting.content import Aside, Summary
from facesig_spark.reporting.page import Report
from facesig_spark.reporting.words import clock
from facesig_spark.sources.rights.verdict_lists import read_verdicts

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
    second = segment(60, 90, offset=240, speed=1)
    page = show(pair("clip", mine=mine, theirs=theirs, segments=[segment(), second]))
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
    assigned = [segment(assignment='{"SPEAKER_00": "Bob"}')]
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
        page.keyboard.type("nj" if index % 2 else "cj")
    page.keyboard.press("c")
    assert page.locator("img").count() == 0 and page.title().startswith(name)

    page.reload()
    expect(page.locator("#marked")).to_have_text("9 marked")
    with page.expect_download() as download:
        page.locator("#save").press("Enter")
    download.value.save_as(tmp_path / "verdicts.csv")
    assert '"=' not in (tmp_path / "verdicts.csv").read_text()
    expected = [(a, b, index % 2 == 0) for index, (a, b) in enumerate(couples)]
    saved = read_verdicts(tmp_path / "verdicts.csv")
    saved = [(one.video_id, one.query_id, one.verdict == "copy") for one in saved]
    assert saved == [*expected, ("film", "missed", True)]


def test_100000_results_are_searched_sorted_and_filtered_by_keyboard(show):
    page = show(*(pair(f"clip{n}", seconds=n % 977) for n in range(99_999)), near_miss("odd"))
    began, sentence = time.monotonic(), page.locator("#sentence")
    page.locator("#list").press("End")
    expect(page.locator("#why")).to_contain_text("Why: no better than chance")
    assert page.locator(".row").count() < 40
    page.keyboard.type("/CLIP9999\nj")
    expect(page.locator("#shown")).to_have_text("10 of 100,000 rows")
    expect(sentence).to_contain_text("clip99990 ")
    page.fill("#search", "")
    page.select_option("#sort", "Longest")
    expect(sentence).to_contain_text("clip976 ")
    page.locator("#outcomes [data-outcome='not a copy']").press("Enter")
    expect(page.locator("#shown")).to_have_text("1 of 100,000 rows")
    assert time.monotonic() - began < 10
    page.fill("#search", "clip")
    expect(page.locator("#nothing")).to_be_visible()


def test_each_outcome_has_a_badge_and_a_count_that_filters_the_list(show):
    rows = [pair("a"), pair("a", "other"), near_miss("b"), alone("c"), alone("d")]
    rows += [alone("e", "set aside", "set aside: truncated"), pair("f", allowed=True)]
    totals = {"copy": 2, "not a copy": 1, "unchecked": 2, "set aside": 1}
    page = show(*rows, summary=replace(SUMMARY, outcomes=totals))
    counts = {"Copy": 2, "Not a copy": 1, "Unchecked": 2, "Set aside": 1, "Allowed": 1}
    for name, count in counts.items():
        page.get_by_role("button", name=f"{count} {name}", exact=True).click()
        expect(page.locator(".row .badge")).to_have_text([name] * count)


def test_a_key_means_the_same_on_every_row(show):
    page = show(pair("a"), near_miss("b"), alone("c"), pair("d", verdict="copy", reviewer="Ann"))
    page.fill("#reviewer", "=Bo")
    page.keyboard.type("\ncjcjn")
    page.fill("#note", "our own trailer")
    page.keyboard.type("\nj")
    expect(page.locator("#recorded")).to_have_text("Recorded: copy, by Ann.")
    page.keyboard.press("c")
    assert [list(row.values()) for row in rows_in(downloaded(page))] == [
        ["a", "film", "copy", "'=Bo", "", "a"],
        ["b", "film", "copy", "'=Bo", "", "b"],
        ["c", "", "not a copy", "'=Bo", "our own trailer", "c"],
        ["d", "film", "undecided", "'=Bo", "", "d"],
    ]


def test_marks_belong_to_the_match(show):
    first, second = show(pair("a"), pair("b"), pair("c")), show(pair("a"), pair("b"), pair("c"))
    first.keyboard.type("jc")
    second.keyboard.type("jjn")
    for tab in (first, second):
        expect(tab.locator(".mark")).to_have_text(["✓ copy", "✗ not a copy"])
    expect(show(pair("c"), pair("b")).locator(".mark")).to_have_text(["✗ not a copy", "✓ copy"])
    others = pair("b", query_footage="other"), pair("c", video_footage="other")
    expect(show(*others).locator("#marked")).to_have_text("0 marked")
    overruled = show(pair("b", verdict="not a copy"))
    expect(overruled.locator(".mark")).to_have_text("✗ not a copy")


def test_a_group_says_what_to_keep_and_search_knows_every_video(show):
    def member(name, keep, reason, seconds, shared):
        about = {"path": f"/{name}.mp4", "bytes": 2_500_000, "width": 640, "height": 360}
        times = {"start": 0, "seconds": seconds, "shared": shared}
        return {"video_id": name, "keep": keep, "reason": reason, **about, **times}

    members = [
        member("ep10", True, "the longest", 100, [[10, 50], [40, 90]]),
        member("ep1 again", False, "all of it is in ep10", 80, [[0, 80]]),
    ]
    group = alone("ep10", "group", group_id="ep10", members=members, spare=1, spare_bytes=2.5e6)
    summary = Summary("dedup", "Spare", [], {})
    page = show(group, pair("ep1", outcome="overlaps"), summary=summary, without_duplicates=["ep"])
    expect(page.locator("#sentence")).to_have_text(
        "Keep ep10. One video is spare, which would free 2.5 MB."
    )
    expect(page.locator("#group tbody tr").first).to_contain_text("the longest")
    expect(page.locator("#group td:last-child")).to_have_text(
        ["0:00:00\u20130:00:10, 0:01:30\u20130:01:40", "Nothing"]
    )
    page.fill("#search", "EP1")
    expect(page.locator(".row .id")).to_have_text(["ep1", "ep10"])
    expect(page.locator("#facts")).to_contain_text("Only in ep10:00:40\u20130:01:30")
    page.fill("#search", "ep")
    expect(page.locator("#alone")).to_have_text("ep has no duplicates.")


def test_a_match_without_faces_reads_well_and_times_agree_with_the_terminal(show):
    moved = segment(2.5, 7.5, offset=58, speed=1, motion_evalue=1e-9)
    both = segment(face_evalue=0.2, motion_evalue=1e-7)
    page = show(pair("clip", segments=[moved]), pair("talk", segments=[both]))
    expect(page.locator("#sentence span")).to_have_text(
        ["\u2013".join(map(clock, span)) for span in [(2.5, 7.5), (60.5, 65.5)]]
    )
    expect(page.locator("#why")).to_contain_text("motion alone")
    expect(page.locator("#who")).to_be_hidden()
    expect(page.locator("#facts")).not_to_contain_text("Similarity")
    page.keyboard.press("j")
    expect(page.locator("#facts")).to_contain_text("By faces alone0.2By motion alone1e-7")


def test_on_a_phone_choosing_a_row_shows_it(show):
    page = show(*(pair(f"clip{number}") for number in range(30)))
    page.set_viewport_size({"width": 390, "height": 700})
    page.click("#row-3")
    page.click("#next")
    expect(page.locator("#sentence")).to_contain_text("clip4 ")
    for part in ("#sentence", "#marking", "#overview"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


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
