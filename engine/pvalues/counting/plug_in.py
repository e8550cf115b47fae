"""P-values that put an estimate in place of the background."""

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.logspace import LN_ROOT_TWO_PI
from engine.core.poisson import ln_pmf, ln_upper_tail, upper_tail_z
from engine.core.solvers import rising_root
from engine.pvalues.counting.counts import Counts, null_estimate, null_shift
from engine.pvalues.counting.rejection import boundary_of_fit, ln_rejection


def known_background(c: Counts) -> Floats:
    """p = Q(n, x): the uncertainty is ignored."""
    return ln_upper_tail(c.n, c.x)


def plug_in(c: Counts) -> Floats:
    """p = Q(n, ν̂) (eq. 14)."""
    return ln_upper_tail(c.n, null_estimate(c.n, c.x, c.s))


def adjusted_plug_in(c: Counts) -> Floats:
    """The chance, at ν = ν̂, that a fresh experiment has a plug-in p-value as small as this one."""
    estimate = null_estimate(c.n, c.x, c.s)
    z, ln_excess = upper_tail_z(c.n, estimate), np.log(c.n / estimate)

    def boundary(k: Floats, rows: Indices) -> Floats:
        start = ln_excess[rows] * np.sqrt(c.n[rows] / k)
        limit = np.log1p((z[rows] ** 2 + 10) / k) + 1
        root = rising_root(_z_above, start, -limit, 200, k, z[rows], tolerance=1e-6)
        return boundary_of_fit(c, k, root, rows)

    shift = null_shift(c.n, c.x, c.s, estimate)
    edge = c.n + estimate - c.x
    # In a deficit xₖ falls at first, which matters up to ν of about 125.
    return ln_rejection(c, boundary, shift, np.ones(c.n.size), edge, terms=160)


def _z_above(ln_excess: Floats, k: Floats, observed: Floats) -> tuple[Floats, Floats]:
    """How far the Z of Q(k, w) is above the observed one, and its slope in ln(k/w)."""
    w = k * np.exp(-ln_excess)
    z = upper_tail_z(k, w)
    # Far out, f/φ(z) is a ratio of two minute numbers, and its limit is the better guide.
    exact = k * np.exp(ln_pmf(k, w) + z * z / 2 + LN_ROOT_TWO_PI)
    return z - observed, np.where(np.abs(z) < 1000, exact, (k - w + (w > k)) / z)
