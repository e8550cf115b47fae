"""Priors for the background, and averages over them. Their parameters are arrays, one to a row.

Each is integrated in a coordinate of its own, in which it is about as wide as a unit Gaussian.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self, TypeAlias

import numpy as np
from scipy.special import betainc, erfcx, log_ndtr

from engine.core.arrays import Floats, Indices
from engine.core.logspace import LN_ROOT_TWO_PI, exp_remainder
from engine.core.poisson import ln_pmf, ln_upper_tail
from engine.core.quadrature import Batched, ln_integral

PoissonProbability: TypeAlias = Callable[[Floats, Floats], Floats]  # ln g(count, ν)

_EDGE_SIGMAS = np.array([-8.0, -5.0, -2.0, 1.0, 4.0, 7.5])
_LARGEST_LN_FACTOR = 200.0


class Prior(Protocol):
    @property
    def floor(self) -> Floats:
        """The coordinate of ν = 0."""

    @property
    def marks(self) -> Floats:
        """Values of ν, a line for each row, around any sharp turn in the density."""

    def ln_density(self, u: Floats, rows: Indices) -> Floats: ...

    def background(self, u: Floats, rows: Indices) -> Floats: ...

    def coordinate(self, background: Floats) -> Floats: ...


def edge_of_tail(n: Floats) -> Floats:
    """Values of ν across which Q(n, ν) turns over: Wilson and Hilferty's gamma quantiles."""
    shape = np.maximum(n, 1)[:, None]
    return np.asarray(shape * np.maximum(1 + _EDGE_SIGMAS / (3 * np.sqrt(shape)), 0) ** 3)


@np.errstate(all="ignore")
def ln_average(prior: Prior, ln_g: Batched, marks: Floats, *, far: bool = False) -> Floats:
    """ln ∫ π(ν) g(ν) dν, for a g that turns fast only around the given values of ν.

    If `far`, g may be zero throughout the bulk of the prior, though not at the highest mark.
    """
    cuts = prior.coordinate(np.concatenate([marks, prior.marks], axis=1))
    start = np.full(len(marks), 10.0)
    return ln_integral(
        lambda u, rows: prior.ln_density(u, rows) + ln_g(prior.background(u, rows), rows),
        -start,
        np.maximum(start + 4, cuts.max(axis=1)) if far else start + 4,
        prior.floor,
        cuts,
    )


def ln_average_at(prior: Prior, ln_g: PoissonProbability, n: Floats) -> Floats:
    """The average of a Poisson probability g(n, ν)."""
    return ln_average(prior, lambda nu, rows: ln_g(n[rows], nu), edge_of_tail(n))


def ln_average_tail(prior: Prior, n: Floats) -> Floats:
    """The prior-predictive p-value, ln ∫ π(ν) Q(n, ν) dν."""
    return np.where(n > 0, ln_average_at(prior, ln_upper_tail, n), 0.0)


class TruncatedGaussian:
    """π(ν) = φ((ν − x)/s) / (s Φ(x/s)) on ν ≥ 0. The coordinate is (ν − x⁺)/s."""

    @np.errstate(all="ignore")
    def __init__(self, x: Floats, s: Floats) -> None:
        self.x, self.s = x, s
        self._top, self._slope = np.maximum(x, 0), np.minimum(x / s, 0)
        self.floor = -self._top / s
        self.marks = np.empty((x.size, 0))
        # For x < 0 the factor exp(−x²/2s²) is cancelled between φ and Φ.
        ln_share = np.where(x > 0, log_ndtr(x / s), np.log(erfcx(-self._slope / np.sqrt(2)) / 2))
        self._ln_norm = LN_ROOT_TWO_PI + ln_share

    def ln_density(self, u: Floats, rows: Indices) -> Floats:
        return np.asarray(u * (self._slope[rows] - u / 2) - self._ln_norm[rows])

    def background(self, u: Floats, rows: Indices) -> Floats:
        return np.maximum(self._top[rows] + self.s[rows] * u, 0)

    def coordinate(self, background: Floats) -> Floats:
        return np.asarray((background - self._top[:, None]) / self.s[:, None])

    def moments(self) -> tuple[Floats, Floats]:
        """The mean x + s r and variance s²(1 − r(u + r)), with u = x/s and r = φ(u)/Φ(u)."""
        u = self.x / self.s
        r = np.sqrt(2 / np.pi) / erfcx(-u / np.sqrt(2))
        mean, variance = u + r, 1 - r * (u + r)
        if (far := u < -6).any():
            # Both cancel there. Laplace's fraction r = −u + 1/(−u + 2/(−u + …)) gives what is left.
            rest = np.zeros(np.count_nonzero(far))
            for level in range(30, 1, -1):
                rest = level / (rest - u[far])
            mean[far] = 1 / (rest - u[far])
            variance[far] = mean[far] * (rest - mean[far])
        return mean * self.s, variance * self.s**2


@dataclass(frozen=True, eq=False)
class _Multiplicative:
    """A prior whose coordinate is ln(ν/centre)/spread."""

    centre: Floats
    spread: Floats

    @property
    def floor(self) -> Floats:
        return np.full(self.centre.size, -np.inf)

    def ln_factor(self, u: Floats, rows: Indices) -> Floats:
        return np.minimum(u * self.spread[rows], _LARGEST_LN_FACTOR)

    def background(self, u: Floats, rows: Indices) -> Floats:
        return np.asarray(self.centre[rows] * np.exp(self.ln_factor(u, rows)))

    def coordinate(self, background: Floats) -> Floats:
        return np.asarray(np.log(background / self.centre[:, None]) / self.spread[:, None])


class LogNormal(_Multiplicative):
    @classmethod
    def matching(cls, mean: Floats, variance: Floats) -> Self:
        """ln ν ~ Normal(ln M − v/2, variance v) with v = ln(1 + V/M²), so that M is the mean."""
        v = np.log1p(variance / mean**2)
        return cls(mean * np.exp(-v / 2), np.sqrt(v))

    @property
    def marks(self) -> Floats:
        return np.empty((self.centre.size, 0))

    def ln_density(self, u: Floats, rows: Indices) -> Floats:
        return -u * u / 2 - LN_ROOT_TWO_PI


@dataclass(frozen=True, eq=False)
class Gamma(_Multiplicative):
    shape: Floats

    @classmethod
    def of(cls, shape: Floats, rate: Floats) -> Self:
        bulk = np.maximum(shape, 1)
        return cls(bulk / rate, 1 / np.sqrt(bulk), shape)

    @property
    def marks(self) -> Floats:
        return edge_of_tail(self.shape) * (self.centre * self.spread**2)[:, None]

    def ln_density(self, u: Floats, rows: Indices) -> Floats:
        """With b = max(a, 1) and ν = b eᵗ/rate, t has density a f(a|b) exp(at − b(eᵗ − 1))."""
        a, t = self.shape[rows], self.ln_factor(u, rows)
        b = np.maximum(a, 1)
        ln_norm = np.log(a * self.spread[rows]) + ln_pmf(a, b)
        return np.asarray(ln_norm + (a - b) * t - b * exp_remainder(t))


@np.errstate(all="ignore")
def ln_gamma_tail(n: Floats, shape: Floats, rate: Floats) -> Floats:
    """The average of Q over a gamma prior: the incomplete beta I(n, shape; 1/(1 + rate))."""
    ln_p = np.where(n > 0, np.log(betainc(n, shape, 1 / (1 + rate))), 0.0)
    # The closed form underflows, and its argument rounds away a small rate.
    hard = (n > 0) & ~((ln_p > -600) & (n < 1e6) & (shape < 1e6) & (rate > 1e-6))
    if hard.any():
        ln_p[hard] = ln_average_tail(Gamma.of(shape[hard], rate[hard]), n[hard])
    return ln_p
