"""One HTML file that holds its data, its style and its code."""

import gzip
import json
import shlex
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from facesig_spark.catalogue.location import Location
from facesig_spark.reporting.content import Pair, Summary
from facesig_spark.reporting.destination import destination
from facesig_spark.reporting.playback import VideoFiles
from facesig_spark.sources.cells.spreadsheet_text import protect

SCRIPTS = ("words", "alignment", "lanes", "overview", "players", "marks", "list", "detail", "main")
_TEMPLATES = Environment(
    loader=PackageLoader("facesig_spark.reporting", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["shell_word"] = shlex.quote


@dataclass(frozen=True, repr=False)
class Report:
    """A notebook shows it, and `write` saves it."""

    catalogue: str
    summary: Summary
    pairs: Sequence[Pair]
    left_out: Sequence[str] = ()
    video_files: VideoFiles = field(default_factory=VideoFiles)
    is_picture: bool = False  # the pairs alone, without summary or marks

    def html(self, folder: Path | None = None) -> str:
        """Video files are linked from `folder`, where the page will lie."""
        style = _text("assets/style.css")
        own = "\n".join(_text(f"assets/{name}.js") for name in SCRIPTS)
        licence = f"/*\n{_text('vendor/d3.LICENSE')}*/\n"
        scripts = [licence + _text("vendor/d3.min.js"), f'"use strict";\n{own}']
        data = {
            "pairs": self.pairs,
            "links": self.video_files.links(folder),
            "protected_ids": _protected_ids(self.pairs),
        }
        # As base64, no name can end its element, whatever it holds.
        packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)
        return _TEMPLATES.get_template("page.html").render(
            report=self,
            summary=self.summary,
            style=Markup(style),
            scripts=map(Markup, scripts),
            style_hash=_hash(style),
            script_hashes=map(_hash, scripts),
            data=b64encode(packed).decode(),
            identity=_identity(self.catalogue, self.pairs),
        )

    def write(self, out: str | Path | Location) -> None:
        target = out if isinstance(out, Location) else destination(out)
        folder = Path(target.path).parent
        page = self.html(None if target.scheme else folder).encode(errors="replace")
        target.filesystem.create_dir(str(folder))
        with target.filesystem.open_output_stream(target.path) as stream:
            stream.write(page)

    def _repr_html_(self) -> str:
        """In a frame, so that neither the notebook nor the page can restyle or read the other."""
        frame = Markup(
            '<iframe title="facesig report" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: {}px; border: 0" srcdoc="{}"></iframe>'
        )
        return str(frame.format(860 if self.is_picture else 960, self.html()))

    def __repr__(self) -> str:
        return f"<Report: {self.summary.headline}>"


def _text(name: str) -> str:
    return (files("facesig_spark.reporting") / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _identity(catalogue: str, pairs: Sequence[Pair]) -> str:
    """The browser keeps a reader's marks under this, so they outlive a remake of the page."""
    ids = [(pair["query_key"], pair.get("video_id")) for pair in pairs]
    return sha256(json.dumps([catalogue, ids]).encode()).hexdigest()[:16]


def _protected_ids(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    """Those that a spreadsheet would run, each with the form that the file of verdicts takes."""
    ids = sorted({pair["query_id"] for pair in pairs} | {p.get("video_id", "") for p in pairs})
    cells = protect(pa.array(ids, pa.string())).to_pylist()
    return [(own, cell) for own, cell in zip(ids, cells, strict=True) if own != cell]
