"""Each function draws one table. Markers repeat what colours say, for colour-blind readers."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facesig_spark.evaluation.metrics import LEVELS

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")  # Okabe and Ito's
MARKERS = "os^DvPX"
PERCENT = (-3, 103)


def retrieval(table: pd.DataFrame) -> Figure:
    decisions, lengths = (table.columns.unique(level) for level in (0, 1))
    figure, panels = _panels(len(decisions), len(lengths), "detector noise (s)", "retrieved (%)")
    for axes, (decision, length) in zip(panels, table.columns, strict=True):
        _lines(axes, table[decision, length].unstack().rename(columns="{:.1%}".format))
        axes.set(title=f"{decision}, {length} quartets", ylim=PERCENT)
    return _with_legend(figure, "recogniser\nnoise")


def offsets_by_noise(table: pd.DataFrame) -> Figure:
    decisions = table.columns.unique(0)
    figure, panels = _panels(1, len(decisions), "detector noise (s)", "mean offset error (s)")
    for axes, decision in zip(panels, decisions, strict=True):
        _lines(axes, table[decision])
        axes.set_title(decision)
    panels[0].set_ylim(bottom=0)
    return _with_legend(figure, "quartets")


def offsets_by_decision(table: pd.DataFrame) -> Figure:
    figure, (axes,) = _panels(1, 1, "query length (quartets)", "mean offset error (s)")
    _lines(axes, table)
    axes.set_ylim(bottom=0)
    return _with_legend(figure, "decision")


def trade_offs(table: pd.DataFrame) -> Figure:
    shapes = table.index.unique("shape")
    figure, panels = _panels(len(shapes), 2, "false acceptance (%)", "missed (%)")
    for axes, (key, rows) in zip(panels, table.groupby(level=[0, 1], sort=False), strict=True):
        for style, (length, curve) in enumerate(rows.groupby("length")):
            axes.plot(*curve.T.to_numpy(), drawstyle="steps-pre", markevery=0.2, **_style(style))
            axes.lines[-1].set_label(str(length))
        axes.set_xscale("symlog", linthresh=1)
        axes.set(title=f"{key[0]}, {key[1].split()[0]}", ylim=PERCENT, xlim=(-0.1, 100))
        axes.set_xticks([0, 1, 10, 100], ["0", "1", "10", "100"])
    return _with_legend(figure, "quartets")


def calibration(table: pd.DataFrame) -> Figure:
    is_simulated = "shape" in table.index.names
    parts = {key: table.loc[key] for key in table.index.unique(0)} if is_simulated else {"": table}
    figure, panels = _panels(1, len(parts), "e-value", "share of non-copies at or below")
    for axes, (shape, rows) in zip(panels, parts.items(), strict=True):
        _lines(axes, rows.drop(columns="non-copies").T.set_axis(LEVELS) / 100)
        axes.plot(LEVELS, LEVELS, color="grey", linestyle="--", label="as promised")
        axes.set_yscale("symlog", linthresh=min(LEVELS))  # logarithmic, but with a zero
        axes.set(title=shape, xscale="log", ylim=(-min(LEVELS) / 5, 1.3))
    return _with_legend(figure, "quartets" if is_simulated else "seconds")


def error_types(table: pd.DataFrame) -> Figure:
    shapes, measures = table.index.unique(0), table.columns.unique(0)
    figure, panels = _panels(len(shapes), len(measures), "% of queries", "")
    cases = [(shape, measure) for shape in shapes for measure in measures]
    for axes, (shape, measure) in zip(panels, cases, strict=True):
        rows = table.loc[shape, measure]
        for style, decision in enumerate(rows):
            places = np.arange(len(rows)) + 0.4 * style - 0.2
            bars = axes.barh(places, rows[decision], 0.4, color=COLOURS[style], label=decision)
            axes.bar_label(bars, fmt="%.3g", fontsize=7, padding=2)
        axes.set_yticks(range(len(rows)), rows.index)
        axes.set(title=f"{shape}, {measure}", xlim=(0, 112), ylim=(len(rows) - 0.5, -0.5))
    return _with_legend(figure, "decision")


def lengths(table: pd.DataFrame) -> Figure:
    figure, (axes,) = _panels(1, 1, "query length (s)", "% of excerpts")
    axes.set(xscale="log", ylim=PERCENT)
    axes.minorticks_off()
    _lines(axes, table[["missed", "as too plain", "false acceptance", "accepted elsewhere"]])
    return _with_legend(figure, "")


def _panels(rows: int, columns: int, across: str, up: str) -> tuple[Figure, list[Axes]]:
    figure = Figure((3 + 2.8 * columns, 1 + 2.6 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for axes in panels:
        axes.set(xlabel=across, ylabel=up, axisbelow=True)
        axes.label_outer()
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _style(number: int) -> dict:
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 5, "fillstyle": "none"}


def _lines(axes: Axes, table: pd.DataFrame) -> None:
    for style, name in enumerate(table):
        axes.plot(table.index, table[name], label=str(name), **_style(style))
    axes.set_xticks(table.index, [f"{value:g}" for value in table.index])


def _with_legend(figure: Figure, title: str) -> Figure:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, title=title, loc="outside right center", frameon=False)
    return figure
