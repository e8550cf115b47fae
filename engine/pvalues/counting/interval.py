"""The confidence-interval methods (eq. 15): p = β + the largest p(ν) over a 1 − β interval for ν.

These functions give that largest p(ν). The interval is Feldman and Cousins's.
"""

import numpy as np
from scipy.special import log_ndtr

from engine.core.arrays import Floats, Indices
from engine.core.bounded_mean import feldman_cousins_gaussian
from engine.core.poisson import ln_pmf, ln_upper_tail
from engine.core.quadrature import ln_sum
from engine.core.solvers import maximum
from engine.pvalues.counting.counts import Counts
from engine.pvalues.counting.rejection import ln_rejection

# p(ν) ripples with the integer counts on the scale s, and near ν = 0 it can turn on any scale.
_RIPPLING_SCAN = np.concatenate([[0], np.geomspace(1e-4, 0.015, 5), np.linspace(0, 1, 37)[1:]])


def background_interval(c: Counts) -> tuple[Floats, Floats]:
    lower, upper = feldman_cousins_gaussian(c.x / c.s, c.beta)
    top = np.maximum(c.x, 0)
    return np.maximum(top + c.s * lower, 0), top + c.s * upper


def by_count(c: Counts) -> Floats:
    """The statistic is N, so p(ν) = Q(n, ν), which is largest at the upper end."""
    return ln_upper_tail(c.n, background_interval(c)[1])


def by_excess(c: Counts) -> Floats:
    """The statistic is N − X, as in Table 6."""
    zero = np.zeros(c.n.size)
    return _ln_largest_tail(c, c.x, w=zero, added_variance=zero + 1, first=zero)


def by_wald(c: Counts) -> Floats:
    """The statistic is W = max(0, N − X⁺)/√N, which needs N ≥ W². At W = 0, p = 1."""
    ln_p = np.zeros(c.n.size)
    known, uncertain = (c.n > c.x) & (c.s == 0), (c.n > c.x) & (c.s > 0)
    ln_p[known] = ln_upper_tail(c.n[known], c.x[known])
    c = c[uncertain]
    top = np.maximum(c.x, 0)
    w_squared = (c.n - top) * ((c.n - top) / c.n)
    first = np.ceil(w_squared * (1 - 1e-15))
    ln_p[uncertain] = _ln_largest_tail(c, top, np.sqrt(w_squared), np.zeros(top.size), first)
    return ln_p


def by_textbook_wald(c: Counts) -> Floats:
    """The statistic is W = (N − X)/√(N + s²)."""
    w = (c.n - c.x) / np.sqrt(c.n + c.s**2)
    return _ln_largest_tail(c, c.x, w, c.s**2, first=np.zeros(c.n.size))


def _ln_largest_tail(
    c: Counts, measured: Floats, w: Floats, added_variance: Floats, first: Floats
) -> Floats:
    """For a statistic with xₖ = k − w√(k + added_variance) from k = first, and xₙ = measured."""
    top = np.maximum(c.x, 0)
    # Up to this count xₖ falls, and the terms have a second peak.
    turn = np.maximum(np.ceil(np.maximum(w, 0) ** 2 / 4 - added_variance), first)

    def boundary(k: Floats, rows: Indices) -> Floats:
        n, added = c.n[rows], added_variance[rows]
        slope = 1 - w[rows] / (np.sqrt(k + added) + np.sqrt(n + added))
        return np.asarray(((k - n) * slope + (measured - top)[rows]) / c.s[rows])

    def ln_tail(grid: Floats, lines: Indices) -> Floats:
        rows, shift = np.broadcast_to(lines, grid.shape).ravel(), grid.ravel()
        nu = np.maximum(top[rows] + c.s[rows] * shift, 0)
        half_w, added = w[rows] / 2, added_variance[rows]
        edge = nu + 2 * half_w * (half_w + np.sqrt(half_w**2 + nu + added))
        edge += (w[rows] == 0) * (c.n - measured)[rows]
        ln_p = ln_rejection(c[rows], lambda k, at: boundary(k, rows[at]), shift, turn[rows], edge)
        if (falling := np.flatnonzero((turn > first)[rows])).size:

            def ln_early_term(k: Floats, line: Indices) -> Floats:
                at = falling[line]
                ln_term = ln_pmf(k, nu[at]) + log_ndtr(boundary(k, rows[at]) - shift[at])
                return np.where(k < turn[rows[at]], ln_term, -np.inf)

            end = turn[rows[falling]]
            early = ln_sum(ln_early_term, 0 * end, np.minimum(end, 2 * nu[falling] + 32), 0)
            ln_p[falling] = np.logaddexp(ln_p[falling], early)
        return ln_p.reshape(grid.shape)

    lower, upper = feldman_cousins_gaussian(c.x / c.s, c.beta)
    return maximum(ln_tail, lower[:, None] + (upper - lower)[:, None] * _RIPPLING_SCAN, c.tolerance)
