"""What one p-value is worth: in σ, as odds, as an error rate, and at a standard sample size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ConfigDict, Field, model_validator
from scipy.special import log_expit

from engine.core.analysis import Analysis, Part, Results, Slot
from engine.core.arrays import Floats
from engine.core.check import Check, Verdict
from engine.core.errors import InputError
from engine.core.probability import Probability, Sides
from engine.core.spec import Input, Number, Spec
from engine.pvalues.typed import SIDES, PValue, Sigma


def ln_odds_bound(ln_p: ArrayLike) -> Floats:
    """ln B, where B = −e p ln p for p < 1/e, and 1 otherwise (Sellke, Bayarri and Berger 2001).

    The Bayes factor of the null to the alternative is at least B.

    >>> round(float(np.exp(ln_odds_bound(np.log(0.05)))), 3)
    0.407
    """
    ln = np.minimum(ln_p, -1.0)
    return np.asarray(1 + ln + np.log(-ln))


def ln_error_rate_bound(ln_p: ArrayLike) -> Floats:
    """ln(B/(1 + B)): the least conditional error rate, or chance of the null at even odds."""
    return np.asarray(log_expit(ln_odds_bound(ln_p)))


def standardised(p: Probability, sample_size: float, standard_size: float = 100) -> Probability:
    """Good's min(p √(N/n_std), ½)."""
    return Probability(min(p.ln + math.log(sample_size / standard_size) / 2, math.log(0.5)))


@dataclass(frozen=True, eq=False)
class Worth:
    p: Probability
    z: dict[Sides, float]
    odds: Probability  # B
    error_rate: Probability
    standardised: Probability | None
    curve: tuple[Floats, Floats]  # ln p, and ln of its error rate


def worth(given: "GivenP | GivenSigma", sample_size: float | None, standard_size: float) -> Worth:
    p = given.probability
    z = {sides: p.z(sides) for sides in Sides}
    if isinstance(given, GivenSigma):
        z[given.sides] = given.sigma  # a deep deficit's p rounds to 1
    ln_p = np.linspace(min(1.25 * p.ln, math.log(1e-4)), 0, 200)
    return Worth(
        p,
        z,
        Probability(float(ln_odds_bound(p.ln))),
        Probability(float(ln_error_rate_bound(p.ln))),
        standardised(p, sample_size, standard_size) if sample_size else None,
        (ln_p, ln_error_rate_bound(ln_p)),
    )


class GivenP(Spec):
    model_config = ConfigDict(title="A p-value")
    kind: Literal["p"] = "p"
    p: Annotated[PValue, Input("p-value", "As 0.003, 0.3%, 3e-3 or 1e-400.")]

    @property
    def probability(self) -> Probability:
        return self.p.probability


class GivenSigma(Spec):
    model_config = ConfigDict(title="A significance")
    kind: Literal["sigma"] = "sigma"
    sigma: Annotated[Sigma, Input("Significance", "The number of standard deviations.", "σ")]
    sides: Annotated[
        Sides,
        Input(
            "Quoted as",
            "5σ is 2.87e-7 one-sided, as in particle physics, and 5.73e-7 two-sided.",
            choices=SIDES,
        ),
    ] = Sides.ONE

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.sides is Sides.TWO and self.sigma < 0:
            raise InputError("a two-sided significance cannot be negative", "sigma")
        return self

    @property
    def probability(self) -> Probability:
        return Probability.from_z(self.sigma, self.sides)


WORTH = Slot[Worth]("worth")
SampleSize = Annotated[Number, Field(ge=1, le=1e30)]


class WorthOfP(Analysis):
    """What is a p-value worth?"""

    kind: Literal["worth"] = "worth"
    given: Annotated[
        GivenP | GivenSigma,
        Field(discriminator="kind"),
        Input("Given", "Whether the result is a p-value or a number of σ."),
    ]
    sample_size: Annotated[
        SampleSize | None,
        Input("Sample size", "N, which gives Good's standardised p-value.", blank="none"),
    ] = None
    standard_size: Annotated[
        SampleSize,
        Input("Standard size", "The sample size to standardise to. Good suggested 100."),
    ] = 100.0

    def checks(self, results: Results) -> tuple[Check, ...]:
        if results[WORTH].odds.ln < 0:
            explanation = (
                "p is below 1/e. The bound also needs a point null, a p-value that is uniform "
                "under it, and no explicit alternative."
            )
            return (Check("bound", Verdict.PASSED, "The bound applies", explanation),)
        explanation = "From p = 1/e up, the bound says only that the result is no evidence."
        return (Check("bound", Verdict.WARNING, "p is too large to calibrate", explanation),)

    def parts(self, results: Results) -> Iterator[Part]:
        yield Part(WORTH, worth, (self.given, self.sample_size, self.standard_size))
