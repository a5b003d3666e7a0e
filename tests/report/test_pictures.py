"""Frames and previews, made without Spark."""

import io
from base64 import b64decode

import av
import pytest
from PIL import Image
from report.rows import SUMMARY, segment
from report.stripes import film, time_in

from facesig_spark.reporting.excerpts import FRAME_MS, spread_over
from facesig_spark.reporting.filming import Shot, filmed
from facesig_spark.reporting.page import Report
from facesig_spark.reporting.playback import VideoFile
from facesig_spark.reporting.preview_folder import name_of
from facesig_spark.sources.listing import listing

PARTS = [segment(0, 20, offset=14), segment(20, 22, offset=-22)]


def spliced_broadcast(path):
    """Its clock starts again half way."""
    halves = (film(path, "mpeg2video", [span]).read_bytes() for span in [(0, 20), (20, 40)])
    path.write_bytes(b"".join(halves))


@pytest.mark.parametrize("name", ["late.mkv", "master.mxf", "steady.ts", "spliced.ts"])
def test_frames_and_previews_are_on_the_clock_of_extraction(tmp_path, name):
    if name == "spliced.ts":
        spliced_broadcast(tmp_path / name)
    else:
        film(tmp_path / name, "mpeg2video", [(0, 40)], delay=0 if "mxf" in name else 1.12)
    file = VideoFile(str(tmp_path / name), length_ms=40_000)
    pictures, webm = filmed(Shot(file, "video", PARTS))
    previewed, stills = [], []
    for excerpt in pictures["excerpts"]:
        line, frames = PARTS[excerpt["segment"]], round(excerpt["seconds"] * 1000 / FRAME_MS)
        moments = (excerpt["start"] + frame * FRAME_MS / 1000 for frame in range(frames))
        previewed += (times := [line["offset"] + line["speed"] * time for time in moments])
        stills.append(times[frames // 2])
    with av.open(io.BytesIO(webm)) as container:
        shown = [time_in(frame.to_image()) for frame in container.decode(video=0)]
    assert shown == pytest.approx(previewed, abs=0.09)
    images = (Image.open(io.BytesIO(b64decode(frame))) for frame in pictures["frames"])
    assert list(map(time_in, images)) == pytest.approx(stills, abs=0.09)


def test_excerpts_visit_each_part_and_cover_a_short_match():
    long = spread_over([(0, 600), (700, 704), (800, 1100)])
    assert [own["segment"] for own in long] == [0, 0, 0, 1, 2]
    assert sum(own["seconds"] for own in spread_over([(3, 13)])) == pytest.approx(10, abs=0.4)


def test_a_damaged_or_replaced_file_says_why_it_has_no_pictures(tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    bad, replaced = (VideoFile(str(tmp_path / "bad.mp4"), digest=own) for own in (None, "0123"))
    assert "not a video" in filmed(Shot(bad, "query", []))[0]["problem"]
    assert filmed(Shot(replaced, "video", PARTS))[0]["is_other_file"]


def test_a_new_page_clears_only_its_own_previews_which_are_no_input(tmp_path):
    def write(*previews):
        named = {name_of(own): own for own in previews}
        Report("archive", SUMMARY, [], previews=named).write(tmp_path / "r.html")
        return {file.read_bytes() for file in tmp_path.glob("r.html.previews/*")}

    assert write(b"old", b"kept") == {b"old", b"kept"}
    assert [entry.name for entry in listing(str(tmp_path)).found] == ["r.html"]
    mine = tmp_path / "r.html.previews" / f"{'0' * 32}.webm"
    mine.write_bytes(b"mine")
    assert write(b"kept", b"new") == {b"kept", b"new", b"mine"}
    mine.unlink()
    assert not write() and not mine.parent.exists()
