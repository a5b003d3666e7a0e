"""An evaluation's tables, as text and as files."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from facesig_spark.errors import FacesigError, InputError
from facesig_spark.sources.own_outputs import EVALUATION_PAGE, EVALUATION_TITLE


@dataclass(frozen=True)
class Table:
    title: str
    rows: pd.DataFrame
    plot: str | None = None  # a function of `plots`
    is_printed: bool = True


@dataclass(frozen=True)
class Results:
    about: str
    tables: dict[str, Table]

    def __str__(self) -> str:
        printed = (table for table in self.tables.values() if table.is_printed)
        texts = (f"{table.title}\n{_as_text(table.rows).to_string()}" for table in printed)
        return "\n\n".join([self.about, *texts])

    def write(self, out: str | Path) -> None:
        """Each table as CSV, its plot as PNG, and both in one Markdown page."""
        folder = empty_folder(out)
        plots = import_module("facesig_spark.evaluation.plots")
        folder.mkdir(parents=True, exist_ok=True)
        page = [EVALUATION_TITLE, self.about]
        for name, table in self.tables.items():
            _flat(table.rows.round(4)).to_csv(folder / f"{name}.csv", index=False)
            page += [f"## {name.replace('-', ' ').capitalize()}", table.title]
            page.append(_markdown(table.rows) if table.is_printed else f"See `{name}.csv`.")
            if table.plot:
                getattr(plots, table.plot)(table.rows).savefig(folder / f"{name}.png", dpi=110)
                page.append(f"![{name}]({name}.png)")
        (folder / EVALUATION_PAGE).write_text("\n\n".join(page) + "\n", encoding="utf-8")


def empty_folder(out: str | Path) -> Path:
    """Checks all that `Results.write` needs, so that it can be asked before a long run."""
    from facesig_spark.pipelines.output import destination

    target = destination(out)
    folder = Path(target.path)
    if target.scheme or folder.is_file() or any(folder.glob("*")):
        raise InputError(f"--out {target.shown} must be a new or empty folder on a disk")
    if not find_spec("matplotlib"):
        raise FacesigError("The plots need matplotlib. In a clone, run: pip install '.[plots]'")
    return folder


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(object).map(
        lambda value: "-" if pd.isna(value) else f"{round(value, 2):,.10g}"
    )


def _flat(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.columns.nlevels > 1:
        rows = rows.set_axis([", ".join(map(str, names)) for names in rows.columns], axis=1)
    return rows.reset_index()


def _markdown(rows: pd.DataFrame) -> str:
    flat = _flat(_as_text(rows))
    rule = ["---"] * rows.index.nlevels + ["--:"] * len(rows.columns)
    lines = [flat.columns, rule, *flat.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
