"""A p-value is not an error rate (Sellke, Bayarri and Berger 2001).

Many tests each measure Z ~ Normal(θ, 1). In a share π of them θ = 0, and in the rest
θ ~ Normal(effect, spread²). Of the results at a given p-value, π/(π + (1 − π) R) are then false,
where R is the ratio of the two densities there.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator
from scipy.special import log_expit, log_ndtr, logit

from engine.core.analysis import Analysis, Part, Results, Slot
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.probability import Probability, Sides
from engine.core.quantities import Amount
from engine.core.solvers import maximum
from engine.core.spec import AsText, Input, Number
from engine.pvalues.typed import SIDES, PValue


@dataclass(frozen=True)
class Ensemble:
    null_share: float
    spread: float
    sides: Sides

    def ln_false_at(self, z: ArrayLike, effect: ArrayLike) -> Floats:
        """ln of the share of the results at z that are false."""
        width, mean = math.hypot(1, self.spread), np.asarray(effect, float)
        ln_ratios = [(z**2 - ((z - mean) / width) ** 2) / 2 for z in self._tails(z)]
        return self._ln_false(ln_ratios, math.log(width))

    def ln_false_beyond(self, z: ArrayLike, effect: ArrayLike) -> Floats:
        """The same, of all results that are at least as significant."""
        width, z = math.hypot(1, self.spread), np.asarray(z)
        ln_powers = [log_ndtr((mean - z) / width) for mean in self._tails(effect)]
        return self._ln_false(ln_powers, log_ndtr(-z))

    def _tails(self, value: ArrayLike) -> list[Floats]:
        value = np.asarray(value, float)
        return [value] if self.sides is Sides.ONE else [value, -value]

    def _ln_false(self, ln_real: list[Floats], ln_null: ArrayLike) -> Floats:
        ln_ratio = np.logaddexp.reduce(ln_real) - math.log(len(ln_real)) - np.asarray(ln_null)
        return np.asarray(log_expit(logit(self.null_share) - ln_ratio))


@dataclass(frozen=True, eq=False)
class FalseShares:
    p: Probability
    near: Probability
    beyond: Probability
    least: Probability  # near p, over all effects and spreads
    by_p: tuple[Floats, Floats, Floats]  # ln p, and ln of the shares near and beyond it
    by_effect: tuple[Floats, Floats]


def false_shares(p: Probability, ensemble: Ensemble, effect: float) -> FalseShares:
    z = p.z(ensemble.sides)
    sharp = Ensemble(ensemble.null_share, 0.0, ensemble.sides)
    grid = np.linspace(0, z + 1, 41)[None]
    least = -maximum(lambda effects, _: -sharp.ln_false_at(z, effects), grid, 1e-10)[0]
    ln_p = np.linspace(min(1.5 * p.ln, math.log(1e-4)), math.log(0.5), 200)
    zs, effects = ensemble.sides.z(ln_p), np.linspace(0, max(2 * z + 2, 1.1 * effect), 200)
    return FalseShares(
        p,
        Probability(float(ensemble.ln_false_at(z, effect))),
        Probability(float(ensemble.ln_false_beyond(z, effect))),
        Probability(least),
        (ln_p, ensemble.ln_false_at(zs, effect), ensemble.ln_false_beyond(zs, effect)),
        (effects, ensemble.ln_false_at(z, effects)),
    )


SHARES = Slot[FalseShares]("shares")
Sigmas = Annotated[Number, Field(ge=0, le=1000)]


class ErrorRate(Analysis):
    """How often are results near a given p-value false?"""

    kind: Literal["error-rate"] = "error-rate"
    p: Annotated[PValue, Input("p-value", "The results looked at are those close to this.")]
    null_share: Annotated[
        Amount,
        AsText(),
        Input("True nulls", "The share of all tests in which there is nothing to find."),
    ] = Amount(50, percent=True)
    effect: Annotated[
        Sigmas,
        Input("Real effects", "Their mean size, in standard errors. It can be dragged.", "σ"),
    ] = 2.0
    spread: Annotated[
        Sigmas, Input("Their spread", "The standard deviation of the real effects' sizes.", "σ")
    ] = 0.0
    sides: Annotated[
        Sides, Input("The tests are", "Whether a deficit also counts as a result.", choices=SIDES)
    ] = Sides.ONE

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not 0 < self.null_share.of(1) < 1:
            raise InputError("must be between 0 and 100%, as 50% or 0.5", "null_share")
        if self.p.probability.ln > math.log(0.5):
            raise InputError("must be at most 0.5", "p")
        return self

    def parts(self, results: Results) -> Iterator[Part]:
        ensemble = Ensemble(self.null_share.of(1), self.spread, self.sides)
        yield Part(SHARES, false_shares, (self.p.probability, ensemble, self.effect))
