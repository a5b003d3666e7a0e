"""Real footage on its way in: short clips against one file, and faces among five million."""

import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
from bench import measure
from faces.oracle import exact_persons
from faces.zoo import zoo_models

import facesig_spark as facesig
from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.faces.identities import Claims, admit, best_of
from facesig_spark.faces.sightings import LENGTH
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.pipelines.load import planned, united
from facesig_spark.pipelines.video import gallery, persons
from facesig_spark.pipelines.video.extraction import extracted
from facesig_spark.pipelines.video.model_choice import ModelChoice
from facesig_spark.pipelines.video.survey import survey
from facesig_spark.tasks.video.sealing import DRIVERS_SEAL
from facesig_spark.tasks.video.tracks import opened

CLIPS, CLIP_SECONDS = 400, 5
LOOKS, LOOKS_PER_FILE, LOOKS_PER_DRAW = 5_000_000, 500_000, 50_000
QUANTILES = [0.5, 0.99, 0.999, 0.9999]


def run(workloads):
    footage = sorted(workloads.footage.glob("*.mp4"))
    if not footage:
        print("intake: skipped, as --footage names no folder of MP4 files", file=sys.stderr)
        return []
    folder = workloads.folder / f"intake-{workloads.seed}"
    options = facesig.ReadOptions(models=zoo_models(workloads.folder).embedder.parent)
    _cut(footage, folder)
    spark = facesig.session()
    try:
        clips = _short_clips(spark, folder, options)
        hour = [*footage, *sorted((folder / "clips").iterdir())[::4]]  # copies fill up the hour
        return [clips, *_assigning(spark, hour, folder, options, workloads.seed)]
    finally:
        spark.stop()


def _timed(function):
    """Its result, its seconds, and the core-seconds of this process and all below it."""
    began = measure.clocks()
    result = function()
    return result, *(measure.clocks() - began)


def _cut(footage, folder):
    """All the footage as one file at 360p, and the same packets as clips."""
    if (folder / "clips" / f"{CLIPS - 1:03}.mp4").exists():
        return
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    sources = [*footage, *footage[:4]]  # a little more than is needed
    fit = "scale=640:360:force_original_aspect_ratio=decrease,pad=640:360:-1:-1,setsar=1,fps=25"
    graph = "".join(f"[{number}:v]{fit}[v{number}];" for number in range(len(sources)))
    graph += "".join(f"[v{number}]" for number in range(len(sources))) + f"concat={len(sources)}"
    ffmpeg, joined = ["ffmpeg", "-v", "error", "-y"], folder / "joined.mp4"
    inputs = [word for file in sources for word in ("-i", file)]
    encoding = f"-t {CLIPS * CLIP_SECONDS} -preset superfast -crf 26 -pix_fmt yuv420p"
    encoding += f" -g {25 * CLIP_SECONDS} -sc_threshold 0"
    subprocess.run(
        [*ffmpeg, *inputs, "-filter_complex", graph, *encoding.split(), joined], check=True
    )
    cutting = f"-c copy -f segment -segment_time {CLIP_SECONDS} -reset_timestamps 1"
    subprocess.run(
        [*ffmpeg, "-i", joined, *cutting.split(), folder / "clips" / "%03d.mp4"], check=True
    )


def _short_clips(spark, folder, options):
    def ingested(inputs):
        shutil.rmtree(folder / "catalogue", ignore_errors=True)
        ingest = partial(facesig.ingest, spark, folder / "catalogue", inputs, options=options)
        done, seconds, core_seconds = _timed(ingest)
        shown = facesig.export(spark, folder / "catalogue").toPandas()
        return done.added, seconds, core_seconds, (shown.end - shown.start).sum()

    ingested(sorted((folder / "clips").iterdir())[:24])  # warms the session
    table = pd.DataFrame(
        [ingested(folder / "joined.mp4"), ingested(folder / "clips")],
        columns=["videos added", "seconds", "core-seconds", "seconds of faces found"],
    )
    table.insert(0, "ingest, warm", ["one file", f"the same as {CLIPS} clips"])
    table["times the seconds"] = table["seconds"] / table["seconds"][0]
    table["times the core-seconds"] = table["core-seconds"] / table["core-seconds"][0]
    found = table["seconds of faces found"]
    is_sound = (table["videos added"] == [1, CLIPS]) & (found > 0.9 * found[0])
    return table.round(2).assign(sound=np.where(is_sound, "yes", "NO"))


def _assigning(spark, files, folder, options, seed):
    model = ModelChoice.of(options.models)
    splits = planned(files, options).splits
    batches, _, extracting = _timed(lambda: list(extracted(spark, survey(spark, splits)[0], model)))
    hours = sum(sum(batch.lengths_ms.values()) for batch in batches) / 3.6e6
    tracks = computed(united(*(batch.tracks for batch in batches)))
    faces = {row.video_id: opened(row.embeddings, DRIVERS_SEAL) for row in tracks.collect()}
    real = [own for video_id, own in sorted(faces.items()) if not video_id.isdigit()]
    catalogue = _gallery(spark, folder / "gallery", real, model, seed)

    claims = persons.claimed(tracks, catalogue).toPandas().groupby("video_id")
    rows = []
    for verb, assign in {"ingest": persons.admitted, "match": persons.recognised}.items():
        _, seconds, core_seconds = _timed(partial(assign, tracks, catalogue))
        rows.append((verb, seconds, core_seconds, core_seconds / extracting))
    columns = ["for", "seconds", "core-seconds", "share of extracting"]
    few, many = (
        measure.call(partial(persons.admitted, tracks, among)).driver_gigabytes
        for among in (Catalogue(folder / "catalogue"), catalogue)
    )

    found = [best_of([*map(Claims, own.ranks, own.tags)]).person for _, own in claims]
    every = np.concatenate([faces[video_id] for video_id, _ in claims])
    (whole,) = persons.gallery_shards(catalogue, 1)
    agreement = np.mean(np.concatenate(found) == exact_persons(every, whole.looks(catalogue.meter)))
    about = f"{len(every):,} faces of {hours:.2f} h, extracted in {extracting:.1f} core-seconds"
    table = pd.DataFrame(rows, columns=columns).round(3)
    table.insert(0, f"assigning among {LOOKS:,}", about)
    table["driver's GB"] = f"{many:.2f}, and {few:.2f} among the clips' looks"
    table["as the exact search"] = f"{agreement:.2%}"
    table["sound"] = "yes" if agreement >= 0.999 else "NO"
    return table, _hardness(real, next(whole.looks(catalogue.meter)))


def _gallery(spark, location, real, model, seed):
    """Distractors, and among them the looks of every other real video."""
    if not (location / "made").exists():
        shutil.rmtree(location, ignore_errors=True)
        row = spark.createDataFrame([("a", "b", 0.0, 1.0)], ["video_id", "person", "start", "end"])
        facesig.ingest(spark, location, row)
        catalogue = Catalogue(location)
        known, every = (admit(np.concatenate(some), [], 0)[1] for some in (real[::2], real))
        constants = {
            "model": model.identifier,
            "batch": gallery.greatest(catalogue, "videos", "batch"),
        }
        draw = partial(_drawn, every.embedding, known.embedding, constants, seed)
        firsts = spark.range(0, LOOKS, LOOKS_PER_DRAW, LOOKS // LOOKS_PER_FILE)
        with catalogue.writing():
            tables.write(map_batches(firsts, draw, ddl("looks")), catalogue, "looks")
        (location / "made").touch()
    return Catalogue(location)


def _drawn(real, known, constants, seed, batches):
    """Each distractor is a new person, from the normal distribution that the real looks fit."""
    for first in (first for batch in batches for first in batch["id"].to_pylist()):
        rng = np.random.default_rng([seed, first])
        vectors = rng.multivariate_normal(real.mean(axis=0), np.cov(real.T), LOOKS_PER_DRAW)
        vectors *= LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True)
        looks = np.rint(vectors).clip(-127, 127).astype(np.int8)
        own = known[first // LOOKS_PER_DRAW :: LOOKS // LOOKS_PER_DRAW]
        looks[len(looks) - len(own) :] = own
        tags = rng.integers(2**40, 2**63, LOOKS_PER_DRAW)
        yield {
            "number": first + 1 + np.arange(LOOKS_PER_DRAW),
            "tag": tags,
            "person": tags,
            "embedding": [look.tobytes() for look in looks],
        } | {name: [value] * LOOKS_PER_DRAW for name, value in constants.items()}


def _hardness(real, looks):
    """How like a real face are distractors, and real faces of other videos and persons?"""
    faces = np.concatenate(real)
    video, person = np.repeat(range(len(real)), [*map(len, real)]), admit(faces, [], 0)[0]
    vectors = faces.astype(np.float32) / LENGTH
    are_strangers = (video[:, None] != video) & (person[:, None] != person)
    cosines = {
        "real strangers": (vectors @ vectors.T)[are_strangers],
        "distractors": vectors @ looks.embedding[:5000].T / LENGTH,
    }
    rows = [(name, *np.quantile(own, QUANTILES).round(3)) for name, own in cosines.items()]
    return pd.DataFrame(rows, columns=["cosine with a face", *(f"{q:.2%}" for q in QUANTILES)])
