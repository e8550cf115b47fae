"""The Feldman-Cousins interval for a Gaussian mean that cannot be negative."""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri

from engine.core.arrays import Floats
from engine.core.logspace import LN_ROOT_TWO_PI
from engine.core.solvers import rising_root


def feldman_cousins_gaussian(measured: Floats, beta: float) -> tuple[Floats, Floats]:
    """The ends at confidence 1 − β, for a measurement u of unit error (Feldman and Cousins 1998).

    They are given as distances from u⁺ = max(u, 0), which keeps them exact for a huge u.

    >>> [round(float(end[0]), 2) for end in feldman_cousins_gaussian(np.array([-1.0]), 0.1)]
    [-0.0, 0.81]
    """
    reach = float(-ndtri(beta / 2))

    def excess_over_beta(a: Floats, da: Floats, b: Floats, db: Floats) -> tuple[Floats, Floats]:
        """ln((Φ(a) + Φ(b))/β) and its slope, from those of a and b."""
        ln_tails = np.logaddexp(log_ndtr(a), log_ndtr(b))
        scale = ln_tails + LN_ROOT_TWO_PI
        slope = da * np.exp(-a * a / 2 - scale) + db * np.exp(-b * b / 2 - scale)
        return ln_tails - math.log(beta), slope

    def at_lower(mean: Floats, u: Floats) -> tuple[Floats, Floats]:
        """Φ(L − u) + Φ(−(L² + (u − L)²)/2L) = β"""
        mirror, slope = u - mean - u * u / (2 * mean), u * u / (2 * mean * mean) - 1
        return excess_over_beta(mean - u, np.ones_like(u), mirror, slope)

    def at_upper(mean: Floats, u: Floats) -> tuple[Floats, Floats]:
        """Φ(u − U) + Φ(−√(U² − 2uU)) = β"""
        root = np.sqrt(mean * (mean - 2 * u))
        value, slope = excess_over_beta(u - mean, -np.ones_like(u), -root, (u - mean) / root)
        return -value, -slope

    lower = np.where(measured >= 2 * reach, -reach, -np.maximum(measured, 0))
    upper = np.full(measured.shape, reach)
    if (between := (measured > -ndtri(beta)) & (measured < 2 * reach)).any():
        u = measured[between]
        lower[between] = rising_root(at_lower, u + ndtri(beta), 0, u / 2, u) - u
    if (negative := measured < 0).any():
        u = measured[negative]
        start = reach**2 / (np.hypot(u, reach) - u)
        upper[negative] = rising_root(at_upper, start, 0, reach, u)
    return lower, upper
