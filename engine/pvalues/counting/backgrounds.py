"""The four ways to state a background."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, model_validator

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.poisson import ln_upper_tail
from engine.core.progress import Progress
from engine.core.quantities import Amount, Span
from engine.core.spec import AsText, Input, Number, Spec, WholeNumber
from engine.pvalues.counting.components import Term, ln_tail_of_sum
from engine.pvalues.counting.counts import LARGEST, SIX_SIGMA_BETA, Counts, size_fault
from engine.pvalues.counting.origins import Origin
from engine.pvalues.counting.priors import LogNormal, ln_average, ln_gamma_tail

MOST_COMPONENTS = 100
_ORIGINS = {
    "gaussian": "Gaussian measurement",
    "count": "Control count or simulated events",
    "factor": "Multiplicative factor",
}


def _of_usable_size(value: float) -> float:
    if fault := size_fault(value):
        raise InputError(fault)
    return value


def _not_negative(amount: Amount) -> Amount:
    if amount.value < 0:
        raise InputError(f"must be at least 0, not {amount}")
    _of_usable_size(amount.value)
    return amount


Size = Annotated[Number, AfterValidator(_of_usable_size)]
Uncertainty = Annotated[Amount, AsText(), AfterValidator(_not_negative)]
_EXACT = Amount(0)


@dataclass(frozen=True)
class Estimate:
    """A background as x ± s, which is what the methods take."""

    x: float
    s: float
    origins: tuple[Origin, ...]
    ratio: float | None = None  # τ, if x is a control count over τ

    def counts(self, n: Floats | float, beta: float = SIX_SIGMA_BETA) -> Counts:
        return Counts.of(n, self.x, self.s, self.ratio or np.nan, beta)


@dataclass(frozen=True)
class OwnMethod:
    """The method of a background that x ± s does not describe in full."""

    id: str
    title: str


class _Background(Spec):
    @property
    def estimate(self) -> Estimate:
        raise NotImplementedError

    @property
    def answered_by(self) -> Origin | OwnMethod:
        raise NotImplementedError

    def ln_own_tail(self, n: float) -> Generator[Progress, None, float]:
        """ln p by its own method."""
        raise NotImplementedError


class Measured(_Background):
    model_config = ConfigDict(title="Value ± uncertainty")
    kind: Literal["measured"] = "measured"
    value: Annotated[
        Size,
        Input("Expected count", "The background's expected count.", "events", option="background"),
    ]
    uncertainty: Annotated[
        Uncertainty,
        Input("Uncertainty", "One standard deviation, in events (2) or as a percentage (5%)."),
    ] = _EXACT
    origin: Annotated[
        Origin,
        Input(
            "Origin",
            "Where the uncertainty comes from. If unknown, the least significant reading is taken.",
            choices={"unknown": "Unknown", **_ORIGINS},
        ),
    ] = Origin.UNKNOWN

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if fault := size_fault(self.estimate.s):
            raise InputError(f"in events, it {fault}", "uncertainty")
        if self.value < 0 and self.estimate.s == 0:
            raise InputError("a background with no uncertainty cannot be negative", "value")
        return self

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.uncertainty.of(self.value), self.origin.in_play)

    @property
    def answered_by(self) -> Origin:
        return self.origin


class ControlCount(_Background):
    model_config = ConfigDict(title="Control count (on/off)")
    kind: Literal["control"] = "control"
    off: Annotated[
        WholeNumber,
        Field(ge=0, le=LARGEST),
        Input("Control count", "The count in the control (off) region.", "events"),
    ]
    ratio: Annotated[
        Number,
        Field(ge=1e-9, le=1e9),
        Input(
            "Ratio off/on",
            "τ: how many times more background the control region has. Li and Ma's α is 1/τ.",
        ),
    ]
    ratio_uncertainty: Annotated[
        Uncertainty,
        Input("Ratio's uncertainty", "One standard deviation of τ, absolute or a percentage."),
    ] = _EXACT

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if fault := size_fault(self.off / self.ratio):
            raise InputError(f"the background that it gives {fault}", "ratio")
        if self.ratio_uncertainty.of(self.ratio) > self.ratio:
            raise InputError("must not exceed the ratio itself", "ratio_uncertainty")
        return self

    @property
    def estimate(self) -> Estimate:
        """An empty control region is given the uncertainty of one event."""
        x = self.off / self.ratio
        systematic = self.off * self.ratio_uncertainty.of(self.ratio) / self.ratio
        s = math.sqrt(max(self.off, 1) + systematic**2) / self.ratio
        return Estimate(x, s, (Origin.COUNT,), None if systematic else self.ratio)

    @property
    def answered_by(self) -> Origin | OwnMethod:
        if self.ratio_uncertainty.value:
            return OwnMethod("conditioning_uncertain_ratio", "Z_Bi, averaged over the ratio")
        return Origin.COUNT

    def ln_own_tail(self, n: float) -> Generator[Progress, None, float]:
        """Z_Bi's p-value averaged over a log-normal τ of the given mean and standard deviation."""
        yield Progress("Ratio", 0)
        if n == 0:
            return 0.0
        shape, spread = self.off + 1.0, self.ratio_uncertainty.of(self.ratio)

        def ln_tail(ratio: Floats, _: object) -> Floats:
            counts, shapes = np.full(ratio.shape, float(n)), np.full(ratio.shape, shape)
            return ln_gamma_tail(counts, shapes, np.maximum(ratio, 1e-100))

        prior = LogNormal.matching(np.array([self.ratio]), np.array([spread**2]))
        edge = shape / n * np.exp(math.sqrt(1 / n + 1 / shape) * np.array([[-8, -3, 0, 3, 8]]))
        return float(ln_average(prior, ln_tail, edge)[0])


class Bounded(_Background):
    model_config = ConfigDict(title="Only a range")
    kind: Literal["range"] = "range"
    range: Annotated[
        Span,
        AsText(),
        Input("Range", "The least and the most that the background can be: 4:7.", "events"),
    ]

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.range.low < 0:
            raise InputError("a background cannot be negative", "range")
        if fault := size_fault(self.range.high):
            raise InputError(f"its upper end {fault}", "range")
        return self

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.range.high, 0.0, (Origin.GAUSSIAN,))

    @property
    def answered_by(self) -> OwnMethod:
        return OwnMethod("supremum_over_range", "Supremum over the range")

    def ln_own_tail(self, n: float) -> Generator[Progress, None, float]:
        """p_sup, the largest Q(n, ν) in the range."""
        yield from ()
        return float(ln_upper_tail(n, self.range.high))


class Component(Spec):
    name: Annotated[str | None, Input("Name", "What the component is.", blank="unnamed")] = None
    origin: Annotated[
        Literal["gaussian", "factor", "count"],
        Input(
            "Kind",
            "How it was estimated.",
            choices={"gaussian": "Gaussian", "factor": "Multiplicative", "count": "Weighted count"},
        ),
    ] = "gaussian"
    value: Annotated[
        Size, Input("Value", "Expected events; for a weighted count, the events counted.")
    ]
    uncertainty: Annotated[
        Uncertainty | None,
        Input("Uncertainty", "In events or as a percentage. A weighted count has none."),
    ] = None
    weight: Annotated[
        Size | None, Input("Weight", "For a weighted count: the background that one event adds.")
    ] = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.origin == "count":
            if self.value < 0 or not self.value.is_integer():
                raise InputError("the events counted must be a whole number, from 0", "value")
            if self.weight is None or self.weight <= 0:
                raise InputError("a weighted count needs a weight above 0", "weight")
            if self.uncertainty is not None:
                raise InputError("a weighted count sets its own uncertainty", "uncertainty")
        elif self.weight is not None:
            raise InputError("only a weighted count has a weight", "weight")
        elif self.uncertainty is None:
            raise InputError("a value is needed; write 0 if it is exact", "uncertainty")
        elif self.origin == "factor" and self.value <= 0:
            raise InputError("a multiplicative component must be above 0", "value")
        elif self.value < 0 and self.term.s == 0:
            raise InputError("a component with no uncertainty cannot be negative", "value")
        return self

    @property
    def term(self) -> Term:
        s = self.weight or (self.uncertainty or _EXACT).of(self.value)
        return Term(Origin(self.origin), self.value, s)


class Components(_Background):
    model_config = ConfigDict(title="Table of components")
    kind: Literal["components"] = "components"
    components: Annotated[
        tuple[Component, ...],
        Input("Components", "Independent parts that add up to the background."),
    ]

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not 1 <= len(self.components) <= MOST_COMPONENTS:
            raise InputError(f"from 1 to {MOST_COMPONENTS} components are needed", "components")
        if fault := size_fault(self.estimate.x) or size_fault(self.estimate.s):
            raise InputError(f"their sum, and its uncertainty, {fault}", "components")
        return self

    @property
    def estimate(self) -> Estimate:
        terms = [component.term for component in self.components]
        x = sum(t.x * t.s if t.origin is Origin.COUNT else t.x for t in terms)
        variance = sum(t.s**2 * (max(t.x, 1) if t.origin is Origin.COUNT else 1) for t in terms)
        origins = (o for o in Origin.UNKNOWN.in_play if any(t.origin is o for t in terms))
        return Estimate(x, math.sqrt(variance), tuple(origins))

    @property
    def answered_by(self) -> OwnMethod:
        return OwnMethod("prior_predictive_components", "Prior-predictive, by component")

    def ln_own_tail(self, n: float) -> Generator[Progress, None, float]:
        return ln_tail_of_sum(n, [component.term for component in self.components])


Background = Measured | ControlCount | Bounded | Components
