"""P-values that average over the background: conditioning, predictive and generalized."""

import numpy as np
from scipy.special import log_ndtr

from engine.core.arrays import Floats, Indices
from engine.core.poisson import ln_lower_tail, ln_pmf, ln_upper_tail
from engine.core.quadrature import ln_sum
from engine.core.solvers import CountSearch
from engine.pvalues.counting.counts import Counts, null_estimate, null_shift
from engine.pvalues.counting.priors import (
    LogNormal,
    PoissonProbability,
    TruncatedGaussian,
    ln_average_at,
    ln_average_tail,
    ln_gamma_tail,
)

_TIE = 1e-11  # in ln m


def conditioning(c: Counts) -> Floats:
    """Z_Bi: p = I(n, m + 1; 1/(1 + τ)), the binomial tail of n given n + m.

    A measurement x ± s stands for the control count of that mean and variance: τ = x/s², m = τx.
    """
    ratio = np.where(np.isnan(c.ratio), c.x / c.s**2, c.ratio)
    return ln_gamma_tail(c.n, ratio * c.x + 1, ratio)


def gaussian_prior(c: Counts) -> Floats:
    """p = ∫ π(ν) Q(n, ν) dν for the truncated Gaussian π (eq. 9)."""
    return ln_average_tail(TruncatedGaussian(c.x, c.s), c.n)


def gamma_prior(c: Counts) -> Floats:
    """The gamma prior with the mean and variance of the truncated Gaussian."""
    mean, variance = TruncatedGaussian(c.x, c.s).moments()
    return ln_gamma_tail(c.n, mean**2 / variance, mean / variance)


def lognormal_prior(c: Counts) -> Floats:
    """The log-normal prior with the mean and variance of the truncated Gaussian."""
    return ln_average_tail(LogNormal.matching(*TruncatedGaussian(c.x, c.s).moments()), c.n)


def plain_gamma_prior(c: Counts) -> Floats:
    """The gamma prior of mean x and variance s²."""
    return ln_gamma_tail(c.n, (c.x / c.s) ** 2, c.x / c.s**2)


def plain_lognormal_prior(c: Counts) -> Floats:
    """The log-normal prior of mean x and variance s²."""
    return ln_average_tail(LogNormal.matching(c.x, c.s**2), c.n)


def generalized(c: Counts) -> Floats:
    """p = Pr(Gamma(n) ≤ Normal(x, s)), or eq. 9 without its normalisation (Demortier 2005)."""
    return np.asarray(gaussian_prior(c) + log_ndtr(c.x / c.s))


def posterior(c: Counts) -> Floats:
    """p = ∫ π f Q dν / ∫ π f dν."""
    prior = TruncatedGaussian(c.x, c.s)
    joint = ln_average_at(prior, lambda n, nu: ln_pmf(n, nu) + ln_upper_tail(n, nu), c.n)
    return joint - ln_average_at(prior, ln_pmf, c.n)


def laplace(c: Counts) -> Floats:
    """Eq. 10: p = Σ_{k≥n} tₖ / Σ tₖ, with tₖ = f(k|ν̂ₖ) exp(−(ν̂ₖ − x)²/2s²) / √(1 + k s²/ν̂ₖ²)."""
    x, s = np.tile(c.x, 2), np.tile(c.s, 2)

    def ln_term(k: Floats, rows: Indices) -> Floats:
        estimate = null_estimate(k, x[rows], s[rows])
        shift = null_shift(k, x[rows], s[rows], estimate)
        ln_prior = shift * (np.minimum(x[rows] / s[rows], 0) - shift / 2)
        ln_width = np.where(k > 0, -0.5 * np.log1p(k * (s[rows] / estimate) ** 2), 0.0)
        return np.asarray(ln_pmf(k, estimate) + ln_prior + ln_width)

    # The term k = 0 stands apart from the rest, which have a single peak.
    first = np.concatenate([c.n, np.ones_like(c.n)])
    reach = 9 * np.sqrt(np.maximum(x, 0) + s * s) + 16
    sums = ln_sum(ln_term, x - reach, np.maximum(x, first) + reach, first, terms=96)
    tail, positive = np.split(sums, 2)
    at_zero = ln_term(np.zeros(c.n.size), np.arange(c.n.size))
    return np.asarray(tail - np.logaddexp(at_zero, positive))


def density_ordering(c: Counts) -> Floats:
    """p = Σ m(k) over the counts with m(k) ≤ m(n), where m(k) = ∫ π f dν. It is two-sided.

    m is log-concave, so those are the counts beyond n and beyond one other on the far side.
    """
    around = np.repeat(np.arange(c.n.size), 3)
    neighbours = c.n[around] + np.tile([-1, 0, 1], c.n.size)
    before, own, after = _ln_predictive(ln_pmf, neighbours, c[around]).reshape(-1, 3).T
    away = np.where(before > after, -1, 1)
    distance = np.ones(c.n.size)  # to the other count; at the mode the two tails meet
    off_peak = np.flatnonzero(np.maximum(before, after) > own + _TIE)
    rest = c[off_peak]
    guess = np.minimum(
        2 * np.abs(rest.n - rest.x) + 1, np.where(away[off_peak] < 0, rest.n, np.inf)
    )
    search = CountSearch(guess - 1, (np.maximum(before, after) - own)[off_peak])
    while (rows := off_peak[search.rows]).size:
        other = c.n[rows] + away[rows] * (search.trial + 1)
        search.tell(own[rows] + _TIE - _ln_predictive(ln_pmf, other, c[rows]))
    distance[off_peak] = np.ceil(search.crossing) + 1
    lower, upper = np.sort([c.n, c.n + away * distance], axis=0)
    tails = _ln_predictive(ln_lower_tail, lower, c), _ln_predictive(ln_upper_tail, upper, c)
    return np.where(distance > 1, np.logaddexp(*tails), 0.0)


def _ln_predictive(ln_g: PoissonProbability, k: Floats, c: Counts) -> Floats:
    """The average of g(k, ν) over the truncated Gaussian, for any s ≥ 0. It is 0 for k < 0."""
    result = np.full(k.size, -np.inf)
    if (known := (k >= 0) & (c.s == 0)).any():
        result[known] = ln_g(k[known], c.x[known])
    if (rest := (k >= 0) & (c.s > 0)).any():
        result[rest] = ln_average_at(TruncatedGaussian(c.x[rest], c.s[rest]), ln_g, k[rest])
    return result
