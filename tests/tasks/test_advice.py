"""The advice, on videos whose footage is known exactly: each letter is a work of 100 seconds."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from facesig_spark.tasks.advice import advise

HD, PROXY = (1920, 1080), (192, 108)


def video(works, picture=HD, **others):
    about = {"width": picture[0], "height": picture[1], "is_measured": True, "is_gone": False}
    about["sound_hz"] = 48_000
    return about | {"works": works, "bytes": len(works) * picture[0] * 1000} | others


def advice(videos, foes=(), linked=lambda a, b: True):
    """The table `groups` by video, and `covered` as each video's sources."""
    rows = []
    for name, own in videos.items():
        works = own["works"]
        others = {key: one["works"] for key, one in videos.items() if key != name}
        others = {key: theirs for key, theirs in others.items() if linked(name, key)}
        alike = {
            key: sorted(len({*works} & {*theirs}) / len(one) for one in (works, theirs))
            for key, theirs in others.items()
        }
        same = [key for key, (less, more) in alike.items() if more >= 0.85 and less >= 0.7]
        shared = [
            {"other": key, "start": 100.0 * place + 0.4, "end": 100.0 * place + 99.6}
            for key, theirs in others.items()
            for place, work in enumerate(works)
            if work in theirs
        ]
        rows.append(
            {"video_id": name, "start": 0.0, "end": 100.0 * len(works), "path": f"/{name}"}
            | {"checksum": None, "duplicates": same, "reframed": [], "shared": shared}
            | {"foes": [one for pair in foes if name in pair for one in pair if one != name]}
            | {"is_in_one_other": any({*works} < {*others[key]} for key in {*others} - {*same})}
            | {key: value for key, value in own.items() if key != "works"}
        )
    groups, covered = pd.DataFrame(columns=["video_id", "keep"]), {}
    for found in advise(iter([pa.RecordBatch.from_pylist(rows)])):
        if "sources" in found:
            covered = dict(zip(found["video_id"], found["sources"], strict=True))
        else:
            groups = pd.DataFrame(found)
    return groups.set_index("video_id"), covered


def spares(groups):
    return {name: row.group_id for name, row in groups.iterrows() if not row.keep}


def test_the_master_is_kept_though_its_proxy_comes_first():
    groups, _ = advice({"a": video("A", PROXY), "b": video("A")})
    assert spares(groups) == {"a": "b"}
    assert groups.reason.to_dict() == {
        "a": "b holds all of it, and has a larger picture",
        "b": "it has a larger picture than a",
    }
    assert groups.loc["a", ["path", "bytes", "width", "height"]].tolist() == ["/a", 192000, *PROXY]


def test_an_original_is_not_spare_in_favour_of_a_larger_crop():
    original, crop = video("A", PROXY, reframed=["crop"]), video("A", reframed=["original"])
    groups, _ = advice({"original": original, "crop": crop})
    assert groups.keep.all()
    assert groups.reason["original"] == "its picture is framed otherwise than that of crop"


def test_a_longer_proxy_and_its_master_are_both_kept():
    groups, _ = advice({"long": video("ABCD", PROXY), "master": video("ABC")})
    assert groups.keep.all() and groups.own_seconds["long"] == pytest.approx(100, abs=3)
    assert groups.reason.to_dict() == {
        "long": "102 s of it were not found in master",
        "master": "its picture is larger than that of long",
    }


def test_a_starved_enlargement_does_not_replace_its_source():
    groups, _ = advice({"large": video("A", bytes=10**5), "source": video("A", (1280, 720))})
    assert groups.keep.all()


@pytest.mark.parametrize("sound_hz", [0, 8000])
def test_the_only_good_sound_is_not_spare(sound_hz):
    groups, _ = advice({"a": video("A", sound_hz=sound_hz), "b": video("A", PROXY)})
    assert groups.keep.all() and "sound" in groups.reason["b"]
    assert spares(advice({"a": video("A", sound_hz=sound_hz), "b": video("A")})[0]) == {"a": "b"}


def test_the_longer_of_two_equals_is_kept_though_it_is_a_little_smaller():
    groups, _ = advice({"cut": video("ABC", bytes=4100), "whole": video("ABCD", bytes=4000)})
    assert spares(groups) == {"cut": "whole"}


def test_a_file_that_is_gone_is_never_kept_and_its_better_picture_is_never_spare():
    groups, _ = advice({"a": video("A", is_gone=True), "b": video("A")})
    assert spares(groups) == {"a": "b"} and pd.isna(groups.bytes["a"])
    groups, _ = advice({"a": video("A", is_gone=True), "b": video("A", PROXY)})
    assert groups.keep.to_dict() == {"b": True}
    groups, _ = advice({"a": video("A", is_gone=True), "b": video("A", is_gone=True)})
    assert groups.keep.all()


def test_a_video_whose_file_is_unknown_neither_replaces_a_file_nor_yields_to_one():
    unknown = dict.fromkeys(["width", "height", "bytes"]) | {"is_measured": False}
    groups, _ = advice({"a": video("A", **unknown), "b": video("A"), "c": video("A", **unknown)})
    assert spares(groups) == {"c": "a"}


def test_a_verdict_keeps_two_videos_out_of_one_group():
    groups, _ = advice({name: video("A") for name in "abc"}, foes=["bc"])
    assert spares(groups) == {"b": "a"} and "you have said" in groups.reason["c"]


def test_a_large_group_keeps_its_best_though_few_are_paired_with_that():
    videos = {f"u{n:02}": video("A", PROXY) for n in range(40)} | {"z": video("A")}
    groups, _ = advice(videos, linked=lambda a, b: min(a, b) < "u03")
    assert set(spares(groups).values()) == {"z"} and groups.keep.sum() == 1


def test_of_four_double_bills_two_stay():
    _, covered = advice({works: video(works) for works in ("AB", "CD", "AC", "BD")})
    assert covered == {"CD": ["AC", "BD"], "AB": ["AC", "BD"]}


def test_a_compilation_is_not_covered_by_worse_pictures():
    parts = {"A": video("A"), "B": video("B")}
    assert advice(parts | {"both": video("AB")})[1] == {"both": ["A", "B"]}
    assert not advice(parts | {"both": video("AB"), "B": video("B", PROXY)})[1]


def best_pictures(videos):
    best = {}
    for own in videos:
        for work in own["works"]:
            best[work] = max(best.get(work, 0), own["width"] * (not own["is_gone"]))
    return best


def test_following_the_advice_loses_no_footage_and_no_best_picture():
    freed = 0
    for random in map(np.random.default_rng, range(150)):
        videos = {
            f"v{number}": video(
                "".join(random.permutation(list("ABCDE"))[: random.integers(1, 6)]),
                [HD, HD, (1280, 720), PROXY][random.integers(4)],
                is_gone=bool(random.random() < 0.15),
            )
            for number in range(random.integers(2, 10))
        }
        groups, covered = advice(videos)
        left = {name: videos[name] for name in videos.keys() - {*spares(groups), *covered}}
        assert best_pictures(left.values()) == best_pictures(videos.values())
        # A drive that was only unplugged comes back.
        back = [[one | {"is_gone": False} for one in some.values()] for some in (left, videos)]
        assert best_pictures(back[0]) == best_pictures(back[1])
        freed += len(videos) - len(left)
    assert freed > 150
