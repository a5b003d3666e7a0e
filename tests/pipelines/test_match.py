import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from deltalake import DeltaTable
from footage import episode, noisy, part, quartets, saved, spliced, table

import facesig_spark as facesig
from facesig_spark.cli import main
from facesig_spark.pipelines import batches, shards
from facesig_spark.tasks import decisions
from facesig_spark.tasks.stretches import nats_to_stand_alone

TITLES = episode(999, 50)
EPISODES = {
    f"e{n}": spliced(noisy(TITLES, n, detector=0.1), part(episode(n, 900), 50, 900, at=50))
    for n in range(12)
}
FILM = episode(100, 900, range(20, 30))
QUERIES = {
    "copy": noisy(part(EPISODES["e3"], 300, 500)),
    "with titles": noisy(part(EPISODES["e4"], 0, 400)),
    "splice": noisy(
        spliced(part(EPISODES["e1"], 100, 400), part(EPISODES["e2"], 500, 800, at=300))
    ),
    "=much uploaded": part(FILM, 200, 300),
    "other episode": episode(200, 200),
    "titles": noisy(TITLES, 77, detector=0.1),
    "titles and more": spliced(noisy(TITLES, 78, detector=0.1), part(episode(201), 50, 700, at=50)),
    "titles, then a minute": noisy(part(EPISODES["e6"], 0, 130)),
    "strangers": episode(202, 200, range(70, 80)),
    "glimpse": noisy(part(EPISODES["e7"], 300, 320), detector=1.0),
    "plain": quartets((0, 0, 120)),
}


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    uploads = {f"film{n}": FILM for n in range(7)}
    facesig.ingest(
        spark, folder / "catalogue", saved(folder / "videos.parquet", **EPISODES, **uploads)
    )
    pd.concat([table(**QUERIES), pd.DataFrame({"video_id": ["nobody"]})]).to_parquet(
        folder / "queries.parquet"
    )
    return folder


def matched(spark, folder, queries=None, **settings):
    queries = folder / "queries.parquet" if queries is None else queries
    rows = facesig.match(
        spark, folder / "catalogue", queries, settings=facesig.Settings.load(**settings)
    )
    return rows.toArrow().to_pandas()


@pytest.fixture(scope="module")
def matches(spark, folder):
    return matched(spark, folder)


def accepted(rows):
    return rows[rows.accepted].groupby("query_id").video_id.agg(sorted).to_dict()


def test_copies_are_accepted_against_each_video_that_holds_them(matches):
    assert accepted(matches) == {
        "copy": ["e3"],
        "with titles": ["e4"],
        "titles, then a minute": ["e6"],
        "splice": ["e1", "e2"],
        "=much uploaded": [f"film{n}" for n in range(7)],
    }


@pytest.mark.parametrize(
    ("length", "own", "stands"),
    [(70, 999, False), (102, 60, False), (102, 80, True), (200, 60, True)],
)
def test_a_match_that_runs_on_past_a_title_must_add_evidence(length, own, stands):
    spans, nats = np.array([44, 45, 45, length, length]), np.array([55, 57, 71, 900, 900])
    assert (own >= nats_to_stand_alone(length, 45, spans, nats)) == stands


def test_a_row_says_where_on_both_sides(matches):
    row = matches.set_index(["query_id", "video_id"]).loc["splice", "e2"]
    assert (row.offset, row.speed) == (pytest.approx(200, abs=0.3), 1)
    assert row[["query_start", "query_end", "video_start", "video_end"]].tolist() == pytest.approx(
        [300, 600, 500, 800], abs=12
    )
    assert 0.7 < row.similarity < 1 and row.evalue < 1e-20 and row.reason is None


def test_every_other_query_has_one_row_with_its_reason(matches):
    assert sorted(matches[~matches.accepted][["query_id", "rank", "reason"]].values.tolist()) == [
        ["glimpse", 1, decisions.TOO_LITTLE],
        ["nobody", 1, decisions.NO_FACES],
        ["other episode", 1, decisions.CHANCE],
        ["plain", 1, decisions.TOO_PLAIN],
        ["strangers", 1, decisions.NOTHING_ALIKE],
        ["titles", 1, decisions.RECURRING],
        ["titles and more", 1, decisions.RECURRING],
    ]


def test_a_query_is_not_a_copy_only_if_a_copy_would_have_been_found(matches):
    outcomes = matches.groupby("outcome").query_id.agg(set)
    assert outcomes["copy"] == set(accepted(matches))
    assert outcomes["not a copy"] == {"other episode", "strangers", "titles and more"}
    assert outcomes["unchecked"] == {"glimpse", "nobody", "plain", "titles"}


def test_a_querys_rows_come_best_first(matches):
    for _, rows in matches.groupby("query_id"):
        assert rows["rank"].tolist() == list(range(1, len(rows) + 1))
        assert rows.evalue.dropna().is_monotonic_increasing


@pytest.mark.parametrize("decide", ["evidence", "overlap"])
def test_answers_depend_neither_on_partitions_nor_on_arrow_batches(
    spark, folder, monkeypatch, decide
):
    expected = matched(spark, folder, decide=decide)
    changes = {
        "spark.sql.shuffle.partitions": "5",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "3",
    }
    before = {key: spark.conf.get(key) for key in changes}
    monkeypatch.setattr(shards, "LEAST_SLICE_QUARTETS", 1)
    monkeypatch.setattr(shards, "CHUNK_QUARTETS", 50)
    queries = spark.createDataFrame(table(**QUERIES).sample(frac=1, random_state=0)).repartition(3)
    try:
        for key, value in changes.items():
            spark.conf.set(key, value)
        found = matched(spark, folder, queries, decide=decide)
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)
    pd.testing.assert_frame_equal(
        found, expected.query("query_id != 'nobody'").reset_index(drop=True), check_exact=True
    )


def test_groups_stay_whole_across_batches(monkeypatch):

    monkeypatch.setattr(batches, "BATCH_BYTES", 0)
    keys = pa.table({"key": list("aaaaabccccccdde")})
    for size in range(1, 8):
        groups = [
            "".join(group["key"].to_pylist())
            for group in batches.whole_groups(keys.to_batches(size), "key")
        ]
        assert "".join(groups) == "aaaaabccccccdde"
        assert sum(len(set(group)) for group in groups) == 5


def test_several_shards_find_the_same_copies(spark, folder, matches):
    found = matched(spark, folder, shard_quartets=1200)
    assert accepted(found) == accepted(matches)
    assert found.query("query_id == 'titles'").reason.tolist() == [decisions.RECURRING]


@pytest.mark.parametrize("decide", ["evidence", "overlap"])
def test_top_lists_the_best_videos_whatever_the_threshold(spark, folder, decide):
    rows = matched(spark, folder, top=3, decide=decide, threshold=0.8, reject_share=1).query(
        "query_id == 'copy'"
    )
    assert rows.video_id.iloc[0] == "e3" and rows.video_id.nunique() == 3
    assert rows.accepted.tolist() == [True, False, False]


def test_the_papers_decision_is_its_threshold_on_similarity(spark, folder):
    rows = matched(spark, folder, decide="overlap", threshold=0.6).dropna(subset="video_id")
    assert (rows.accepted == (rows.similarity >= 0.6)).all() and rows.accepted.nunique() == 2
    assert rows.evalue.isna().all()


def test_persons_per_video_ignores_the_querys_names_and_says_who_is_who(spark, folder):
    query = table(q=part(EPISODES["e5"], 200, 500))
    other_vendor = spark.createDataFrame(query.assign(person="Mx " + query.person))
    options = facesig.ReadOptions(persons="per-video")
    (row,) = facesig.match(spark, folder / "catalogue", other_vendor, options=options).collect()
    assert (row.video_id, row.accepted, row.similarity) == ("e5", True, pytest.approx(1, abs=0.01))
    assert json.loads(row.assignment) == {f"Mx {name}": name for name in query.person}


def test_an_empty_catalogue_rejects_with_a_reason(spark, tmp_path):
    (tmp_path / "none.csv").write_text("video_id,person,start,end\n")
    facesig.ingest(spark, tmp_path / "catalogue", tmp_path / "none.csv")
    queries = saved(tmp_path / "queries.parquet", q=FILM)
    assert matched(spark, tmp_path, queries).reason.tolist() == [decisions.EMPTY]
    assert matched(spark, tmp_path, tmp_path / "none.csv").empty
    assert facesig.dedup(spark, tmp_path / "catalogue").pairs.count() == 0


def run(folder, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(
            [
                "match",
                str(folder / "catalogue"),
                str(folder / "queries.parquet"),
                *map(str, arguments),
            ]
        )
    return stopped.value.code


def test_the_command_writes_a_file_or_a_delta_table(spark, folder, matches, tmp_path, capsys):
    assert run(folder, "--out", tmp_path / "new" / "vsc.csv", "--format", "vsc") == 0
    assert "5 copies among 12 queries" in (said := capsys.readouterr().out)
    assert "Under 0.01% of the copies are expected to be false" in said
    assert "other episode is not a copy: " in said and "glimpse is unchecked: " in said
    vsc = pd.read_csv(tmp_path / "new" / "vsc.csv")
    assert ",".join(vsc) == "query_id,ref_id,score,query_start,query_end,ref_start,ref_end"
    assert len(vsc) == matches.accepted.sum() and vsc.query_id[0] == "'=much uploaded"

    assert run(folder, "--out", tmp_path / "table") == 0
    written = (
        DeltaTable(tmp_path / "table")
        .to_pandas()
        .sort_values(["query_id", "rank"], ignore_index=True)
    )
    pd.testing.assert_frame_equal(written, matches)


@pytest.mark.parametrize(
    "out", ["queries.parquet", "catalogue/videos", "catalogue", ".", "videos.parquet/x.csv"]
)
def test_a_result_overwrites_no_input_or_catalogue(folder, out):
    assert run(folder, "--out", folder / out) == 2
