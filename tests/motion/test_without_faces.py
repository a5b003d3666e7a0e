"""A catalogue that keeps no faces, and `evaluate` on its files."""

import pytest
from faces.filming import film, frames, portrait, scene
from motion.scenes import cut, saved, swarm

import facesig_spark as facesig


def test_it_holds_no_embedding_whatever_later_commands_say(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("FACESIG_MODELS", "/nowhere")
    catalogue = tmp_path / "catalogue"
    facesig.ingest(spark, catalogue, saved(tmp_path / "a.mp4", cut(swarm(1), 0, 20)), no_faces=True)
    for seconds in (5, 2):
        file = film(tmp_path / "b.mp4", frames((seconds, scene("hopper")), fps=5))
        facesig.ingest(spark, catalogue, file, replace=True)
    (tmp_path / "portraits" / "Ann").mkdir(parents=True)
    portrait("collins").save(tmp_path / "portraits" / "Ann" / "1.png")
    with pytest.raises(facesig.InputError, match="--no-faces"):
        facesig.enroll(spark, catalogue, tmp_path / "portraits")
    held = facesig.status(catalogue)
    assert (held.videos, held.quartets, held.keeps_faces) == (2, 0, False)
    assert held.hours * 3600 == pytest.approx(22, abs=0.5)
    assert not (catalogue / "looks").exists()

    plan = facesig.Sampling(clip_lengths=(10, 600), clips=8)
    tables = facesig.evaluate(spark, catalogue, plan=plan, scratch=tmp_path).tables
    (row,) = tables["clips"].rows.to_dict("records")
    assert row["clips"] == 8 and row["found"] >= 75 and row["accepted elsewhere"] == 0
    assert len(tables["edits"].rows) == 8 and not list(tmp_path.glob("clips-*"))
