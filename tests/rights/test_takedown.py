"""A rights team's week, on one catalogue: metadata, verdicts, an allow-list and claims."""

import json
import shutil

import pandas as pd
import pytest
from footage import episode, noisy, part, saved, table
from nights import AT_ONCE, traces

import facesig_spark as facesig
from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import columns, ddl
from facesig_spark.catalogue.tombstones import digest
from facesig_spark.cli import main
from facesig_spark.pipelines.load import load
from facesig_spark.pipelines.rights.blotting import blot_out_of_texts
from facesig_spark.pipelines.rights.claims import backlog, drafts
from facesig_spark.pipelines.rights.footage import of_tables
from facesig_spark.pipelines.upkeep.vacuum import vacuum

E = {f"e{n}": episode(n, 600) for n in range(4)}
REFERENCES = {"007": E["e0"], "007-again": noisy(E["e0"]), "news": E["e1"], "quiz": E["e2"]}
UPLOADS = {
    "pirate": part(E["e0"], 100, 300),
    "partner": part(E["e0"], 320, 560),
    "bulletin": part(E["e1"], 100, 400),
    "wrong": part(E["e2"], 0, 200),
    "leak": part(E["e3"], 200, 450),
}
TITLES = 'Video ID;Title;Start\n007;=cmd|calc;0042\nnews;"Ann Lee; live";\n7;stray;\n'
UPLOADERS = "video_id,uploader\npirate,=Bob\npartner,Partner TV\nleak,Ann Lee\n"
ALLOWED = """Uploader,video_id,start,end,until
partner tv,,,,2999-01-01
,news,0:00,0:03:20,
Ann Lee,quiz,,,
"""


def run(*arguments):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(list(map(str, arguments)))


def written(path, text):
    path.write_text(text)
    return path


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("query_id", drop=False)


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rights")
    catalogue, inbox = folder / "archive", folder / "inbox"
    done = facesig.ingest(
        spark,
        catalogue,
        saved(folder / "references.parquet", **REFERENCES),
        metadata=written(folder / "titles.csv", TITLES),
        options=facesig.ReadOptions(fps=25),
    )
    inbox.mkdir()
    for name, rows in UPLOADS.items():
        saved(inbox / f"{name}.parquet", **{name: rows})
    info = {"title": "Ep 1", "uploader": "overruled", "webpage_url": "https://tube.example/1"}
    written(inbox / "pirate.info.json", json.dumps(info))
    written(inbox / "wrong.info.json", '{"title": ')
    night = facesig.nightly(
        spark,
        catalogue,
        inbox,
        metadata=written(inbox / "uploaders.csv", UPLOADERS),
        out=folder / "first.csv",
        metrics=folder / "facesig.prom",
        settings=AT_ONCE,
    )
    return folder, done, night


@pytest.fixture(scope="module")
def second_night(spark, first_night):
    """After a review. One upload is scraped again under another id, and its id is reused."""
    folder = first_night[0]
    catalogue, inbox = folder / "archive", folder / "inbox"
    said = "pirate,007,copy,=ok\npartner,007,Copy,\nbulletin,news,copy,\nwrong,quiz,not a copy,\n"
    said = f"query_id,video_id,verdict,note\n{said}leak,,,\n007,007-again,copy,\n"
    run("verdicts", catalogue, written(folder / "said.csv", said), "--reviewer", "Ann Lee")
    facesig.allow(spark, catalogue, written(folder / "allowed.csv", ALLOWED))
    facesig.ingest(spark, catalogue, saved(folder / "later.parquet", premiere=E["e3"]))
    (inbox / "uploaders.csv").unlink()
    table(again=UPLOADS["wrong"], again2=UPLOADS["partner"]).to_csv(inbox / "more.csv", index=False)
    saved(inbox / "bulletin.parquet", bulletin=part(E["e1"], 350, 600))
    return facesig.nightly(spark, catalogue, inbox, out=folder / "second.csv", settings=AT_ONCE)


def test_a_nights_rows_have_their_metadata_as_text(first_night):
    folder, done, night = first_night
    rows = as_text(folder / "first.csv")
    assert list(rows)[: len(columns("matches"))] == list(columns("matches"))
    pirate = rows[rows.video_id == "007"].loc["pirate"]
    assert pirate[["query_title", "query_uploader", "query_url"]].tolist() == [
        *("Ep 1", "'=Bob", "https://tube.example/1")
    ]
    assert pirate[["video_title", "video_metadata_start"]].tolist() == ["'=cmd|calc", "0042"]
    assert float(pirate.video_start) == pytest.approx(100, abs=3)
    assert "1 of its 3 ids, such as '7'" in done.notices[0]
    assert len(night.notices) == 1 and "wrong.info.json" in night.notices[0]
    assert not night.set_aside


def test_the_scheduler_gets_the_counts(first_night):
    folder, _, night = first_night
    assert night.outcomes["copy"] == 4 and sum(night.outcomes.values()) == 5
    assert night.backlog["to_review"] == 4  # and not 6: two uploads match both copies of 007
    metrics = (folder / "facesig.prom").read_text().splitlines()
    own = f'catalogue="{folder / "archive"}"'
    assert f'facesig_nightly_queries{{{own},outcome="copy"}} 4' in metrics
    assert f'facesig_backlog{{{own},state="to_review"}} 4' in metrics


def test_a_verdict_follows_the_footage_and_not_the_id(spark, first_night, second_night):
    rows = as_text(first_night[0] / "second.csv")
    assert rows.loc["again", ["verdict", "reviewer"]].tolist() == ["not a copy", "Ann Lee"]
    assert rows.verdict["bulletin"] == ""
    assert set(rows.allowed["again2"]) == {"true"}  # it came without its uploader this time
    assert rows.loc["leak", ["rechecked", "query_uploader"]].tolist() == ["true", "Ann Lee"]
    assert second_night.backlog == {"to_review": 2, "unchecked": 0, "confirmed": 2}
    assert second_night.new_to_review == 2 < second_night.copies

    catalogue = first_night[0] / "archive"
    unclear = pd.DataFrame([{"query_id": "bulletin", "video_id": "news", "verdict": "copy"}])
    with pytest.raises(facesig.InputError, match="row 1: 2 different uploads have had the id"):
        facesig.verdicts(spark, catalogue, spark.createDataFrame(unclear))


def test_claims_are_the_confirmed_copies_less_what_is_allowed(spark, first_night, second_night):
    folder = first_night[0]
    run("claims", folder / "archive", "--out", folder / "claims.csv")
    rows = as_text(folder / "claims.csv")
    assert list(zip(rows.query_id, rows.video_id, rows.also_in, strict=True)) == [
        ("bulletin", "news", ""),
        ("pirate", "007", "007-again"),
    ]
    shown = ["query_start_timecode", "video_start_timecode", "video_title"]
    assert rows.loc["bulletin", shown].tolist() == ["00:01:40.000", "00:03:20:00", "Ann Lee; live"]
    shown = ["query_url", "reviewer", "note", "file"]
    assert rows.loc["pirate", shown].tolist() == [
        *("https://tube.example/1", "Ann Lee", "'=ok", str(folder / "inbox" / "pirate.parquet"))
    ]
    assert facesig.claims(spark, folder / "archive", since=second_night.run).isEmpty()


def test_the_backlog_is_what_has_no_verdict(spark, first_night, second_night):
    catalogue = Catalogue(first_night[0] / "archive")
    rows = drafts(backlog(spark, catalogue), catalogue).collect()
    assert sorted((row.query_id, row.video_id, row.query_uploader) for row in rows) == [
        ("bulletin", "news", None),
        ("leak", "premiere", "Ann Lee"),
    ]


def test_match_shows_verdicts_and_what_is_allowed(spark, first_night, second_night, tmp_path):
    queries = table(a=UPLOADS["wrong"], b=UPLOADS["wrong"], c=part(E["e1"], 0, 190))
    known = spark.createDataFrame([("b", "PARTNER TV")], "video_id STRING, uploader STRING")
    queries = spark.createDataFrame(queries)
    rows = facesig.match(spark, first_night[0] / "archive", queries, metadata=known).collect()
    assert [(row.query_id, row.accepted, row.verdict, row.allowed) for row in rows] == [
        ("a", True, "not a copy", False),
        ("b", True, "not a copy", True),
        ("c", True, None, True),
    ]


def test_a_key_follows_labels_under_another_id_and_no_other_timing(spark):
    rows, plain = UPLOADS["pirate"], UPLOADS["pirate"][:2]
    later = rows.assign(end=rows.end + 0.001 * (rows.index == rows.index[5]))
    given = spark.createDataFrame(table(a=rows, b=rows, c=later, d=plain, e=plain))
    options = facesig.ReadOptions(persons="per-video")
    keyed = of_tables(load(spark, given, options), options).signatures
    a, *others = (row.query_footage for row in keyed.orderBy("video_id").collect())
    assert a == others[0] and len(set(others)) == 4


def test_a_forgotten_name_goes_from_all_that_users_wrote(
    spark, first_night, second_night, tmp_path
):
    folder = shutil.copytree(first_night[0] / "archive", tmp_path / "archive")
    holding = {file.parent.name for file in traces(folder, "Ann Lee")}
    assert holding == {
        "video_metadata",
        "query_metadata",
        "query_verdicts",
        "verdicts",
        "allow_list",
    }
    buried = spark.createDataFrame([(b"salt", digest(b"salt", "ann lee"), 1)], ddl("tombstones"))
    tables.write(buried, Catalogue(folder), "tombstones")
    blot_out_of_texts(spark, Catalogue(folder))
    vacuum(Catalogue(folder), keep_hours=0)
    assert not list(traces(folder, "Ann Lee"))
    assert list(traces(folder / "video_metadata", "[forgotten]; live"))
