"""The fit of one signal strength to all channels, with Gaussian measurements of the backgrounds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.core.solvers import rising_root
from engine.pvalues.regions.likelihood import (
    Experiments,
    Model,
    Profile,
    fit_at,
    free_fit,
    improvement,
    most_signal,
)
from engine.pvalues.regions.table import Columns

_SCAN_POINTS, _SCAN_REACH = 48, 9.0
_CELLS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class JointFit:
    """Strengths are in units of the expected signal."""

    q: float
    strength: float
    interval: tuple[float, float]  # where −2 ln L is within 1 of its least
    shared_factor: float  # κ
    backgrounds: Floats
    residuals: Floats  # of each channel from the fit, in σ
    scan: tuple[Floats, Floats]  # strengths, and the rise of −2 ln L

    @property
    def asymptotic(self) -> Probability:
        return asymptotic_p(self.q)


def asymptotic_p(q: float) -> Probability:
    """p = Φ(−√q), and 1 at q = 0, as for one count."""
    return Probability.from_z(math.sqrt(q)) if q > 0 else Probability(0.0)


def joint_fit(columns: Columns, shared: float) -> Iterator[JointFit | Progress]:
    """One standard deviation of the `shared` systematic multiplies every background by 1 + it."""
    expected = float(columns.signal.sum())
    model = Model(columns.signal / expected, columns.s, np.empty(0), math.log1p(shared))
    data = Experiments(columns.n[None], columns.x[None], np.zeros(1))
    null = fit_at(model, data, np.zeros(1))
    best = free_fit(null)
    yield Progress("Joint fit", 0.2)
    low, high = _where_risen(best, 1.0)
    yield Progress("Joint fit", 0.4)
    first, last = _where_risen(best, _SCAN_REACH)
    signals = np.union1d(np.linspace(first, last, _SCAN_POINTS), best.mu)
    rise = []
    for piece in np.array_split(signals, 1 + signals.size * columns.n.size // _CELLS_AT_ONCE):
        yield Progress("Joint fit", 0.6)
        rise.append(_held_at(best, piece).misfit - best.misfit)
    yield JointFit(
        float(improvement(null, best)[0]),
        float(best.mu[0]) / expected,
        (float(low) / expected, float(high) / expected),
        math.exp(model.rho * best.alpha[0]),
        best.background[0],
        np.sign(columns.n - best.mean[0]) * np.sqrt(best.misfits[0]),
        (signals / expected, np.concatenate(rise)),
    )


def _held_at(best: Profile, signals: Floats) -> Profile:
    return fit_at(best.model, best.data[np.zeros(signals.size, np.intp)], signals)


def _where_risen(best: Profile, rise: float) -> Floats:
    """The signals below and above the best at which −2 ln L has risen so much; at least 0."""

    def beyond(mu: Floats, side: Indices) -> tuple[Floats, Floats]:
        profile = _held_at(best, mu)
        root = np.sqrt(np.maximum(profile.misfit - best.misfit, 1e-12))
        return side * (root - math.sqrt(rise)), np.abs(profile.score) / root

    mu, sides = best.mu[0], np.array([-1, 1])
    # From twice the events up, −2 ln L rises by at least 1 for each further event of signal.
    ceiling = 2 * most_signal(best.model, best.data)[0] + 2 * rise
    start = mu + sides * np.sqrt(rise / best.curvature)
    return rising_root(beyond, start, [0, mu], [mu, ceiling], sides, tolerance=1e-3)
