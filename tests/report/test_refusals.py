"""Slips are refused before Spark starts."""

import pyarrow as pa
import pytest

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import columns
from facesig_spark.cli import main
from facesig_spark.cli.options import Cluster
from facesig_spark.sources.results import plan_results, read_results


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Cluster, "working", lambda *_, **__: pytest.fail("Spark was started"))
    with Catalogue("archive", may_be_new=True).writing():
        (tmp_path / "inbox").mkdir()
    (tmp_path / "q.csv").write_text("person,start,end\nAnn,1,2\n")
    (tmp_path / "m.csv").write_text(",".join(columns("matches")) + "\n")
    (tmp_path / "vsc.csv").write_text("query_id,ref_id,score\n")
    (tmp_path / "mine.html").write_text("<p>My own page")
    (tmp_path / "link.html").symlink_to("q.csv")


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("match archive q.csv", "--out FILE for the rows, --report FILE"),
        ("match archive q.csv --report q.csv", "must end in .html"),
        ("match archive q.csv --report link.html", "must end in .html"),
        ("match archive q.csv --report mine.html", "not a facesig report"),
        ("match archive q.csv --report q.csv/r.html", "is not a folder"),
        ("match archive q.csv --report r.html --out r.html", "the same place"),
        ("match archive q.csv --out r.html", "For a page, give --report"),
        ("match archive q.csv --out x.csv --videos inbox", "goes with --report"),
        ("dedup archive --report archive/r.html", "inside a catalogue"),
        ("dedup archive --report inbox", "is a folder"),
        ("dedup archive --report r.html --videos inbox", "no video files"),
        ("nightly archive inbox --report inbox/r.html", "outside inbox"),
        ("report archive", "no nightly run"),
        ("report archive absent.csv", "absent.csv: no such file"),
        ("report archive q.csv", "q.csv is not what `match` or `dedup` writes"),
        ("report archive vsc.csv", "vsc format"),
        ("report archive m.csv --run 5", "--run goes with"),
        ("report archive m.csv --backlog", "covers all nights"),
        ("report archive m.csv absent", "absent: no such file"),
    ],
)
def test_a_slip_is_named(command, complaint, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert complaint in capsys.readouterr().err


def test_results_that_went_through_a_spreadsheet_read_the_same(tmp_path):
    schema = pa.schema({"query_id": pa.string(), "accepted": pa.bool_(), "offset": pa.float64()})
    (tmp_path / "m.csv").write_text(
        "Copies\nQuery ID; Accepted;OFFSET\n'=a;TRUE;1,5\n;;\n \nb;false;\n"
    )
    (file,) = plan_results(str(tmp_path / "m.csv"), schema.names)
    assert [row for rows in read_results(file, schema) for row in rows.to_pylist()] == [
        {"query_id": "=a", "accepted": True, "offset": 1.5},
        {"query_id": "b", "accepted": False, "offset": None},
    ]
