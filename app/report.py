"""A report is plain data: the answer, its checks, figures and tables, in the order they are read.

The window and the terminal render the same report. All its text is plain Unicode, never markup.
"""

from dataclasses import dataclass
from enum import Enum, auto

from engine.core.analysis import Analysis
from engine.core.arrays import Floats
from engine.core.check import Check
from engine.core.probability import Probability, Sides


@dataclass(frozen=True)
class Convention:
    """How probabilities are quoted. It changes a report, never a result."""

    sides: Sides = Sides.ONE
    discovery_sigma: float = 5.0

    @property
    def discovery(self) -> Probability:
        return Probability.from_z(self.discovery_sigma, self.sides)


@dataclass(frozen=True)
class Answer:
    headline: str  # "7.7σ global"; if a check voids the answer, words and no σ
    beside: str = ""  # "p = 9.0 × 10⁻¹⁵ ± 3%"
    details: tuple[str, ...] = ()  # a line each; one of them names the σ convention


class Ink(Enum):
    """A layer's role in the palette. Each theme has its own colour for it."""

    DATA = auto()  # black on white
    BLUE = auto()
    ORANGE = auto()
    RED = auto()
    PURPLE = auto()
    GREY = auto()
    VIOLET = auto()


@dataclass(frozen=True)
class Axis:
    """On a `log` axis every coordinate is given as its log10, so that it can pass 1e-308.

    A coordinate of −inf is drawn at the axis's lower end in a bar or an error bar, and else not.
    """

    label: str
    log: bool = False
    limits: tuple[float, float] | None = None  # the view that Reset returns to; else fit the data
    categories: tuple[str, ...] = ()  # names for the coordinates 0, 1, 2, …


@dataclass(frozen=True, eq=False)
class Curve:
    id: str
    x: Floats
    y: Floats
    label: str = ""  # in the legend
    ink: Ink = Ink.BLUE
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    id: str
    x: Floats
    y: Floats
    label: str = ""
    ink: Ink = Ink.DATA
    y_bars: tuple[Floats, Floats] | None = None  # the lower and upper ends, not lengths
    x_bars: tuple[Floats, Floats] | None = None


@dataclass(frozen=True, eq=False)
class Bars:
    """A histogram. Its bars rise from 0, or from the lower end of a log axis."""

    id: str
    lows: Floats
    highs: Floats
    y: Floats
    label: str = ""
    ink: Ink = Ink.BLUE
    filled: bool = True  # else an outline, for overlaying several


@dataclass(frozen=True, eq=False)
class Band:
    id: str
    x: Floats
    lower: Floats
    upper: Floats
    label: str = ""
    ink: Ink = Ink.GREY


@dataclass(frozen=True)
class Rule:
    """A line across the plot, labelled at its end. It does not stretch the view."""

    id: str
    value: float
    label: str = ""
    vertical: bool = False
    ink: Ink = Ink.GREY


@dataclass(frozen=True)
class Note:
    id: str
    x: float
    y: float
    text: str
    ink: Ink = Ink.DATA


@dataclass(frozen=True)
class Handle:
    """One x, or the two ends of a `Span`, that can be dragged to edit the spec at `field`."""

    id: str
    field: str
    at: tuple[float] | tuple[float, float]
    label: str = ""


Layer = Curve | Points | Bars | Band | Rule | Note | Handle


@dataclass(frozen=True)
class Strip:
    """A low panel under a figure that shares its x axis, as for residuals."""

    y: Axis
    layers: tuple[Layer, ...]


@dataclass(frozen=True)
class Figure:
    """Figures and layers keep their ids from one report to the next, and are updated in place."""

    id: str
    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]  # drawn in this order
    strip: Strip | None = None
    wide: bool = False  # takes a row to itself; others stand two to a row


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    marked: bool = False  # the row that gives the answer
    folded: bool = False  # shown on request
    note: str = ""  # why a value is undefined or doubtful


@dataclass(frozen=True)
class Table:
    id: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    footnote: str = ""


@dataclass(frozen=True)
class FollowUp:
    label: str
    spec: Analysis


@dataclass(frozen=True)
class Report:
    answer: Answer
    checks: tuple[Check, ...] = ()
    figures: tuple[Figure, ...] = ()
    tables: tuple[Table, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()
