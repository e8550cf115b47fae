"""The prior-predictive p-value of a background that is a sum of independent components.

Matching the sum's mean and variance would not do: one heavy tail, such as that of no simulated
events with a large weight, decides the p-value. So Q(n, ·) is averaged over one prior at a time:

    T₀(y) = Q(n, y),   Tⱼ(y) = ∫ πⱼ(b) Tⱼ₋₁(y + b) db,   p = T_last(0).
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.poisson import ln_upper_tail
from engine.core.progress import Progress
from engine.pvalues.counting.origins import Origin
from engine.pvalues.counting.priors import (
    Gamma,
    LogNormal,
    Prior,
    TruncatedGaussian,
    edge_of_tail,
    ln_average,
)

_NODES = 160


@dataclass(frozen=True)
class Term:
    """One component: x ± s if Gaussian or a factor, and for a count x events of weight s."""

    origin: Origin
    x: float
    s: float

    def moments(self) -> tuple[float, float]:
        """The mean and variance of its prior. A count of m has a gamma prior of shape m + 1."""
        if self.origin is Origin.COUNT:
            return (self.x + 1) * self.s, (self.x + 1) * self.s**2
        mean, variance = TruncatedGaussian(np.array([self.x]), np.array([self.s])).moments()
        return float(mean[0]), float(variance[0])

    def prior(self, rows: int) -> Prior:
        x, s = np.full(rows, self.x), np.full(rows, self.s)
        if self.origin is Origin.COUNT:
            return Gamma.of(x + 1, 1 / s)
        gaussian = TruncatedGaussian(x, s)
        return (
            gaussian if self.origin is Origin.GAUSSIAN else LogNormal.matching(*gaussian.moments())
        )


def ln_tail_of_sum(n: float, terms: Sequence[Term]) -> Generator[Progress, None, float]:
    """ln p. The Gaussian terms are added first, so that only their sum is kept above zero."""
    if n == 0:
        return 0.0
    gaussians = [term for term in terms if term.origin is Origin.GAUSSIAN and term.s > 0]
    uncertain = [term for term in terms if term.origin is not Origin.GAUSSIAN and term.s > 0]
    exact = sum(term.x for term in terms if term.s == 0)
    if gaussians:
        x, s = sum(term.x for term in gaussians), np.linalg.norm([term.s for term in gaussians])
        uncertain.append(Term(Origin.GAUSSIAN, x + exact, float(s)))
        exact = 0.0
    # The widest goes first: it smooths T, which the narrow ones then see as nearly flat.
    uncertain.sort(key=lambda term: -term.moments()[1])
    means, variances = np.reshape([term.moments() for term in uncertain], (-1, 2)).T

    ln_tail: Callable[[Floats], Floats] = partial(ln_upper_tail, n)
    for done, term in enumerate(uncertain):
        yield Progress("Components", done / len(uncertain))
        widening = np.sqrt(1 + variances[:done].sum() / n)
        edge = n - means[:done].sum() + (edge_of_tail(np.array([n])) - n) * widening
        ln_tail = partial(_averaged, ln_tail, term, edge)
        if done + 1 < len(uncertain):
            spread = float(np.sqrt(variances[done + 1 :].sum()))
            centre = exact + means[done + 1 :].sum()
            low = max(exact, centre - 9 * spread * np.sqrt(len(uncertain) - done - 1))
            high = max(n + 9 * np.sqrt(n) + 30, centre + 9 * spread)
            ln_tail = _tabulated(ln_tail, low, high, centre, min(spread, centre) / 2)
    return min(float(ln_tail(np.array([exact]))[0]), 0.0)


def _averaged(ln_tail: Callable[[Floats], Floats], term: Term, edge: Floats, y: Floats) -> Floats:
    """The integrand can have two peaks: this term is ordinary, or it alone makes the excess."""
    prior, halfway = term.prior(y.size), np.maximum(np.median(edge) - y, 0) / 2
    marks = np.column_stack([np.maximum(edge - y[:, None], 0), halfway])

    def ln_half(b: Floats, rows: Indices, far: bool) -> Floats:
        values = np.full(b.shape, -np.inf)
        inside = (b >= halfway[rows]) == far
        values[inside] = ln_tail((y[rows] + b)[inside])
        return values

    near, far = (ln_average(prior, partial(ln_half, far=f), marks, far=f) for f in (False, True))
    return np.asarray(np.logaddexp(near, far))


def _tabulated(
    function: Callable[[Floats], Floats], low: float, high: float, centre: float, scale: float
) -> Callable[[Floats], Floats]:
    """A cubic interpolation, finest within `scale` of `centre`, and constant beyond the ends."""
    scale = max(scale, 1e-9 * centre)
    first, last = np.arcsinh((np.array([low, high]) - centre) / scale)
    step = (last - first) / (_NODES - 1)
    values = function(np.maximum(centre + scale * np.sinh(np.linspace(first, last, _NODES)), low))

    def interpolated(y: Floats) -> Floats:
        position = np.clip((np.arcsinh((y - centre) / scale) - first) / step, 0, _NODES - 1)
        index = np.clip(position.astype(np.intp), 1, _NODES - 3)
        t = position - index
        a, b, c, d = (values[index + offset] for offset in (-1, 0, 1, 2))
        bend = t * (t - 1) * ((2 - t) * (a - 2 * b + c) + (1 + t) * (b - 2 * c + d)) / 6
        return np.asarray(np.clip(b + t * (c - b) + bend, np.minimum(a, b), np.maximum(c, d)))

    return interpolated
