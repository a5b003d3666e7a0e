"""Video files through the verbs, on Spark, with the real models."""

import shutil
import subprocess
import sys

import onnx
import pandas as pd
import pytest
from deltalake import DeltaTable
from faces.filming import film, frames, portrait, programme, scene
from footage import episode, noisy, part, saved
from nights import AT_ONCE, traces
from pyspark.sql import functions as F

import facesig_spark as facesig
from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.cli import main
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.video import batching, extraction, persons
from facesig_spark.pipelines.video.queries import load_queries
from facesig_spark.signature.persons import person_key


def filmed(path, *shots):
    path.parent.mkdir(exist_ok=True)
    return film(path, frames(*shots, fps=5))


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def table(catalogue, name):
    return DeltaTable(catalogue / name).to_pandas()


def version(catalogue):
    return sorted(catalogue.rglob("*.json"))


def persons_in(spark, catalogue, video):
    loaded, _ = load_queries(spark, Catalogue(catalogue), video)
    return set(loaded.signatures.first().persons)


@pytest.fixture(autouse=True)
def driver_reads_no_embedding(monkeypatch):
    blocks = Catalogue.blocks

    def checked(catalogue, name, *columns):
        assert name != "looks" or (columns and "embedding" not in columns)
        return blocks(catalogue, name, *columns)

    monkeypatch.setattr(Catalogue, "blocks", checked)


@pytest.fixture(scope="module", autouse=True)
def models_folder(models):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACESIG_MODELS", str(models.embedder.parent))
        yield


@pytest.fixture(scope="module")
def archive(spark, models_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    filmed(folder / "in" / "show.mp4", *programme(1))
    filmed(folder / "in" / "blank.mkv", (2, scene()))
    (folder / "in" / "empty.mp4").touch()
    saved(folder / "in" / "logs.parquet", logged=episode(1))
    done = facesig.ingest(spark, folder / "catalogue", folder / "in")
    assert (done.added, [file[1:3] for file in done.set_aside]) == (
        3,
        [("empty", "the file is empty")],
    )
    return folder


@pytest.fixture
def catalogue(archive, tmp_path):
    return shutil.copytree(archive / "catalogue", tmp_path / "catalogue")


@pytest.fixture
def extracted(monkeypatch):
    """The ids of the files that are read from now on."""
    ids, extract = [], extraction._extract

    def noted(spark, files, *rest):
        ids.extend(item.file.video_id for item in files)
        return extract(spark, files, *rest)

    monkeypatch.setattr(extraction, "_extract", noted)
    return ids


def test_every_query_has_its_row_and_matching_writes_nothing(catalogue, tmp_path, capsys):
    show, queries, before = programme(1), tmp_path / "queries", version(catalogue)
    filmed(queries / "copy.mp4", *((seconds, image.convert("L")) for seconds, image in show[4:]))
    filmed(queries / "other.mp4", *programme(2, 20))
    filmed(queries / "blank.mp4", (1, scene()))
    (queries / "text.avi").write_text("no video")
    whole = filmed(queries / "cut.mkv", *show[:8]).read_bytes()
    (queries / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    saved(queries / "logs.parquet", log=noisy(part(episode(1), 300, 500)))

    assert run("match", catalogue, queries, "--out", tmp_path / "m.csv") == 3
    rows = pd.read_csv(tmp_path / "m.csv").set_index("query_id")
    assert rows[rows.accepted].video_id.to_dict() == {"copy": "show", "log": "logged"}
    assert rows.offset["copy"] == pytest.approx(sum(shot[0] for shot in show[:4]), abs=0.2)
    assert rows.reason["blank"].startswith("can't be judged")
    assert rows.reason["text"].startswith("set aside: not a video")
    assert rows.reason["cut"].startswith("set aside: truncated")
    assert len(rows) == 6 and version(catalogue) == before
    error = capsys.readouterr().err
    assert "4 of 4 files" in error and "text.avi: not a video" in error


def test_known_files_are_not_extracted_again_and_others_need_replace(
    spark, archive, catalogue, tmp_path, monkeypatch
):
    before, changed = version(catalogue), filmed(tmp_path / "show.mp4", (2, scene("hopper")))
    files = [archive / "in" / name for name in ("show.mp4", "blank.mkv")]
    with monkeypatch.context() as patch:
        patch.delattr(extraction, "_extract")
        assert facesig.ingest(spark, catalogue, files).unchanged == 2
        with pytest.raises(facesig.InputError, match=r"show\.mp4: .*'show'.*--replace"):
            facesig.ingest(spark, catalogue, changed)
    assert version(catalogue) == before

    known = persons_in(spark, catalogue, changed)
    assert facesig.ingest(spark, catalogue, changed, replace=True).replaced == 1
    # Nothing is left of the batch that brought this face.
    DeltaTable(catalogue / "videos").delete("video_id != 'show'")
    assert (
        persons_in(spark, catalogue, changed) == known == {*table(catalogue, "videos").persons[0]}
    )


def test_a_killed_ingest_keeps_its_finished_batches_and_no_other_looks(
    spark, tmp_path, monkeypatch, extracted
):
    catalogue, write = tmp_path / "new", tables.write
    checkpoints = []
    filmed(tmp_path / "in" / "a.mp4", (2, scene("collins")))
    second = filmed(tmp_path / "in" / "b.mp4", (2, scene("hopper")))

    def crash(rows, target, name):
        if name == "videos" and target.has("videos") and len(extracted) == 2:
            raise KeyboardInterrupt
        write(rows, target, name)

    def noted(rows, **options):
        checkpoints.append(rows := computed(rows, **options))
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(extraction, "computed", noted)
        patch.setattr(persons, "computed", noted)
        patch.setattr(batching, "MOST_PER_BATCH", 1)
        patch.setattr(tables, "write", crash)
        with pytest.raises(KeyboardInterrupt):
            facesig.ingest(spark, catalogue, tmp_path / "in")
        assert table(catalogue, "looks").person.nunique() == 2
        # Spark may keep any of these on disk, where `forget` can't look.
        cells = [cell for frame in checkpoints for row in frame.collect() for cell in row]
        held = b"".join(cell for cell in cells if isinstance(cell, bytes | bytearray))
        assert len(checkpoints) == 6
        assert not any(look in held for look in table(catalogue, "looks").embedding)
        # To a query, that face is still a stranger.
        assert not persons_in(spark, catalogue, second) & {*table(catalogue, "persons").person}
        extracted.clear()
        done = facesig.ingest(spark, catalogue, tmp_path / "in")
    assert (done.added, done.unchanged, extracted) == (1, 1, ["b"])
    looks = table(catalogue, "looks")
    assert {*looks.dropna().batch} == {*table(catalogue, "videos").batch}
    assert looks.number.is_unique and looks.embedding.isna().any()


def test_enrolled_names_show_in_an_export_that_reads_back_unchanged(spark, catalogue, tmp_path):
    folder = tmp_path / "portraits" / "Grace Hopper"
    folder.mkdir(parents=True)
    for who in ("collins", "hopper"):  # the first is a mistake, and is put right
        portrait(who).save(folder / "1.png")
        scene().save(folder / "wall.png")
        assert run("enroll", catalogue, folder.parent) == 3
    assert run("export", catalogue, "--out", tmp_path / "out.csv") == 0
    shown = pd.read_csv(tmp_path / "out.csv").query("video_id == 'show'")
    named = shown[shown.person == "Grace Hopper"]
    on_screen = sum(
        seconds
        for seconds, image in programme(1)
        if image.getpixel((80, 90)) == scene("hopper").getpixel((80, 90))
    )
    assert (named.end - named.start).sum() == pytest.approx(on_screen, abs=0.5)
    assert shown.person.nunique() == 2
    assert facesig.ingest(spark, catalogue, tmp_path / "out.csv").unchanged == 3

    logs = "".join(file.read_text() for file in version(catalogue))
    assert "Hopper" not in logs and 'embedding\\":' not in logs
    assert not any(str(key) in logs for key in table(catalogue, "persons").person)


def test_a_stranger_who_shares_a_person_takes_no_name(spark, catalogue, tmp_path):
    """As happens among many looks: one video's look is given the person of another's."""
    for who in ("hopper", "collins"):
        filmed(tmp_path / "alone" / f"{who}.mp4", (3, scene(who)))
    facesig.ingest(spark, catalogue, tmp_path / "alone")
    (tmp_path / "portraits" / "Grace Hopper").mkdir(parents=True)
    portrait("hopper").save(tmp_path / "portraits" / "Grace Hopper" / "1.png")
    facesig.enroll(spark, catalogue, tmp_path / "portraits")
    hers = table(catalogue, "videos").set_index("video_id").persons["hopper"][0]
    with (held := Catalogue(catalogue)).writing():
        his = tables.located(spark, held, "quartets").where("video_id = 'collins'")
        merged = his.withColumn("person", F.lit(hers))
        tables.apply(held, tables.Edit("quartets", dropped=his, added=merged))

    shown = facesig.export(spark, catalogue).toPandas().groupby("video_id").first()
    assert shown.person["hopper"] == "Grace Hopper"
    assert shown.person["collins"] == shown.face_label["hopper"]


def test_forget_spares_another_enrolled_human_who_shares_the_person(spark, tmp_path):
    catalogue = tmp_path / "catalogue"
    for who in ("hopper", "collins"):
        filmed(tmp_path / "alone" / f"{who}.mp4", (3, scene(who)))
        (tmp_path / "portraits" / who).mkdir(parents=True)
        portrait(who).save(tmp_path / "portraits" / who / "1.png")
    facesig.ingest(spark, catalogue, tmp_path / "alone")
    facesig.enroll(spark, catalogue, tmp_path / "portraits")
    take_all_faces_for_one_person(spark, Catalogue(catalogue))
    before = facesig.export(spark, catalogue).toPandas().set_index("video_id")
    assert before.face_label.nunique() == 1 and list(before.person) == list(before.index)

    assert facesig.forget(spark, catalogue, "hopper").videos == 1
    after = facesig.export(spark, catalogue).toPandas().set_index("video_id")
    assert after.loc["collins"].equals(before.loc["collins"])
    assert after.person.dropna().tolist() == ["collins"]
    assert table(catalogue, "videos").set_index("video_id").quartets["hopper"] == 0
    assert table(catalogue, "looks").embedding.count() == 2  # his look, and his portrait


def take_all_faces_for_one_person(spark, catalogue):
    """As happens among many looks."""
    looks = tables.located(spark, catalogue, "looks").where("number IS NOT NULL")
    tag, person = looks.select("tag", "person").first()
    videos, quartets = (tables.located(spark, catalogue, name) for name in ("videos", "quartets"))
    changes = {
        "looks": (looks, {"tag": F.lit(tag), "person": F.lit(person)}),
        "videos": (videos, {"persons": F.array(F.lit(person))}),
        "quartets": (quartets, {"person": F.lit(person)}),
    }
    with catalogue.writing():
        for name, (rows, new) in changes.items():
            tables.apply(catalogue, tables.Edit(name, dropped=rows, added=rows.withColumns(new)))


def test_forget_erases_an_enrolled_persons_name_and_embeddings(spark, catalogue, tmp_path):
    folder = tmp_path / "portraits" / "Grace Hopper"
    folder.mkdir(parents=True)
    portrait("hopper").save(folder / "1.png")
    facesig.enroll(spark, catalogue, folder.parent)
    label = facesig.export(spark, catalogue).where("person = 'Grace Hopper'").first().face_label
    looks = table(catalogue, "looks")
    is_hers = looks.person.isin([person_key(label), person_key("Grace Hopper")])
    secrets = ["Grace Hopper", *(str(embedding)[2:-1] for embedding in looks.embedding[is_hers])]
    assert len(secrets) > 2 and all(list(traces(catalogue, secret)) for secret in secrets)

    assert facesig.forget(spark, catalogue, "grace hopper").videos > 0
    assert list(traces(catalogue, *secrets)) == []
    assert table(catalogue, "looks").embedding.count() == (~is_hers).sum()
    with pytest.raises(facesig.InputError, match="forgotten"):
        facesig.enroll(spark, catalogue, folder.parent)


@pytest.mark.slow
def test_a_night_of_video_files_reads_each_once(spark, catalogue, tmp_path, extracted):
    inbox, new = tmp_path / "inbox", programme(77, 24)
    filmed(inbox / "copy.mp4", *programme(1)[5:25])
    filmed(inbox / "new.mp4", *new)
    filmed(inbox / "new-clip.mp4", *new[3:21])
    (inbox / "empty.mp4").touch()
    night = facesig.nightly(spark, catalogue, inbox, ingest_new=True, settings=AT_ONCE)
    assert (list(night.set_aside), night.ingested) == ([str(inbox / "empty.mp4")], 1)
    assert len(extracted) == 3
    copies = table(catalogue, "results").query("accepted")
    assert {("copy", "show"), ("new-clip", "new")} <= set(
        zip(copies.query_id, copies.video_id, strict=True)
    )
    assert "new" not in set(copies.query_id)


def test_a_second_model_is_refused(archive, catalogue, models, tmp_path, capsys):
    other = shutil.copytree(models.embedder.parent, tmp_path / "models")
    embedder = onnx.load(models.embedder)
    embedder.doc_string = "retrained"
    onnx.save(embedder, other / models.embedder.name)
    for verb in (["ingest"], ["match", "--out", tmp_path / "m.csv"]):
        assert run(*verb, catalogue, archive / "in" / "show.mp4", "--models", other) == 2
        assert models.identifier in capsys.readouterr().err


def test_without_the_extra_only_video_is_refused(archive, tmp_path):
    code = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["av", "onnxruntime", "huggingface_hub"]))
        from facesig_spark import cli, export, ingest, match
        cli.main(sys.argv[1:])
    """
    command = [sys.executable, "-c", code, "ingest", tmp_path / "new", archive / "in"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and 'pip install ".[video]"' in done.stderr
