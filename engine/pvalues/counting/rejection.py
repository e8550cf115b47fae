"""The chance that a fresh (N, X) is at least as extreme as the one observed, without toys.

For each count k, a statistic reaches its observed value when X ≤ xₖ. So the chance is

    Σₖ f(k|ν) Φ((xₖ − ν)/s).

Backgrounds are handled as shifts (ν − x⁺)/s, so that a tiny s is not lost to rounding.
"""

import numpy as np
from scipy.special import log_ndtr

from engine.core.arrays import Floats, Indices
from engine.core.logspace import ln_normal_between
from engine.core.poisson import ln_pmf, ln_upper_tail
from engine.core.quadrature import Batched, ln_sum
from engine.pvalues.counting.counts import Counts


@np.errstate(all="ignore")
def ln_rejection(
    c: Counts, boundary: Batched, shift: Floats, first: Floats, edge: Floats, terms: int = 40
) -> Floats:
    """The sum from k = `first`, for `boundary(k, rows)` = (xₖ − x⁺)/s.

    `edge` is roughly the count at which xₖ passes ν. Up to ν = `terms` every term is added; above
    it, xₖ must rise over the counts that matter.
    """
    nu = np.maximum(np.maximum(c.x, 0) + c.s * shift, 0)
    # A step in Φ that is narrower than f leaves a long tail of terms. Summed by parts, as
    # Σ Q(k, ν) (Φₖ − Φₖ₋₁), they make a bump as narrow as the step.
    by_parts = (nu > terms) & (c.s**2 < nu)
    ln_p = np.empty(nu.size)

    if (direct := np.flatnonzero(~by_parts)).size:

        def ln_term(k: Floats, lines: Indices) -> Floats:
            rows = direct[lines]
            return np.asarray(ln_pmf(k, nu[rows]) + log_ndtr(boundary(k, rows) - shift[rows]))

        centre = np.maximum(nu + np.maximum(edge - nu, 0) * nu / (nu + c.s**2), first)[direct]
        reach = 9 * np.sqrt(centre) + 4
        ln_p[direct] = ln_sum(ln_term, centre - reach, centre + reach + 12, first[direct], terms)

    if (stepped := np.flatnonzero(by_parts)).size:

        def ln_step(k: Floats, lines: Indices) -> Floats:
            rows = stepped[lines]
            before, after = np.hsplit(boundary(np.hstack([k - 1, k]), rows) - shift[rows], 2)
            return ln_upper_tail(k, nu[rows]) + ln_normal_between(before, after)

        start = np.maximum(first, np.floor(nu - 8 * np.sqrt(nu)))[stepped]
        at_start = boundary(start[:, None], stepped[:, None])[:, 0] - shift[stepped]
        centre = edge - np.maximum(edge - nu, 0) * c.s**2 / (nu + c.s**2)
        centre, reach = np.maximum(centre[stepped], start), 10 * c.s[stepped] + 8
        steps = ln_sum(ln_step, centre - reach, centre + reach, start + 1, terms)
        ln_p[stepped] = np.logaddexp(ln_upper_tail(start, nu[stepped]) + log_ndtr(at_start), steps)
    return ln_p


def boundary_of_fit(c: Counts, k: Floats, ln_excess: Floats, rows: Indices) -> Floats:
    """(xₖ − x⁺)/s for the xₖ = w + s²(1 − k/w) at which the null fit is w = k exp(−ln_excess)."""
    x, s = c.x[rows], c.s[rows]
    top = np.maximum(x, 0)
    boundary = (k * np.exp(-ln_excess) - top) / s - s * np.expm1(ln_excess)
    return np.where(k == c.n[rows], (x - top) / s, boundary)
