"""A document's figures as pictures."""

import io
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from binaural_asr.arrays import RATE
from binaural_asr.report.document import Curve, Figure, Image, Strip

MARKERS = "os^vDP<>Xhp"  # one more than there are colours, so that the pairs do not repeat
STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}

# Inches. Fixed margins take half the time of a layout engine.
PANEL_WIDTH, PANEL_HEIGHT = 3.8, 3.0
LEFT, BOTTOM, TOP, GAP = 0.7, 0.55, 0.6, 0.4
LEGEND_CHARACTER, LEGEND_LINE = 0.075, 0.2
STRIP_WIDTH, STRIP_HEIGHT, STRIP_GAP, STRIP_RIGHT = 6.6, 1.1, 0.3, 1.9


def figure_png(figure: Figure) -> bytes:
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
        return _encoded(picture, "png", compress_level=3)


def strip_jpeg(strip: Strip) -> bytes:
    """Spectrograms of noise take five times the space as PNG."""
    width = LEFT + STRIP_WIDTH + STRIP_RIGHT
    height = BOTTOM + len(strip.panels) * (STRIP_HEIGHT + STRIP_GAP) - STRIP_GAP + TOP
    with matplotlib.rc_context(STYLE):
        picture = matplotlib.figure.Figure((width, height))
        margins = LEFT / width, BOTTOM / height, 1 - STRIP_RIGHT / width, 1 - TOP / height
        picture.subplots_adjust(*margins, hspace=STRIP_GAP / STRIP_HEIGHT)
        column = picture.subplots(len(strip.panels), squeeze=False)[:, 0]
        for axes, panel in zip(column, strip.panels, strict=True):
            axes.set_title(panel.title, y=1, loc="left", fontsize=9, pad=4)
            if isinstance(panel, Image):
                _paint(axes, panel, strip.duration_s)
            else:
                for curve in panel.curves:
                    _draw(axes, curve)
                axes.set(ylabel="Degrees to the left", ylim=(-100, 100), yticks=(-90, 0, 90))
                axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
            axes.set_xlim(0, strip.duration_s)
        for axes in column[:-1]:
            axes.set_xticks([])
        column[-1].set_xlabel("Time, s")
        picture.text(LEFT / width, 1 - 0.1 / height, strip.stamp, va="top", color="0.35")
        return _encoded(picture, "jpeg", quality=85, subsampling=0)


def _encoded(picture: matplotlib.figure.Figure, file_format: str, **options: int) -> bytes:
    stream = io.BytesIO()
    picture.savefig(stream, format=file_format, dpi=120, pil_kwargs=options)
    return stream.getvalue()


def _paint(axes: Axes, image: Image, duration_s: float) -> None:
    top_khz = RATE / 2000
    extent = 0, duration_s, 0, top_khz
    axes.imshow(image.levels_db.T, "magma", vmin=-image.range_db, vmax=0, origin="lower", aspect="auto", extent=extent)
    axes.set(ylabel="kHz", yticks=(0, top_khz / 2, top_khz))
    axes.text(
        1.01, 0.5, f"bright: 0 dB\nblack: -{image.range_db:g} dB", transform=axes.transAxes, va="center", color="0.35"
    )


def _draw(axes: Axes, curve: Curve) -> None:
    colour = "black" if curve.colour is None else f"C{curve.colour % 10}"
    colour = "0.7" if curve.faint else colour
    is_lone_point = curve.line == "none"
    marker = "*" if is_lone_point else MARKERS[(curve.colour or 0) % len(MARKERS)]
    axes.plot(
        curve.x,
        curve.y,
        label=curve.label,
        color=colour,
        linestyle=curve.line,
        linewidth=1.3,
        marker=marker if curve.markers else "",
        markersize=10 if is_lone_point else 4.5,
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
        axes.axhline(figure.y_rule, color="0.5", linewidth=0.8, linestyle="dotted", zorder=1.8)
