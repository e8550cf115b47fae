"""Significance against the background's uncertainty, as in Tables 1 to 6 of the slides."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.logspace import ln_any_of
from engine.core.probability import Probability, Sides
from engine.core.progress import Progress
from engine.core.quantities import Grid
from engine.pvalues.counting.counts import Counts
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.origins import Origin, answer_rule

_STEPS = 14


@dataclass(frozen=True, eq=False)
class Sweep:
    uncertainties: Floats
    ln_p: Mapping[str, Floats]  # by method; NaN where undefined


@dataclass(frozen=True, eq=False)
class Trend:
    """The answer along a rising quantity, finely enough to interpolate."""

    x: Floats
    ln_p: Floats

    def falls_below(self, threshold: Probability) -> float | None:
        """The first x at which the result is less significant than the threshold, if any."""
        return self._first(np.flatnonzero(self.ln_p > threshold.ln), threshold)

    def reaches(self, threshold: Probability) -> float | None:
        return self._first(np.flatnonzero(self.ln_p <= threshold.ln), threshold)

    def _first(self, passed: np.ndarray, threshold: Probability) -> float | None:
        if not passed.size:
            return None
        before, at = max(passed[0] - 1, 0), passed[0]
        z_before, z_at = Sides.ONE.z(self.ln_p[[before, at]])
        if before == at or not math.isfinite(z_before) or not math.isfinite(z_at):
            return float(self.x[at])
        share = (threshold.z() - z_before) / (z_at - z_before)
        return float(self.x[before] + share * (self.x[at] - self.x[before]))


def default_grid(x: float, s: float) -> Grid:
    """From 0 to twice the uncertainty, or to the Poisson scatter if more, in round steps."""
    least = max(2 * s, math.sqrt(abs(x))) / _STEPS
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * size for size in (1, 2, 2.5, 5, 10, 20) if decade * size >= least)
    return Grid(0.0, step * _STEPS, _STEPS + 1)


def sweep(
    observed: int, x: float, rule: Origin | None, grid: Grid, beta: float
) -> Iterator[Sweep | Progress]:
    uncertainties = grid.points()
    uncertainties = uncertainties[(uncertainties > 0) | (x >= 0)]
    c = Counts.of(observed, x, uncertainties, beta=beta)
    methods = [*([answer_rule(rule)] if rule else []), *METHODS.values()]
    ln_p = {}
    for done, method in enumerate(methods):
        progress = Progress("Uncertainty", done / len(methods))
        ln_p[method.id] = yield from method.ln_p_in_steps(c, progress)
    yield Sweep(uncertainties, ln_p)


def answer_by_uncertainty(
    observed: int, x: float, rule: Origin, trials: float
) -> Iterator[Trend | Progress]:
    """The answer from no uncertainty to one that would hide any excess. x must be above zero."""
    smallest, largest = 0.02 * min(math.sqrt(x), x), 3 * max(observed, x)
    count = min(int(30 * math.log(largest / smallest)), 1200)
    uncertainties = np.append(0, np.geomspace(smallest, largest, count))
    c = Counts.of(observed, x, uncertainties)
    ln_p = yield from answer_rule(rule).ln_p_in_steps(c, Progress("Uncertainty", 0.9))
    yield Trend(uncertainties, ln_any_of(ln_p, trials))
