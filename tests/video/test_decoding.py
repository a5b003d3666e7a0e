import select
import socket

import av
import pyarrow as pa
import pytest
from faces.filming import add_silence, film
from video.clocks import STEADY, clock, on_time, read_clock

from facesig_spark.video.decoding import first_picture
from facesig_spark.video.faults import UnreadableVideo


@pytest.mark.parametrize(
    ("name", "codec", "delay"),
    [
        ("a.mp4", "libx264", 0),
        ("a.mp4", "libx264", 3080),
        ("a.mkv", "libx264", 3080),
        ("a.flv", "libx264", 0),
        ("a.ts", "libx264", 70_000),
        ("a.avi", "mpeg4", 0),
        ("a.mpg", "mpeg2video", 0),
        ("a.webm", "libvpx", 0),
    ],
)
def test_samples_are_the_frames_on_screen_counted_from_the_first(tmp_path, name, codec, delay):
    path = film(tmp_path / name, clock(STEADY, delay), codec)
    slack = 40 if name == "a.mpg" else 0  # it stamps only some frames; FFmpeg guesses the rest
    assert read_clock(path, 0, 8000) == pytest.approx(on_time(), abs=slack)
    assert read_clock(path, 4400, 7000) == pytest.approx(on_time(4400, 7000), abs=slack)


def test_a_variable_frame_rate_is_read_by_timestamps(tmp_path):
    times = [*range(0, 1000, 40), 1000, 4520, *range(4640, 8000, 120), 7960]
    path = film(tmp_path / "a.mp4", clock(times))
    expected = {now: max(time for time in times if time <= now) for now in on_time()}
    assert read_clock(path, 0, 3000) | read_clock(path, 3000, 8000) == expected


def test_a_broadcast_whose_clock_restarts_is_read_whole(tmp_path):
    halves = clock(STEADY[:100], 60_000), clock(STEADY[100:], -4000)
    path = tmp_path / "both.ts"
    path.write_bytes(b"".join(film(tmp_path / "a.ts", half).read_bytes() for half in halves))
    assert first_picture(pa.OSFile(str(path)))[1] == 0
    assert read_clock(path) == on_time()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path, name):
    assert read_clock(film(tmp_path / name, clock(STEADY), sound_seconds=15)) == on_time()


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", {}),
        ("a.avi", "mpeg4", {}),
    ],
)
def test_a_truncated_file_is_refused(tmp_path, name, codec, options):
    path = film(tmp_path / name, clock(STEADY), codec, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(UnreadableVideo, match="truncated"):
        read_clock(path)


@pytest.mark.parametrize(("content", "reason"), [(b"", "empty"), (b"a,b\n" * 999, "not a video")])
def test_other_files_are_refused_with_a_reason(tmp_path, content, reason):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UnreadableVideo, match=reason):
        read_clock(tmp_path / "a.mp4")


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        add_silence(container, 1)
    with pytest.raises(UnreadableVideo, match="audio only"):
        read_clock(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:8,\n"
        "http://127.0.0.1:{port}/other.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_nothing_that_it_names(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    film(tmp_path / "other.ts", clock(STEADY))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (tmp_path / "a.mp4").write_text(playlist.format(port=listener.getsockname()[1]))
        with pytest.raises(UnreadableVideo, match="not a video"):
            read_clock(tmp_path / "a.mp4")
        assert select.select([listener], [], [], 0)[0] == []
