"""A report as plain data. No string here is markup: each renderer escapes all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from binaural_asr.arrays import Real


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


@dataclass(frozen=True, eq=False)
class Curve:
    label: str  # empty keeps it out of the legend
    x: Real
    y: Real
    colour: int | None = None  # curves with one number look alike; None is black
    line: Literal["solid", "dashed", "none"] = "solid"
    markers: bool = True
    band: Real | None = None  # (2, points): low and high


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


Block = str | Code | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    summary: Sequence[Block]
    sections: Sequence[Section]

    @property
    def figures(self) -> list[Figure]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]
