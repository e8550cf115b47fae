"""The bump search as an analysis: its inputs, and its parts."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator

from engine.core.analysis import Analysis, Pace, Part, Results, Slot
from engine.core.check import Check, is_trusted
from engine.core.errors import InputError
from engine.core.monte_carlo import Goal, Run
from engine.core.probability import Probability
from engine.core.quantities import Amount, Grid, Span
from engine.core.spec import AsText, Input, Number, Seed, WholeNumber
from engine.core.tail_tally import TailTally
from engine.data.histogram import Histogram
from engine.data.spectra import parse_histogram, read_histogram
from engine.spectrum.checks import FIVE_SIGMA, check_search
from engine.spectrum.families import Shape
from engine.spectrum.global_p import METHOD_TITLES, GlobalP, Method, sample, seconds_per_toy
from engine.spectrum.search import Search, search

SEARCH: Slot[Search] = Slot("search")
RUNS: dict[Method, Slot[Run[TailTally]]] = {
    method: Slot(method.value) for method in Method if method is not Method.BOUND
}

DEFAULT_PRECISION = 0.03
MOST_TOYS = 10**10

_AUTO = BeforeValidator(
    lambda value: None if str(value).strip().lower() in ("auto", "automatic") else value
)
_BACKGROUNDS = {"auto": "automatic"} | {
    text: Shape.parse(text).title
    for text in (
        *(f"poly:{degree}" for degree in (1, 2, 3, 4)),
        *(f"exppoly:{degree}" for degree in (1, 2, 3, 4)),
        *(f"dijet:{size}" for size in (3, 4, 5)),
    )
}


class BumpSearch(Analysis):
    """Search a spectrum for one peak, and count the look-elsewhere effect."""

    kind: Literal["scan"] = "scan"
    data: Annotated[
        Histogram,
        Input(
            "Spectrum",
            "A table of event counts, by bin edges or bin centres.",
            read=read_histogram,
            paste=parse_histogram,
        ),
    ]
    range: Annotated[
        Annotated[Span, AsText()] | None,
        Input("Range", "low:high. The bins wholly inside it are fitted.", blank="all"),
    ] = None
    background: Annotated[
        Annotated[Shape, AsText()] | None,
        _AUTO,
        Input(
            "Background",
            "auto; poly:k, exppoly:k, explog:k or expsqrt:k of degree k; or dijet:k with k "
            "parameters.",
            blank="automatic",
            suggestions=_BACKGROUNDS,
        ),
    ] = None
    sqrt_s: Annotated[
        Annotated[Number, Field(gt=0)] | None,
        Input("√s", "The collision energy for the dijet function, in the spectrum's unit."),
    ] = None
    width: Annotated[
        Annotated[Amount, AsText()] | None,
        _AUTO,
        Input(
            "Signal width",
            "The Gaussian's σ: a number, or a percentage of the position. If it is not given, "
            "several are tried, and the global p-value pays for that.",
            blank="try several",
        ),
    ] = None
    positions: Annotated[
        Annotated[Grid, AsText()] | None,
        Input(
            "Positions",
            "first:last:count, evenly spaced. By default, the range less 2σ at each end, in "
            "steps of σ/4.",
            blank="every σ/4",
        ),
    ] = None
    method: Annotated[
        Method,
        Input(
            "Global p from",
            "The method that gives the answer. The others are shown beside it.",
            option="global",
            choices={method.value: title for method, title in METHOD_TITLES.items()},
        ),
    ] = Method.IMPORTANCE
    precision: Annotated[
        Annotated[Amount, AsText()] | None,
        Input(
            "Precision",
            "Stop the toys at this relative error on p, as 0.05 or 5%.",
            blank=f"{DEFAULT_PRECISION:.0%}",
        ),
    ] = None
    toys: Annotated[
        Annotated[WholeNumber, Field(ge=1, le=MOST_TOYS)] | None,
        Input(
            "Toys",
            "Run this many toys, or fewer if a precision is given and met.",
            blank="as needed",
        ),
    ] = None
    seed: Seed = 1

    @field_validator("width")
    @classmethod
    def _check_width(cls, width: Amount | None) -> Amount | None:
        if width and width.value <= 0:
            raise InputError(f"must be above 0, not {width}")
        return width

    @field_validator("precision")
    @classmethod
    def _check_precision(cls, precision: Amount | None) -> Amount | None:
        if precision and not 1e-4 <= precision.of(1) < 1:
            raise InputError(f"must be from 0.0001 (0.01%) to below 1 (100%), not {precision}")
        return precision

    def with_data(self, name: str, data: object) -> Self:
        """A new spectrum starts with no settings: those of the last one would mislead."""
        stale = ("range", "background", "sqrt_s", "width", "positions")
        return self.edited({name: data} | dict.fromkeys(stale))

    @property
    def needs_sqrt_s(self) -> bool:
        return self.background is not None and self.background.family == "dijet"

    def parts(self, results: Results) -> Iterator[Part]:
        sqrt_s = self.sqrt_s if self.needs_sqrt_s else None
        model = (self.background, sqrt_s, self.width, self.positions)
        yield Part(SEARCH, search, (self.data, self.range, *model))
        if found := results.final(SEARCH):
            for method in sorted(RUNS, key=lambda method: method is not self.method):
                goal, seconds = self._goal(found, method)
                pace = Pace.ON_REQUEST if seconds > 10 else Pace.WHEN_QUIET
                inputs = (found, method, self.seed)
                yield Part(RUNS[method], sample, inputs, pace, goal, method is self.method)

    def _goal(self, found: Search, method: Method) -> tuple[Goal, float]:
        """When to stop, and roughly how many seconds an explicit request would take."""
        each, bound = seconds_per_toy(found, method), GlobalP.bound(found)
        if method is not self.method or not (self.toys or self.precision):
            matters = method is self.method and is_trusted(check_search(found, bound, {}))
            most = int(min(max((4 if matters else 1) / each, 200), 1e6 if matters else 1e5))
            # Far out, p needs more toys for each percent, and its σ fewer.
            precision = DEFAULT_PRECISION * min(max(found.largest_q / 100, 1), 5)
            return Goal(most, precision, min(most, 2000)), 0
        if self.precision is None:
            return Goal(self.toys or 1), (self.toys or 1) * each
        precision = self.precision.of(1)
        if method is Method.IMPORTANCE:
            most, variance = MOST_TOYS, 2 * math.sqrt(found.largest_q)
        else:  # in the far tail these never reach it
            most, variance = 10**7, 1 / max(bound.p.p, 1e-30)
        most = self.toys or most
        return Goal(most, precision, min(most, 1000)), min(variance / precision**2, most) * each

    def estimates(self, results: Results) -> dict[Method, GlobalP]:
        """The global p-value by each method that has one so far."""
        found = results[SEARCH]
        runs = {method: results.get(slot) for method, slot in RUNS.items()}
        sampled = {method: GlobalP.of(method, found, run) for method, run in runs.items() if run}
        return sampled | {Method.BOUND: GlobalP.bound(found)}

    def answer(self, results: Results) -> GlobalP:
        """By the chosen method, or by the bound until its first toys are in."""
        estimates = self.estimates(results)
        return estimates.get(self.method, estimates[Method.BOUND])

    def checks(self, results: Results, discovery: Probability = FIVE_SIGMA) -> tuple[Check, ...]:
        """If one of them is a VOID, the answer does not hold."""
        estimates = self.estimates(results)
        return check_search(results[SEARCH], self.answer(results), estimates, discovery)
