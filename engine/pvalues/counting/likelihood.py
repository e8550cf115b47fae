"""P-values from the likelihood ratio q = −2 ln λ: asymptotic, calibrated and supremum."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from engine.core.arrays import Floats, Indices
from engine.core.logspace import exp_remainder
from engine.core.poisson import half_deviance
from engine.core.solvers import maximum, rising_root
from engine.pvalues.counting.counts import SMALLEST, Counts, null_estimate, null_shift
from engine.pvalues.counting.rejection import boundary_of_fit, ln_rejection

_LARGEST_LN_EXCESS = 200.0
_TEETH = np.array([*range(10), 13, 18, 30, 70, 200.0])
_SMOOTH_FROM = 0.6  # in s: the teeth are down by exp(−2π²s²), far less than skewness takes away


def misfit(n: Floats, x: Floats, s: Floats) -> Floats:
    """2 d(n, ν̂) + ((ν̂ − x)² − min(x, 0)²)/s². The free fit cannot follow x below zero."""
    estimate = null_estimate(n, x, s)
    shift = null_shift(n, x, s, estimate)
    below_zero = np.minimum(x, 0) / np.maximum(s, SMALLEST)
    return np.asarray(2 * half_deviance(n, estimate) + shift * (shift - 2 * below_zero))


def statistic(c: Counts) -> Floats:
    """q, which is 0 unless n > x⁺."""
    return np.where(c.n > np.maximum(c.x, 0), misfit(c.n, c.x, c.s), 0.0)


def asymptotic(c: Counts) -> Floats:
    """p = Φ(−√q), and 1 at q = 0 (Demortier, PHYSTAT 2007, eq. 15)."""
    q = statistic(c)
    return np.where(q > 0, log_ndtr(-np.sqrt(q)), 0.0)


def chisquare(c: Counts) -> Floats:
    """Eq. 12, given the sign of n − x so that a deficit does not pass for an excess."""
    y = misfit(c.n, c.x, c.s) + np.where(c.x < 0, c.x / c.s, 0) ** 2
    return np.asarray(log_ndtr(np.sign(c.x - c.n) * np.sqrt(y)))


def li_ma_z(on: ArrayLike, off: ArrayLike, ratio: ArrayLike) -> Floats:
    """Li and Ma (1983), eq. 17: Z² = 2[d(n, b) + d(m, τb)] with b = (n + m)/(1 + τ). Signed."""
    n, m, tau = np.asarray(on, float), np.asarray(off, float), np.asarray(ratio, float)
    b = (n + m) / (1 + tau)
    squared = 2 * (half_deviance(n, b) + half_deviance(m, tau * b))
    return np.asarray(np.sign(n - m / tau) * np.sqrt(squared))


def li_ma(c: Counts) -> Floats:
    ratio = np.where(np.isnan(c.ratio), c.x / c.s**2, c.ratio)
    return np.asarray(log_ndtr(-li_ma_z(c.n, ratio * c.x, ratio)))


def calibrated(c: Counts) -> Floats:
    """Pr(q(N, X) ≥ q) at ν = ν̂: what frequentist toys converge to."""
    ln_p, q = np.zeros(c.n.size), statistic(c)
    c, root_q = c[q > 0], np.sqrt(q[q > 0])
    estimate = null_estimate(c.n, c.x, c.s)
    shift = null_shift(c.n, c.x, c.s, estimate)
    # At x = 0 the boundary has a kink, which few terms would not follow.
    ln_p[q > 0] = _ln_tail(c, root_q, shift, c.n + estimate - c.x, terms=256)
    return ln_p


def supremum(c: Counts) -> Floats:
    """The largest Pr(q(N, X) ≥ q) over all ν ≥ 0. The limit ν → ∞ is the asymptotic p-value.

    For s < 0.6 the tail has hundreds of nearly equal peaks, and their top is found within 1%.
    """
    ln_p, q = asymptotic(c), statistic(c)
    for has_teeth in (True, False):
        if (rows := (q > 0) & ((c.s < _SMOOTH_FROM) == has_teeth)).any():
            ln_p[rows] += _ln_gain_over_limit(c[rows], np.sqrt(q[rows]), has_teeth)
    return ln_p


def _ln_gain_over_limit(c: Counts, root_q: Floats, has_teeth: bool) -> Floats:
    top, s = np.maximum(c.x, 0)[:, None], c.s[:, None]

    def ln_gain(shift: Floats, lines: Indices) -> Floats:
        rows = np.broadcast_to(lines, shift.shape).ravel()
        each = c[rows]
        nu = np.maximum(top[rows, 0] + each.s * shift.ravel(), 0)
        edge = critical_count(nu, each.s, root_q[rows])
        ln_tail = _ln_tail(each, root_q[rows], shift.ravel(), edge, terms=32)
        # Far below the limit, a bend is no sign of a peak.
        return np.asarray(ln_tail.reshape(shift.shape) - log_ndtr(-root_q[lines])).clip(-3)

    asymptotic_by = np.minimum(100 * (1 + root_q + c.s) ** 2, 1e7)
    grid = (np.geomspace(np.minimum(c.s / 10, 100), asymptotic_by, 8, axis=1) - top) / s
    rows = np.arange(c.n.size)[:, None]
    if not has_teeth:
        return np.asarray(ln_gain(grid, rows).max(axis=1, initial=0.0))
    # The tail is a sawtooth in ν, with a tooth just below each xₖ. The first few are the highest.
    counts = np.ceil(critical_count(np.zeros(c.s.size), c.s, root_q))[:, None] + _TEETH
    teeth = _boundary(c, root_q, counts, rows)
    grid = np.hstack([grid[:, :3], teeth - 2, teeth[:, :10] + 1])
    grid = np.sort(np.maximum(grid, -top / s), axis=1)
    return maximum(ln_gain, grid, max(c.tolerance, 1e-5), at_least=0.0)


def critical_count(x: Floats, s: Floats, root_q: Floats) -> Floats:
    """The real k > x⁺ at which √q(k, x) has the given value."""

    def root_q_above(k: Floats, x: Floats, s: Floats, target: Floats) -> tuple[Floats, Floats]:
        root = np.sqrt(misfit(k, x, s))
        return root - target, np.log(k / null_estimate(k, x, s)) / root

    top = np.maximum(x, 0)
    start = top + root_q * np.sqrt(top + s * s) + root_q**2 / 6
    return rising_root(root_q_above, start, top, np.inf, x, s, root_q, tolerance=1e-2)


def _ln_tail(c: Counts, root_q: Floats, shift: Floats, edge: Floats, terms: int) -> Floats:
    def boundary(k: Floats, rows: Indices) -> Floats:
        return _boundary(c, root_q, k, rows)

    return ln_rejection(c, boundary, shift, np.ones(c.n.size), edge, terms)


def _boundary(c: Counts, root_q: Floats, k: Floats, rows: Indices) -> Floats:
    """(xₖ − x⁺)/s, where q(k, xₖ) = q."""
    s, target = c.s[rows], root_q[rows]
    # The root for xₖ > 0 to second order; for xₖ < 0, q < 2k ln(k/w) bounds it from below.
    gaussian = target / np.sqrt(k + s * s)
    start = np.maximum(np.log1p(gaussian * (1 + gaussian * k / (k + s * s))), target**2 / (2 * k))
    root = rising_root(_root_q_above, start, 0, _LARGEST_LN_EXCESS, k, s * s, target)
    return boundary_of_fit(c, k, root, rows)


def _root_q_above(y: Floats, k: Floats, variance: Floats, target: Floats) -> tuple[Floats, Floats]:
    """√q − target and its slope, along the experiments whose null fit is w = k exp(−y)."""
    w, gain = k * np.exp(-y), np.expm1(y)
    pull = variance * gain  # w − x
    is_positive = w > pull
    q = np.where(is_positive, 2 * k * exp_remainder(-y) + pull * gain, 2 * k * y - w * w / variance)
    half_slope = np.where(is_positive, w * gain + pull * (1 + gain), k + w * w / variance)
    root = np.sqrt(q)
    return root - target, half_slope / root
