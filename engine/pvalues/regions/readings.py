"""A reading of the uncertainties: a likelihood to fit, and the way its toys are drawn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine.core.arrays import Floats, Indices
from engine.core.logspace import ln_total
from engine.core.solvers import rising_root
from engine.pvalues.counting.origins import FLOOR, Origin
from engine.pvalues.counting.priors import LogNormal, TruncatedGaussian
from engine.pvalues.regions.likelihood import (
    Experiments,
    Model,
    fit_at,
    free_fit,
    improvement,
    statistic,
)
from engine.pvalues.regions.samplers import Conditioned, Multiplied, Remeasured, Sampler
from engine.pvalues.regions.table import Columns

AS_STATED = "as_stated"  # the one reading of a table with no unknown origin
_GAUSSIAN_FROM = 1e6  # in x/s: a control count so large is a Gaussian measurement
_LEAST_GAIN = -0.95


@dataclass(frozen=True, eq=False)
class Reading:
    name: str
    model: Model
    q: float  # observed
    samplers: tuple[Sampler, ...]  # of the model's channels, in turn
    alpha: float  # the true shared systematic
    remeasures_alpha: bool

    @property
    def mean(self) -> Floats:
        return np.concatenate([sampler.mean for sampler in self.samplers])

    @property
    def variance(self) -> Floats:
        """Of each channel's excess."""
        return np.concatenate([sampler.mean + sampler.variance for sampler in self.samplers])

    def tilts(self, excesses: Floats) -> tuple[Floats, Floats]:
        """The gains, and the fall Δ in G, that most cheaply feign each line of excesses e.

        g = (e − b(1 − exp(−ρΔ)))/variance and Δ = ρ Σ b g, so that the null fit stays the truth.
        """
        rho, mean, variance = self.model.rho, self.mean, self.variance
        pull, stiffness = rho * excesses @ (mean / variance), rho * (mean**2 / variance).sum()

        def unbalanced(fall: Floats, pull: Floats) -> tuple[Floats, Floats]:
            value = fall - pull - stiffness * np.expm1(-rho * fall)
            return value, 1 + rho * stiffness * np.exp(-rho * fall)

        falls = rising_root(unbalanced, 0.0, 0.0, pull, pull) if rho else pull
        gains = (excesses + mean * np.expm1(-rho * falls)[:, None]) / variance
        return np.maximum(gains, _LEAST_GAIN), falls * self.remeasures_alpha

    def centres(self, gains: Floats, falls: Floats) -> Experiments:
        n, x = zip(*(sampler.centre(own) for sampler, own in self._split(gains)), strict=True)
        return Experiments(np.hstack(n), np.hstack(x), self.alpha - falls)

    def draw(
        self, gains: Floats, falls: Floats, rng: Generator, toys: int
    ) -> tuple[Experiments, Floats]:
        """Toys from an even mixture of the tilts, and their ln weights."""
        which: Indices = rng.integers(falls.size, size=toys)
        drawn = (sampler.draw(own, which, rng) for sampler, own in self._split(gains))
        n, x, ln_ratios = zip(*drawn, strict=True)
        z = rng.standard_normal(toys) * self.remeasures_alpha - falls[which]
        ln_ratio = sum(ln_ratios) - z[:, None] * falls - falls**2 / 2
        ln_weights = math.log(falls.size) - ln_total(ln_ratio)
        return Experiments(np.hstack(n), np.hstack(x), self.alpha + z), ln_weights

    def _split(self, gains: Floats) -> Iterator[tuple[Sampler, Floats]]:
        ends = np.cumsum([sampler.mean.size for sampler in self.samplers])
        return zip(self.samplers, np.hsplit(gains, ends[:-1]), strict=True)


def readings(columns: Columns, shared: float) -> Iterator[Reading]:
    """Those behind the answer: the unknown origins read in each way, and the known background."""
    rho = math.log1p(shared)
    is_sharp = columns.s * _GAUSSIAN_FROM <= columns.x
    origins = np.where(is_sharp, Origin.GAUSSIAN, columns.origins)
    if (is_unknown := origins == Origin.UNKNOWN).any():
        for origin in Origin.UNKNOWN.in_play:
            yield _reading(origin, columns, np.where(is_unknown, origin, origins), rho)
    else:
        yield _reading(AS_STATED, columns, origins, rho)
    # Only a continuous measurement splits the ties that the floor counts in full.
    if rho or columns.s[is_unknown | (origins == Origin.GAUSSIAN)].any():
        yield _known_background(columns, rho)


def _reading(name: str, columns: Columns, origins: NDArray[np.str_], rho: float) -> Reading:
    """A factor is fitted as the control count of the same precision; its toys are its own."""
    groups = [np.flatnonzero(origins == origin) for origin in Origin.UNKNOWN.in_play]
    gaussian, counted, multiplied = groups
    n, x, s, order = columns.n, columns.x, columns.s, np.concatenate(groups)
    others = order[gaussian.size :]
    shares = columns.signal[order] / columns.signal.sum()
    model = Model(shares, s[gaussian], x[others] / s[others] ** 2, rho)
    null = fit_at(model, Experiments(n[None, order], x[None, order], np.zeros(1)), np.zeros(1))
    alpha = float(null.alpha[0])
    kappa = math.exp(rho * alpha)

    samplers: list[Sampler] = []
    if gaussian.size:
        fitted = null.background[0, : gaussian.size] / kappa
        samplers.append(Remeasured(fitted, model.s, kappa, (kappa * model.s) ** 2))
    if counted.size:
        ratio = model.ratio[: counted.size]
        samplers.append(Conditioned(n[counted] + ratio * x[counted], ratio, kappa))
    if multiplied.size:
        prior = LogNormal.matching(*TruncatedGaussian(x[multiplied], s[multiplied]).moments())
        samplers.append(Multiplied(x[multiplied], prior, kappa))
    q = float(improvement(null, free_fit(null))[0])
    return Reading(name, model, q, tuple(samplers), alpha, remeasures_alpha=rho > 0)


def _known_background(columns: Columns, rho: float) -> Reading:
    """The same fit, of toys whose backgrounds are exactly as entered."""
    model = Model(columns.signal / columns.signal.sum(), columns.s, np.empty(0), rho)
    q = float(statistic(model, Experiments(columns.n[None], columns.x[None], np.zeros(1)))[0])
    sampler = Remeasured(columns.x, np.zeros(columns.x.size), 1.0, columns.s**2)
    return Reading(FLOOR, model, q, (sampler,), 0.0, remeasures_alpha=False)
