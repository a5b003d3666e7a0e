"""What the two players really show, read from the screen, in Chromium and in Firefox."""

import shutil
from functools import partial

import pytest
from playwright.sync_api import expect
from report.rows import SUMMARY, alone, pair, segment
from report.stripes import expect_frames, film, on_screen, until

from facesig_spark.reporting.filming import Shot, filmed
from facesig_spark.reporting.page import Report
from facesig_spark.reporting.playback import files_for

PARTS = [segment(0, 4, offset=20), segment(4, 8, offset=0)]  # 20-25 s, then 5-10 s, sped up
UPLOAD = "100% #1?"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return {
        UPLOAD: film(folder / f"{UPLOAD}.mkv", "libvpx", [(20, 25), (5, 10)], 1.25, delay=1.12),
        "web": film(folder / "web.webm", "libvpx", [(0, 30)]),
        "master": film(folder / "master.mxf", "mpeg2video", [(0, 30)]),
        "named wrongly": shutil.copy(folder / "master.mxf", folder / "named wrongly.mp4"),
    }


def written(folder, pairs, files, pictures=True):
    paths = {name: str(path) for name, path in files.items()}
    found, previews, made = files_for("match", pairs, {}, paths, {}), {}, {}
    for row in pairs if pictures else []:
        for side, file in found.of(row).items():
            if (key := (file, len(row["segments"]))) not in made:
                made[key] = filmed(Shot(file, side, row["segments"]))
            row[f"{side}_pictures"], webm = made[key]
            previews[row[f"{side}_pictures"]["preview"]] = webm
    Report("archive", SUMMARY, pairs, (), found, previews).write(folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def report(files, tmp_path_factory):
    pairs = [pair(UPLOAD, name, segments=PARTS) for name in ("web", "master", "named wrongly")]
    return written(tmp_path_factory.mktemp("report"), [*pairs, alone(UPLOAD)], files)


@pytest.fixture(params=["chromium", "firefox"])
def either(request, report):
    if request.param == "chromium":
        return request.getfixturevalue("visit")(report)
    (page := request.getfixturevalue("firefox")).goto(report.as_uri())
    return page


def do(page, side, script):
    return page.evaluate(
        f"() => {{ const video = document.querySelector('#{side}-player video'); {script} }}"
    )


def press(page, key):
    page.evaluate(
        "key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))",
        key,
    )


def test_files_stay_in_step_whichever_player_is_moved(either):
    expect_frames(either, 20, 20)
    do(either, "query", "video.currentTime += 2")
    expect_frames(either, 22.5, 22.5)
    do(either, "video", "video.currentTime = 7.5")  # which is in the other segment
    expect_frames(either, 7.5, 7.5)

    do(either, "video", "video.currentTime = 24.5")
    expect_frames(either, 24.5, 24.5)
    do(either, "video", "video.play()")
    until(lambda: do(either, "video", "return video.currentTime > 5.3 && video.currentTime < 9"), 1)
    assert do(either, "query", "return video.paused") is False
    do(either, "query", "video.pause()")
    until(lambda: do(either, "video", "return video.paused"), True)
    shown = on_screen(either)[0]
    assert 5 < shown <= 10
    expect_frames(either, shown, shown)


@pytest.mark.parametrize("row", ["j", "jj"], ids=["by its name", "after the browser failed"])
def test_previews_stand_in_for_a_master_that_no_browser_plays(either, row):
    expect_frames(either, 20, 20)
    for key in row + "f":
        press(either, key)
    until(lambda: do(either, "video", "return '.previews/' == video.src.slice(-47, -37)"), True)
    press(either, "f")
    expect_frames(either, 22.5, 22.5)
    do(either, "video", "video.currentTime = video.duration - 0.5")
    expect_frames(either, 9.3, 9.3)


def test_the_last_of_many_quick_seeks_is_the_one_on_show(visit, report):
    page = visit(report)
    page.keyboard.press("j")
    expect_frames(page, 20, 20)
    for last, shown in [(2, 22.6), (3, 23.9), (1, 21.3)]:
        hurry = f"""const times = [{last}, 0.1, 0.2, 0.3];
            video.onseeked = () => times.length && (video.currentTime = times.pop());
            video.onseeked();"""
        do(page, "query", hurry)
        expect_frames(page, shown, shown)


def test_what_the_reader_does_outlasts_a_late_event_of_the_other_player(either):
    expect_frames(either, 20, 20)
    late = "document.querySelector('#query-player video').dispatchEvent(new Event('timeupdate'))"
    do(either, "video", f"video.currentTime = 23; {late}")
    expect_frames(either, 23, 23)
    do(either, "query", "video.currentTime -= 2")
    expect_frames(either, 20.5, 20.5)
    do(either, "video", f"video.play().catch(() => {{}}); {late}")
    until(lambda: do(either, "video", "return video.currentTime > 21"), True)


def test_a_segment_that_no_preview_shows_says_so(visit, files, tmp_path):
    parts = [segment(0, 0.5, offset=20), *(segment(n, n + 1, offset=0) for n in range(4, 8))]
    parts.insert(1, segment(2, 3, offset=20))
    page = visit(written(tmp_path, [pair(UPLOAD, "master", segments=parts)], files))
    expect_frames(page, 22.5, 22.5)
    page.select_option("#segment", index=0)
    expect(page.locator("#playing")).to_have_text("No preview shows this segment")


def test_an_unchecked_upload_is_watched_alone(visit, report):
    page = visit(report)
    page.keyboard.press("End")
    expect_frames(page, 20)
    expect(page.locator("#frames img")).to_have_count(5)


def test_without_pictures_a_path_stays_on_show_and_a_file_can_be_chosen(visit, files, tmp_path):
    pairs = [pair(UPLOAD, "master", segments=PARTS), pair("web", "web", segments=PARTS)]
    page = visit(written(tmp_path, pairs, files, pictures=False))
    expect(page.locator("#video-player")).to_contain_text("can't be played")
    expect(page.locator("#video-player a")).to_have_text(str(files["master"]))
    assert [file.name for file in tmp_path.iterdir()] == ["report.html"]

    page.keyboard.press("j")
    expect_frames(page, 20)  # the reference is not passed off as its namesake
    page.locator("#query-player input").set_input_files(files[UPLOAD])
    expect_frames(page, 20, 20)


def test_the_keys_work_after_a_click_on_a_player_or_a_menu(visit, report):
    page = visit(report)
    expect_frames(page, 20, 20)
    box = page.locator("video").first.bounding_box()
    clicks = {
        (box["width"] / 4, 22): "video.currentTime > 1.5",  # on its bar
        (24, 48): "!video.paused",  # on its button
        (box["width"] / 2, 150): "video.paused",
    }
    for (x, rise), effect in clicks.items():
        page.mouse.click(box["x"] + x, box["y"] + box["height"] - rise)
        until(partial(do, page, "query", f"return {effect}"), True)
        page.keyboard.press("c")
        expect(page.locator("#marked")).to_have_text("1 marked")
        page.keyboard.press("c")
    page.locator("#filter").focus()
    page.keyboard.press("n")
    expect(page.locator(".mark")).to_have_text("✗ not a copy")
    expect(page.locator("#filter")).to_have_value("all")


def test_fifty_uploads_are_reviewed_by_keyboard_without_scrolling(visit, files, tmp_path):
    uploads = {
        f"uploads/a rather long name for upload number {n}": files[UPLOAD] for n in range(50)
    }
    pairs = [pair(name, "master", segments=PARTS) for name in uploads]
    page = visit(written(tmp_path, pairs, files | uploads))
    page.set_viewport_size({"width": 1280, "height": 640})
    is_in_view = """all => all.length > 15 && all.every(one => {
        const box = one.getBoundingClientRect();
        return one.contains(document.elementFromPoint(box.x + box.width / 2, box.bottom - 2));
    })"""
    needed = page.locator("video, #frames img, [data-verdict], #sentence bdi, [aria-selected=true]")
    for number in range(50):
        assert needed.evaluate_all(is_in_view), number
        page.keyboard.type("cj" if number % 5 else "nj")
    expect(page.locator("#marked")).to_have_text("50 marked")
    expect(page.locator("html")).to_have_js_property("scrollHeight", 640)
