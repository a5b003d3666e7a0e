import pytest
from sources.saving import rows, spans, write

from facesig_spark.errors import InputError
from facesig_spark.sources.formats import delimited


@pytest.mark.parametrize(
    ("header", "place"),
    [
        ("x,y,w,h", "{x},0,100,100"),
        ("x1,y1,x2,y2", "{x},0,{right},100"),
        ("left_eye_x,left_eye_y,right_eye_x,right_eye_y", "{x},0,{eye},0"),
    ],
)
def test_a_track_is_voted_on_and_ends_where_the_face_jumps(header, place, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 200)
    lines = [f"video_id,frame,{header},person_1,score_1,person_2,score_2", "blank,0,,,,,,,,"]
    for frame, x in enumerate([1000, 1030, 1060, 1090, 1150, 1150]):
        votes = "Bob,70,Ann,60" if frame == 1 else "Ann,60,,"
        lines.append(f"v,{frame * 5},{place.format(x=x, right=x + 100, eye=x + 40)},{votes}")
    path = write(tmp_path / "t.csv", "\n".join(lines))
    options = {"fps": 25, "confidence_scale": 100}
    assert spans(path, **options) == [
        ("blank", None, 0, 0),
        ("v", "Ann", 0, 600),
        ("v", "Ann", 800, 1000),
    ]
    assert [row["confidence"] for row in rows(path, **options)][1:] == pytest.approx([0.6, 0.6])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("0,1,1,0,5,Ann", "line 2: width '0' leaves the box no area"),
        ("0,,,,,Ann", "line 2: x is missing"),
        (",1,1,5,5,Ann", "line 2: time is missing"),
        ("\n".join(f"{ms},1,1,5,5,Ann" for ms in range(0, 1000, 200)), "--column time_ms=NAME"),
        ("0,1,1,5,5,Ann\n" * 501, "over 500 faces at 0 s"),
    ],
)
def test_bad_detections(body, message, tmp_path):
    with pytest.raises(InputError, match=message):
        rows(write(tmp_path / "t.csv", f"timestamp,x,y,width,height,person\n{body}"))
