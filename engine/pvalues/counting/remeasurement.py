"""How the background's estimate would scatter if it were measured again, for each origin.

Each model places its outcomes on an axis t of its own.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.core.arrays import Floats
from engine.core.logspace import ln_difference, ln_normal_between
from engine.core.poisson import ln_lower_tail, ln_pmf, ln_upper_tail
from engine.pvalues.counting.backgrounds import Estimate
from engine.pvalues.counting.origins import Origin

_HALF_CHI2_95 = 1.9207


@dataclass(frozen=True)
class Remeasurement:
    """X ~ Normal(ν, s) with s fixed, and t = X. The other origins replace parts of this."""

    x: float
    s: float
    is_discrete: ClassVar[bool] = False

    @property
    def observed(self) -> float:
        return self.x

    @property
    def landmarks(self) -> tuple[float, ...]:
        """The observed t, and either side of x = 0, where some methods stop being defined."""
        return (self.observed, -1e-6 * self.s, 1e-6 * self.s)

    def span(self, low: float, high: float, sigmas: float) -> tuple[float, float]:
        """The t within so many σ of any background from low to high."""
        return low - sigmas * self.s, high + sigmas * self.s

    def reported(self, t: Floats) -> tuple[Floats, Floats, Floats]:
        """The x, s and τ that the experimenter would quote."""
        return t, np.full(t.size, self.s), np.full(t.size, np.nan)

    def ln_between(self, edges: Floats, nu: Floats) -> Floats:
        """ln of the chance that t falls between successive edges, with a line for each ν."""
        pulls = self._pull(edges, nu[:, None])
        return ln_normal_between(pulls[:, :-1], pulls[:, 1:])

    def ln_likelihood(self, nu: Floats) -> Floats:
        return np.asarray(-(self._pull(np.array(self.observed), nu) ** 2) / 2)

    def _pull(self, t: Floats, nu: Floats) -> Floats:
        return (t - nu) / self.s

    @np.errstate(all="ignore")
    def null_interval(self, n: float) -> tuple[float, float]:
        """The 95% likelihood interval for ν from both n and x, if there is no signal."""
        top = max(n, self.x)
        low, high = 0.0, top + 5 * math.sqrt(top) + 5
        for _ in range(12):
            nu = np.linspace(low, high, 201)
            ln_l = ln_pmf(n, nu) + self.ln_likelihood(nu)
            inside = np.flatnonzero(ln_l >= ln_l.max() - _HALF_CHI2_95)
            low, high = nu[max(inside[0] - 1, 0)], nu[min(inside[-1] + 1, 200)]
        return float(nu[inside[0]]), float(nu[inside[-1]])


class Factor(Remeasurement):
    """ν is X times a log-normal factor of mean 1, s/x is fixed, and t = ln X."""

    @property
    def _spread(self) -> float:
        return math.sqrt(math.log1p((self.s / self.x) ** 2))

    @property
    def observed(self) -> float:
        return math.log(self.x)

    @property
    def landmarks(self) -> tuple[float, ...]:
        return (self.observed,)

    def span(self, low: float, high: float, sigmas: float) -> tuple[float, float]:
        bias, reach = self._spread**2 / 2, sigmas * self._spread
        return max(math.log(low) + bias - reach, -45), min(math.log(high) + bias + reach, 28)

    def reported(self, t: Floats) -> tuple[Floats, Floats, Floats]:
        return np.exp(t), np.exp(t) * self.s / self.x, np.full(t.size, np.nan)

    def _pull(self, t: Floats, nu: Floats) -> Floats:
        return np.asarray((t - np.log(nu)) / self._spread - self._spread / 2)


@dataclass(frozen=True)
class Control(Remeasurement):
    """t = M ~ Poisson(τν), quoted as M/τ ± √M/τ, and as 0 ± 1/τ if it is empty."""

    ratio: float
    is_discrete: ClassVar[bool] = True

    @property
    def observed(self) -> float:
        return self.x * self.ratio

    @property
    def landmarks(self) -> tuple[float, ...]:
        return (self.observed, 0, 1)

    def span(self, low: float, high: float, sigmas: float) -> tuple[float, float]:
        low, high = low * self.ratio, high * self.ratio
        return max(low - sigmas * math.sqrt(low), 0), high + sigmas * (math.sqrt(high) + sigmas / 6)

    def reported(self, t: Floats) -> tuple[Floats, Floats, Floats]:
        return t / self.ratio, np.sqrt(np.maximum(t, 1)) / self.ratio, np.full(t.size, self.ratio)

    def ln_between(self, edges: Floats, nu: Floats) -> Floats:
        mean = self.ratio * nu[:, None]
        below, above = ln_lower_tail(edges - 0.5, mean), ln_upper_tail(edges + 0.5, mean)
        from_below = ln_difference(below[:, 1:], below[:, :-1])
        return np.where(edges[1:] < mean, from_below, ln_difference(above[:, :-1], above[:, 1:]))

    def ln_likelihood(self, nu: Floats) -> Floats:
        return ln_pmf(self.observed, self.ratio * nu)


class Exact(Remeasurement):
    """The same x every time, at t = 0."""

    is_discrete = True

    @property
    def observed(self) -> float:
        return 0.0

    def span(self, low: float, high: float, sigmas: float) -> tuple[float, float]:
        return 0.0, 0.0

    def reported(self, t: Floats) -> tuple[Floats, Floats, Floats]:
        return super().reported(np.full(t.size, self.x))

    def ln_between(self, edges: Floats, nu: Floats) -> Floats:
        return np.zeros((nu.size, 1))

    def null_interval(self, n: float) -> tuple[float, float]:
        return self.x, self.x


def remeasurements(estimate: Estimate) -> dict[Origin, Remeasurement]:
    """A model for each origin in play that could have given this estimate."""
    x, s = estimate.x, estimate.s
    if s <= 1e-10 * x:
        return {estimate.origins[0]: Exact(x, s)} if x > 0 else {}
    models = {Origin.GAUSSIAN: Remeasurement(x, s)}
    if x > 0:
        models[Origin.FACTOR] = Factor(x, s)
    if x > 0 or estimate.ratio:
        # A control count too large for double precision is Gaussian to every digit that matters.
        is_vast = x > 1e6 * s
        control = Control(x, s, estimate.ratio or x / s**2)
        models[Origin.COUNT] = models[Origin.GAUSSIAN] if is_vast else control
    return {origin: models[origin] for origin in estimate.origins if origin in models}
