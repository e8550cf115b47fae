"""P-values do not measure support: a hypothesis can score above one it implies (Schervish 1996)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator
from scipy.special import log_ndtr

from engine.core.analysis import Analysis, Part, Results, Slot
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.probability import Probability
from engine.core.quantities import Span
from engine.core.spec import AsText, Input, Number

LARGEST_MEAN = 1000
_ROUNDING = 1e-12


def ln_interval_p(x: ArrayLike, low: float, high: float) -> Floats:
    """The p-value of a ≤ μ ≤ b for X ~ Normal(μ, 1), by the most powerful unbiased test.

    p = Φ(a − x) + Φ(b − x) from the middle up, and its mirror image below. One end may be infinite.

    >>> np.exp([ln_interval_p(2.18, -0.5, 0.5), ln_interval_p(2.18, -0.82, 0.52)]).round(4)
    array([0.0502, 0.0498])
    """
    x = np.asarray(x, float)
    side = np.where(x >= (low + high) / 2, 1.0, -1.0)
    ln_p = np.logaddexp(log_ndtr(side * (low - x)), log_ndtr(side * (high - x)))
    return np.asarray(np.minimum(ln_p, 0))


@dataclass(frozen=True, eq=False)
class Hypothesis:
    id: str
    low: float
    high: float
    p: Probability
    ln_curve: Floats  # at each of the observations tried

    def implies(self, other: "Hypothesis") -> bool:
        return other.low <= self.low and self.high <= other.high


@dataclass(frozen=True, eq=False)
class Support:
    hypotheses: tuple[Hypothesis, ...]
    observations: Floats

    @property
    def nested(self) -> list[tuple[Hypothesis, Hypothesis]]:
        """Each hypothesis with each one that it implies."""
        return [pair for pair in permutations(self.hypotheses, 2) if pair[0].implies(pair[1])]

    @property
    def incoherent(self) -> list[tuple[Hypothesis, Hypothesis]]:
        return [(a, b) for a, b in self.nested if a.p.ln > b.p.ln + _ROUNDING]


def support(observed: float, point: float, first: Span, second: Span) -> Support:
    ends = {
        "point": (point, point),
        "one_sided": (-math.inf, point) if observed >= point else (point, math.inf),
        "first": (first.low, first.high),
        "second": (second.low, second.high),
    }
    marks = [point, first.low, first.high, second.low, second.high]
    tried = np.linspace(min(min(marks) - 3, observed - 1), max(max(marks) + 3, observed + 1), 400)
    hypotheses = (
        Hypothesis(
            name,
            *span,
            Probability(float(ln_interval_p(observed, *span))),
            ln_interval_p(tried, *span),
        )
        for name, span in ends.items()
    )
    return Support(tuple(hypotheses), tried)


SUPPORT = Slot[Support]("support")
Mean = Annotated[Number, Field(ge=-LARGEST_MEAN, le=LARGEST_MEAN)]


class Incoherence(Analysis):
    """Does a wider hypothesis always get the larger p-value?"""

    kind: Literal["incoherence"] = "incoherence"
    observed: Annotated[
        Mean, Input("Observed x", "A Gaussian measurement of μ. It can also be dragged.", "σ")
    ] = 2.18
    point: Annotated[
        Mean, Input("Point μ₀", "Gives the point hypothesis and the one-sided one.", "σ")
    ] = 0.5
    first: Annotated[
        Span, AsText(), Input("Interval", "An interval hypothesis, as low:high.", "σ")
    ] = Span(-0.5, 0.5)
    second: Annotated[
        Span, AsText(), Input("Other interval", "Another, such as one that holds the first.", "σ")
    ] = Span(-0.82, 0.52)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        for name, span in (("first", self.first), ("second", self.second)):
            if max(-span.low, span.high) > LARGEST_MEAN:
                raise InputError(f"its ends must be within ±{LARGEST_MEAN}", name)
        return self

    def parts(self, results: Results) -> Iterator[Part]:
        yield Part(SUPPORT, support, (self.observed, self.point, self.first, self.second))
