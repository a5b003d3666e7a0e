"""One HTML file that holds its data, its style and its code."""

import gzip
import json
import shlex
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from facesig_spark.catalogue.location import Location
from facesig_spark.reporting import preview_folder
from facesig_spark.reporting.content import Pair, Summary
from facesig_spark.reporting.destination import destination
from facesig_spark.reporting.playback import VideoFiles

SCRIPTS = (
    *("words", "alignment", "lanes", "overview", "sources", "player", "players", "frames", "group"),
    *("marks", "saving", "list", "detail", "keys", "main"),
)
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
    previews: Mapping[str, bytes] = field(default_factory=dict)  # by name
    without_duplicates: Sequence[str] = ()  # ids that dedup compared, and that have no row
    claim_columns: Sequence[str] = ()
    is_picture: bool = False  # the pairs alone, without summary or marks

    def html(self, page: Location | None = None) -> str:
        """Video files and previews are linked from where the `page` will lie."""
        folder = Path(page.path).parent if page and not page.scheme else None
        previews = page and quote(Path(preview_folder.folder_of(page).path).name)
        style = _text("assets/style.css")
        own = "\n".join(_text(f"assets/{name}.js") for name in SCRIPTS)
        licence = f"/*\n{_text('vendor/d3.LICENSE')}*/\n"
        scripts = [licence + _text("vendor/d3.min.js"), f'"use strict";\n{own}']
        data = {
            "pairs": self.pairs,
            "links": self.video_files.links(folder),
            "previews": f"./{previews}/" if previews and self.previews else None,
            "outcomes": list(self.summary.outcomes.items()),
            "claim_columns": self.claim_columns,
            "without_duplicates": self.without_duplicates,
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
        )

    def write(self, out: str | Path | Location) -> None:
        target = out if isinstance(out, Location) else destination(out)
        page, previews = self.html(target), preview_folder.folder_of(target)
        target.filesystem.create_dir(str(Path(target.path).parent))
        preview_folder.write(previews, self.previews)
        with target.filesystem.open_output_stream(target.path) as stream:
            stream.write(page.encode(errors="replace"))
        preview_folder.clear(previews, but=self.previews)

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
