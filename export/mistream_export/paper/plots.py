"""Draws Figures 2 and 3 of Ramakrishna et al. (2018), with 95% intervals."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from numpy.typing import NDArray

from mistream_export.evaluation.scorecard import Figure

Row = dict[str, Figure | None]  # by measure
_COLORS = {"SVM": "#999999", "HGlove": "#E69F00", "HEnd2End": "#0072B2"}


def _panels(row: Row) -> tuple[Canvas, dict[str, Axes]]:
    canvas = Canvas(figsize=(12, 2.9), layout="constrained")
    panels = dict(zip(row, canvas.subplots(1, len(row)), strict=True))
    for measure, panel in panels.items():
        panel.set_title(measure)
        panel.spines[["top", "right"]].set_visible(False)
    return canvas, panels


def _points(rows: Sequence[Row], measure: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The values, and how far their intervals reach down and up."""
    found = (row[measure] for row in rows)
    values, *ends = np.array([(one.value, one.low, one.high) if one else (np.nan,) * 3 for one in found]).T
    return values, np.abs(ends - values)


def systems(rows: Mapping[str, Row], majority: float, path: Path) -> None:
    canvas, panels = _panels(next(iter(rows.values())))
    for measure, panel in panels.items():
        values, errors = _points(list(rows.values()), measure)
        panel.bar(list(rows), values, yerr=errors, color=[_COLORS[name] for name in rows])
        panel.tick_params("x", labelsize="small")
    panels["Accuracy"].axhline(majority, color="black", linestyle="--")
    panels["Average precision"].axhline(1 - majority, color="black", linestyle="--")
    canvas.supxlabel("Dashed: the majority class's accuracy, and chance", size="medium")
    canvas.savefig(path)


def lengths(sweep: Mapping[str, Sequence[Row]], path: Path) -> None:
    canvas, panels = _panels(next(iter(sweep.values()))[0])
    for measure, panel in panels.items():
        for number, (name, rows) in enumerate(sweep.items()):
            places = np.arange(1, len(rows) + 1)
            panel.errorbar(
                places + 0.1 * number - 0.05,
                *_points(rows, measure),
                color=_COLORS[name],
                marker="os"[number],
                label=name,
            )
            panel.set_xticks(places)
        panel.set_ylim(0, 1.1 * panel.get_ylim()[1])
    panels["Accuracy"].legend(frameon=False)
    canvas.supxlabel("Sequence length, in utterances", size="medium")
    canvas.savefig(path)
