"""The join: what a few queries read, and what more films or unnamed persons cost."""

import re
import shutil
import tracemalloc
from contextlib import redirect_stdout
from io import StringIO

import numpy as np
import pandas as pd
import pyarrow as pa
from bench import measure
from bench.scores import MOST_FALSE
from footage import episode, table
from pyspark.sql import functions as F

import facesig_spark as facesig
from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import QUARTETS_PER_FILE, Catalogue, buckets_for
from facesig_spark.evaluation.metrics import outcomes
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.ingest import add
from facesig_spark.pipelines.load import Loaded
from facesig_spark.signature.packed import SIGNATURE

FEW, TIMES, UNNAMED_SHARE = 20, 10, 0.15
FILMS, MORE_FILMS = "20 queries, films-large", "20 queries, ten times the films"
NAMED, ONE_UNNAMED, SOME_UNNAMED = (
    f"10,000 queries, 1,000 films, {who}"
    for who in ("all named", "one more video with no names", "15% of persons unnamed")
)
_POOLS = []  # a pool must outlive the buffers that it gave out


def run(workloads):
    spark = facesig.session()
    try:
        large, films = workloads["films-large"], workloads["films-1000"]
        few, many = _few_queries(spark, large), _labelled(spark, films)
        rows = _timed(spark, few, large, rounds=5) | _timed(spark, many, films, rounds=2)
        paper = {f"{FILMS}, --decide overlap": few[FILMS]}
        rows |= _timed(spark, paper, large, rounds=1, decide="overlap")
    finally:
        spark.stop()

    for work, inputs in many.items():
        whole = measure.facesig("match", *inputs, "--out", films / "join" / "matches.csv")
        rows[work]["whole command"] = round(whole.seconds, 1)

    def over(work, other, time="warm"):
        return rows[work][time] / rows[other][time]

    targets = pd.DataFrame(
        [
            (f"{FILMS}: % of bytes read", rows[FILMS]["% read"], 10, 2),
            ("ten times the films, warm: times the time", over(MORE_FILMS, FILMS), 1.5, 1.1),
            *(
                (f"{who}, {time}: times the time", over(work, NAMED, time), 1.5, 1.1)
                for who, work in [("one unnamed video", ONE_UNNAMED), ("15% unnamed", SOME_UNNAMED)]
                for time in ("whole command", "warm")
            ),
        ],
        columns=["target", "measured", "must", "aim"],
    )
    targets["met"] = np.where(targets.measured <= targets.must, "yes", "no")
    works = pd.DataFrame([{"work, in seconds": work} | row for work, row in rows.items()])
    return works, targets.round(2)


def _timed(spark, works, workload, rounds, **flags):
    """The works take turns, after one round that warms the session and counts bytes and memory."""
    settings, truth = facesig.Settings.load(**flags), pd.read_csv(workload / "truth.csv")
    rows = {work: _explained(spark, *inputs, settings, truth) for work, inputs in works.items()}
    taken = {work: [] for work in works}
    for work, inputs in [*works.items()] * rounds:
        began = measure.clocks()
        facesig.match(spark, *inputs, settings=settings)
        taken[work].append(measure.clocks() - began)
    medians = {work: np.median(times, axis=0).round(2) for work, times in taken.items()}
    return {
        work: {"warm": seconds, "warm, core-seconds": cores} | rows[work]
        for work, (seconds, cores) in medians.items()
    }


def _explained(spark, catalogue, queries, settings, truth):
    arrow, usual = pa.proxy_memory_pool(pa.default_memory_pool()), pa.default_memory_pool()
    pa.set_memory_pool(arrow)
    _POOLS.append(arrow)
    tracemalloc.start()
    with redirect_stdout(StringIO()) as said:
        matches = facesig.match(spark, catalogue, queries, settings=settings, explain=True)
    peak = tracemalloc.get_traced_memory()[1] + arrow.max_memory()
    tracemalloc.stop()
    pa.set_memory_pool(usual)

    matches = matches.toArrow().to_pandas()
    judged = outcomes(truth[truth.query_id.isin(matches.query_id)], matches)
    false, copies = judged.elsewhere.sum(), judged.is_copy.sum()
    is_sound = settings.decide == "overlap" or 100 * false <= MOST_FALSE * copies
    return {
        "plan": said.getvalue().partition(":")[0],
        "% read": float(re.search(r"read ([\d.]+)% of the catalogue", said.getvalue())[1]),
        "driver's peak in Python and Arrow, MB": round(peak / 1e6, 1),
        "answers": f"{judged.found.sum():,} of {copies:,} copies found, {false} false",
        "sound": "yes" if is_sound else "no",
    }


def _few_queries(spark, workload):
    folder = workload / "join"
    if not (queries := folder / "queries.parquet").exists():
        shutil.rmtree(folder, ignore_errors=True)
        facesig.ingest(spark, folder / "once", workload / "catalogue.parquet")
        _multiply(spark, Catalogue(folder / "once"), Catalogue(folder / "more", may_be_new=True))
        ids = pd.read_csv(workload / "truth.csv").query_id[:FEW].tolist()
        rows = pd.read_parquet(workload / "queries.parquet", filters=[("video_id", "in", ids)])
        rows.to_parquet(queries)
    return {FILMS: (folder / "once", queries), MORE_FILMS: (folder / "more", queries)}


def _multiply(spark, source, target):
    """Each film nine times more, with other persons, so each person is in as many films as before.

    That is how a larger workload is cast too, and it is far quicker to make.
    """
    videos, quartets = source.status().videos * TIMES, source.status().quartets * TIMES
    films = tables.read(spark, source, "videos").select(SIGNATURE)
    films = computed(films.repartition(1 + quartets // QUARTETS_PER_FILE))
    again = F.col("again")
    persons = F.transform("persons", lambda person: person - again)
    films = films.withColumn("again", F.explode(F.lit([*range(TIMES)]))).withColumns(
        {
            "video_id": F.concat_ws("-", "video_id", F.when(again > 0, again)),
            "persons": persons,
            "names": persons.cast("array<string>"),
            "per_video": F.array_repeat(F.lit(False), F.size("persons")),
        }
    )
    with target.writing():
        target.set_buckets(buckets_for(quartets))
        add(spark, target, Loaded(films.drop("again"), videos, quartets), replace=False)


def _labelled(spark, workload):
    folder, named = workload / "join", workload / "queries.parquet"
    if not (unnamed := folder / "queries.parquet").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        films, rng = pd.read_parquet(workload / "catalogue.parquet"), np.random.default_rng(0)
        talk = table(talk=episode(0, 3600))
        for name, rows in {
            "named": films,
            "one": pd.concat([films, _unnamed(talk, 1, rng)]),
            "some": _unnamed(films, UNNAMED_SHARE, rng),
        }.items():
            rows.to_parquet(folder / "films.parquet", index=False)
            facesig.ingest(spark, folder / name, folder / "films.parquet")
        _unnamed(pd.read_parquet(named), UNNAMED_SHARE, rng).to_parquet(unnamed)
    return {
        NAMED: (folder / "named", named),
        ONE_UNNAMED: (folder / "one", named),
        SOME_UNNAMED: (folder / "some", unnamed),
    }


def _unnamed(rows, share, rng):
    """Each video's persons lose their names by chance, whatever other videos call them."""
    lane = rows.groupby(["video_id", "person"]).ngroup()
    is_hidden = (rng.random(lane.max() + 1) < share)[lane]
    label = "SPEAKER_" + (lane - lane.groupby(rows.video_id).transform("min")).astype(str)
    return rows.assign(person=rows.person.mask(is_hidden, label))
