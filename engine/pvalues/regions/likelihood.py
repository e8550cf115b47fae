"""The joint likelihood of several channels, fitted to many experiments at once.

    Nᵢ ~ Poisson(κ νᵢ + μ fᵢ),   κ = exp(ρα),   G ~ Normal(α, 1).

μ ≥ 0 is the signal in events, of which channel i takes the share fᵢ. Each background νᵢ is measured
either as Xᵢ ~ Normal(νᵢ, sᵢ) or by a control count τᵢXᵢ ~ Poisson(τᵢνᵢ), and is profiled in closed
form. The shared systematic α is measured as G, which is observed at 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.poisson import half_deviance
from engine.core.solvers import rising_root
from engine.pvalues.counting.counts import null_estimate

_TOLERANCE = 3e-3  # in standard errors, before a last Newton step that squares it
_LARGEST_LN_FACTOR = 35.0
_TINY = 1e-140


@dataclass(frozen=True, eq=False)
class Model:
    """The channels with a Gaussian measurement come first, then those with a control count."""

    shares: Floats  # f, adding up to 1
    s: Floats  # of the Gaussian ones
    ratio: Floats  # τ, of the others
    rho: float = 0.0


@dataclass(frozen=True, eq=False)
class Experiments:
    """A line for each experiment, and a column for each channel."""

    n: Floats
    x: Floats
    g: Floats

    def __getitem__(self, lines: Indices) -> "Experiments":
        return Experiments(self.n[lines], self.x[lines], self.g[lines])

    def some(self, lines: Indices) -> "Experiments":
        """As indexing, for distinct lines in order, without a copy if they are all there are."""
        return self if lines.size == self.g.size else self[lines]


class Profile:
    """The best backgrounds at a given μ and α, and the likelihood's slopes there."""

    @np.errstate(all="ignore")
    def __init__(self, model: Model, data: Experiments, mu: Floats, alpha: Floats) -> None:
        self.model, self.data, self.mu, self.alpha = model, data, mu, alpha
        self._kappa = np.exp(model.rho * alpha)[:, None] if model.rho else np.ones((1, 1))
        self._gaussian, self._counted = np.s_[:, : model.s.size], np.s_[:, model.s.size :]
        signal = mu[:, None] * model.shares
        # κν, and the inverse curvature of its measurement's likelihood: 0 where ν is held at 0.
        self.background, self._variance = np.empty((2, *signal.shape))
        if model.s.size:
            self._fit_gaussian(signal[self._gaussian])
        if model.ratio.size:
            self._fit_counted(signal[self._counted])
        self.mean = np.maximum(self.background + signal, _TINY)
        self._gain = data.n / self.mean

    def _fit_gaussian(self, signal: Floats) -> None:
        at, s = self._gaussian, self._kappa * self.model.s
        mean = null_estimate(self.data.n[at], self._kappa * self.data.x[at] + signal, s)
        self.background[at] = np.maximum(mean - signal, 0)
        self._variance[at] = (mean > signal) * (s * s)

    def _fit_counted(self, signal: Floats) -> None:
        """b = κν solves (1 + τ/κ) b (b + μf) = n b + m (b + μf)."""
        at = self._counted
        m, part = self.model.ratio * self.data.x[at], 1 / (1 + self.model.ratio / self._kappa)
        half, product = ((self.data.n[at] + m) * part - signal) / 2, m * signal * part
        root = np.sqrt(half * half + product)
        self.background[at] = b = np.where(half >= 0, half + root, product / (root - half))
        self._variance[at] = b * b / np.maximum(m, 1e-9)

    @cached_property
    @np.errstate(all="ignore")
    def misfits(self) -> Floats:
        """Each channel's −2 ln L, from that of a perfect fit."""
        model, x, total = self.model, self.data.x, 2 * half_deviance(self.data.n, self.mean)
        # (ν − x)/s, in a form that survives a tiny s. It is −x/s where ν is held at 0.
        at, counted = self._gaussian, self._counted
        total[at] += np.fmax(self._kappa * model.s * (self._gain[at] - 1), -x[at] / model.s) ** 2
        fitted = self.background[counted] / self._kappa
        total[counted] += 2 * model.ratio * half_deviance(x[counted], fitted)
        return total

    @property
    def misfit(self) -> Floats:
        return np.asarray(self.misfits.sum(axis=1) + (self.alpha - self.data.g) ** 2)

    @cached_property
    def score(self) -> Floats:
        """∂ ln L/∂μ"""
        return np.asarray((self._gain - 1) @ self.model.shares)

    @cached_property
    def _stiffness(self) -> Floats:
        """−∂² ln L/∂(μf)² of each channel, with its background following."""
        return np.asarray(self._gain / (self.mean + self._variance * self._gain))

    @cached_property
    def curvature(self) -> Floats:
        """−∂² ln L/∂μ²"""
        return np.maximum(self._stiffness @ self.model.shares**2, _TINY)

    def along_alpha(self, *, mu_follows: bool) -> tuple[Floats, Floats]:
        """∂ ln L/∂α and −∂² ln L/∂α²."""
        rho, b, residual = self.model.rho, self.background, self._gain - 1
        lever = b + residual * self._variance
        score = rho * np.vecdot(b, residual) - (self.alpha - self.data.g)
        slack = residual * (1 - self._variance * self._stiffness)
        curvature = 1 + rho**2 * np.vecdot(lever, b * self._stiffness - slack)
        if mu_follows:
            cross = rho * (self.mu > 0) * ((lever * self._stiffness) @ self.model.shares)
            score -= cross / self.curvature * self.score
            curvature -= cross**2 / self.curvature
        return score, np.maximum(curvature, 0.1)


def fit_at(model: Model, data: Experiments, mu: Floats) -> Profile:
    """The best fit with the signal held at μ."""

    def falling(alpha: Floats, lines: Indices) -> tuple[Floats, Floats]:
        profile = Profile(model, data.some(lines), mu[lines], alpha)
        return _in_standard_errors(*profile.along_alpha(mu_follows=False))

    return Profile(model, data, mu, _best_alpha(model, falling, data.g))


def free_fit(null: Profile) -> Profile:
    """The best fit, starting from the one with no signal."""
    model, data = null.model, null.data
    mu = _best_mu(model, data, null.alpha, np.maximum(null.score, 0) / null.curvature)

    def falling(alpha: Floats, lines: Indices) -> tuple[Floats, Floats]:
        some = data.some(lines)
        if not np.array_equal(alpha, null.alpha):
            mu[lines] = _best_mu(model, some, alpha, mu[lines])
        profile = Profile(model, some, mu[lines], alpha)
        return _in_standard_errors(*profile.along_alpha(mu_follows=True))

    alpha = _best_alpha(model, falling, null.alpha)
    return Profile(model, data, _best_mu(model, data, alpha, mu) if model.rho else mu, alpha)


def statistic(model: Model, data: Experiments) -> Floats:
    """q₀ = −2 ln λ, which is 0 unless the fitted signal is positive (Cowan et al. 2011, eq. 12)."""
    null = fit_at(model, data, np.zeros(data.g.size))
    return improvement(null, free_fit(null))


def improvement(null: Profile, best: Profile) -> Floats:
    return np.where(best.mu > 0, np.maximum(null.misfit - best.misfit, 0), 0.0)


def most_signal(model: Model, data: Experiments) -> Floats:
    """No fit has more signal than there are events where it can appear."""
    return np.asarray(data.n @ (model.shares > 0))


def _in_standard_errors(score: Floats, curvature: Floats) -> tuple[Floats, Floats]:
    root = np.sqrt(curvature)
    return -score / root, root


def _best_mu(model: Model, data: Experiments, alpha: Floats, start: Floats) -> Floats:
    def falling(mu: Floats, lines: Indices) -> tuple[Floats, Floats]:
        profile = Profile(model, data.some(lines), mu, alpha[lines])
        value, slope = _in_standard_errors(profile.score, profile.curvature)
        # Newton's step on 1/(1 + score), which is straight for one channel however few its events.
        return value, slope / np.maximum(1 + profile.score, 1e-6)

    lines = np.arange(alpha.size)
    return rising_root(falling, start, 0, most_signal(model, data), lines, tolerance=_TOLERANCE)


def _best_alpha(
    model: Model, falling: Callable[[Floats, Indices], tuple[Floats, Floats]], start: Floats
) -> Floats:
    if not model.rho:
        return start
    reach = _LARGEST_LN_FACTOR / model.rho
    return rising_root(falling, start, -reach, reach, np.arange(start.size), tolerance=_TOLERANCE)
