"""A document's figures as pictures."""

from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from binaural_asr.report.document import Curve, Figure

MARKERS = "os^vDP<>Xhp"  # one more than there are colours, so that the pairs do not repeat
STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}

# Inches. Fixed margins take half the time of a layout engine.
PANEL_WIDTH, PANEL_HEIGHT = 3.8, 3.0
LEFT, BOTTOM, TOP, GAP = 0.7, 0.55, 0.6, 0.4
LEGEND_CHARACTER, LEGEND_LINE = 0.075, 0.2


def save_figure(figure: Figure, path: Path) -> None:
    columns = min(len(figure.panels), 2)
    rows = -(-len(figure.panels) // columns)
    labels = {curve.label for panel in figure.panels for curve in panel.curves}
    right = 0.8 + LEGEND_CHARACTER * max(len(line) for label in labels for line in label.split("\n"))
    width = LEFT + columns * (PANEL_WIDTH + GAP) - GAP + right
    height = BOTTOM + max(rows * (PANEL_HEIGHT + GAP) - GAP, LEGEND_LINE * len(labels)) + TOP
    with matplotlib.rc_context(STYLE):
        picture = matplotlib.figure.Figure((width, height))
        picture.subplots_adjust(
            LEFT / width, BOTTOM / height, 1 - right / width, 1 - TOP / height, GAP / PANEL_WIDTH, GAP / PANEL_HEIGHT
        )
        grid = picture.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flatten()
        legend: dict[str, Artist] = {}
        for axes, panel in zip(grid, figure.panels, strict=False):
            for curve in panel.curves:
                _draw(axes, curve)
            legend |= {label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
            _frame(axes, figure, panel.title)
        for axes in grid[len(figure.panels) :]:
            axes.set_visible(False)
        corner = (1 - (right - 0.05) / width, 1 - TOP / height)
        picture.legend(legend.values(), list(legend), loc="upper left", bbox_to_anchor=corner, frameon=False)
        picture.text(LEFT / width, 1 - 0.1 / height, figure.stamp, va="top", color="0.35")
        picture.savefig(path, dpi=120, pil_kwargs={"compress_level": 3})


def _draw(axes: Axes, curve: Curve) -> None:
    colour = "black" if curve.colour is None else f"C{curve.colour % 10}"
    marker = "*" if curve.colour is None else MARKERS[curve.colour % len(MARKERS)]
    axes.plot(
        curve.x,
        curve.y,
        label=curve.label,
        color=colour,
        linestyle=curve.line,
        linewidth=1.3,
        marker=marker if curve.markers else "",
        markersize=10 if curve.colour is None else 4.5,
        markerfacecolor="white" if curve.line == "dashed" else colour,
    )
    if curve.band is not None:
        axes.fill_between(curve.x, curve.band[0], curve.band[1], color=colour, alpha=0.1, linewidth=0)


def _frame(axes: Axes, figure: Figure, title: str) -> None:
    axes.set_title(title, y=1, fontsize=10)
    axes.set(xlabel=figure.x_label, ylabel=figure.y_label)
    axes.grid(color="0.92")
    axes.label_outer()
    if figure.x_ticks:
        axes.set_xticks(figure.x_ticks)
    if figure.y_limits:
        axes.set_ylim(figure.y_limits)
    if figure.y_rule is not None:
        axes.axhline(figure.y_rule, color="0.5", linewidth=0.8, zorder=1.8)
