"""The manual's commands run, and print what it says they print."""

import fnmatch
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from faces.filming import film, frames, portrait, programme

from facesig_spark import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SLOW_PAGES = ("report.md", "evaluation.md", "dedup.md")  # their verbs have tests of their own
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```|^    (facesig [^\n]*)", re.MULTILINE | re.DOTALL)
# These need a cluster, or minutes. Their options are checked here, and other tests run the like.
ONLY_PARSED = re.compile(r"s3://|facesig evaluate --out|Study\(")


def run(line):
    """In this process, whose Spark is warm."""
    if not line.startswith("facesig "):
        subprocess.run(line, shell=True, check=True)
        return
    verb, *arguments = shlex.split(line, comments=True)[1:]
    if ONLY_PARSED.search(line):
        cli.facesig.commands[verb].make_context(verb, arguments)
        return
    with pytest.raises(SystemExit, match=r"^0$"):
        cli.main([verb, *arguments])


def run_sql(spark, script):
    """The last statement's rows. Paths stay relative, to the folder in which Java began."""
    java_folder = spark.sparkContext._jvm.java.lang.System.getProperty("user.dir")
    script = script.replace("'archive/", f"'{os.path.relpath('archive', java_folder)}/")
    return [spark.sql(statement) for statement in script.split(";") if statement.strip()][-1].head(
        1
    )


@pytest.fixture(scope="module")
def workplace(spark, models, tmp_path_factory):
    """What the pages take a reader to have."""
    folder, shots = tmp_path_factory.mktemp("manual"), programme(1, 18)
    files = {
        "videos/season1/episode4": shots,
        "videos/season1/episode5": programme(2, 4),
        "videos/proxies/episode4": [
            (seconds, image.resize((256, 144))) for seconds, image in shots
        ],
        "uploads/clip7": shots[3:],
    }
    for name, own in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        film(folder / f"{name}.mp4", frames(*own, fps=5))
    for sidecar in ("episode4.srt", "episode4.nfo"):
        (folder / "videos/season1" / sidecar).touch()
    shutil.copytree(folder / "videos", folder / "references")
    (folder / "portraits" / "Ann Lee").mkdir(parents=True)
    portrait("collins").save(folder / "portraits" / "Ann Lee" / "1.jpg")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACESIG_MODELS", str(models.embedder.parent))
        patch.chdir(folder)
        run("facesig ingest archive videos/")
        run("facesig match archive uploads/ --out matches.csv")
        run("facesig dedup archive --out duplicates/")
        shutil.copytree("uploads", "inbox")
        yield folder


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES)) for page in PAGES],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_pages_commands_run(page, spark, workplace, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(workplace, tmp_path / "own"))
    if page.name in ("archive.md", "dedup.md"):  # they start from the files
        shutil.rmtree("archive")
    for language, text, command in BLOCK.findall(page.read_text()):
        if language == "text":
            printed = capsys.readouterr().out.splitlines()
            for line in text.splitlines():
                assert fnmatch.filter(printed, line.replace("...", "*")), (line, printed)
        elif language == "python" and not ONLY_PARSED.search(text):
            exec(text, {})
        elif language == "sql":
            assert run_sql(spark, text)
        elif language == "sh" or command:
            capsys.readouterr()
            for line in (text or command).splitlines():
                run(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
