"""A report as plain data. No string here is markup: each renderer escapes all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from binaural_asr.arrays import Audio, Integers, Real


class Strong(str):
    """A paragraph or a cell that stands out."""


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)  # set flush left; the others hold numbers
    wraps: bool = False  # whether its text is long enough to break into lines


@dataclass(frozen=True, eq=False)
class Curve:
    label: str  # empty keeps it out of the legend
    x: Real
    y: Real
    colour: int | None = None  # curves with one number look alike; None is black
    line: Literal["solid", "dashed", "none"] = "solid"
    markers: bool = True
    band: Real | None = None  # (2, points): low and high
    faint: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    curves: Sequence[Curve]


@dataclass(frozen=True)
class Figure:
    """Panels, two abreast, that share their axes and one legend."""

    name: str  # of its file
    caption: str
    x_label: str
    y_label: str
    panels: Sequence[Panel]
    x_ticks: Sequence[float] = ()
    y_limits: tuple[float, float] | None = None
    y_rule: float | None = None
    stamp: str = ""  # drawn above the panels, so that it stays with a copied picture


@dataclass(frozen=True, eq=False)
class Image:
    """A time-frequency picture, up to half the sampling rate."""

    title: str
    levels_db: Real  # (frames, bins), at most 0
    range_db: float


@dataclass(frozen=True)
class Strip:
    """Images and panels of azimuths, one above the other on one time axis."""

    description: str
    duration_s: float
    panels: Sequence[Image | Panel]
    stamp: str


@dataclass(frozen=True, eq=False)
class Matrix:
    caption: str
    rows: Sequence[str]
    columns: Sequence[str]
    counts: Integers


@dataclass(frozen=True, eq=False)
class Player:
    label: str
    audio: Audio


@dataclass(frozen=True)
class Players:
    players: Sequence[Player]


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence[Block]
    is_open: bool


Block = str | Code | Table | Figure | Strip | Matrix | Players | Folded
"""The last four belong in sections that are `html_only`."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    html_only: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    summary: Sequence[Block]
    sections: Sequence[Section]

    @property
    def figures(self) -> list[Figure]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]
