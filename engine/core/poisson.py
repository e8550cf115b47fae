"""Poisson probabilities as logarithms, right for any count and however far out in a tail.

Arguments broadcast, and a count need not be whole. SciPy's own tail underflows below 1e-308, and
at 5σ it is too small by 3% for a count of 1e7 and by 72% for 1e9.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv, gammaln, ndtri_exp, xlogy

from engine.core.arrays import Flags, Floats

ONE_SIGMA_LEVEL = math.erf(math.sqrt(0.5))

_SMALL_COUNT = 1000  # up to here the textbook formula and SciPy's tails keep 12 digits
_NEAR_UNDERFLOW = 1e-290


@np.errstate(all="ignore")
def half_deviance(count: ArrayLike, mean: ArrayLike) -> Floats:
    """d = k ln(k/ν) + ν − k, with d(0, ν) = ν and d(k, 0) = ∞."""
    k, nu = np.asarray(count, float), np.asarray(mean, float)
    gap = nu - k
    # Near ν = k the two terms almost cancel, and log1p keeps their difference.
    ln_ratio = np.where(gap > -0.5 * k, np.log1p(gap / k), np.log(nu / k))
    return np.where(k > 0, np.maximum(gap - k * ln_ratio, 0.0), nu)


@np.errstate(all="ignore")
def ln_pmf(count: ArrayLike, mean: ArrayLike) -> Floats:
    """ln f(k|ν) = −d(k, ν) + ln f(k|k), which does not cancel at large counts (Loader 2000)."""
    k, nu = np.asarray(count, float), np.asarray(mean, float)
    if k.max(initial=0) <= _SMALL_COUNT:
        return np.asarray(xlogy(k, nu) - nu - gammaln(k + 1))
    square = k * k
    stirling = (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * square)) / square) / square) / k
    at_own_mean = np.asarray(-0.5 * np.log(2 * np.pi * k) - stirling)
    few = k[k < 16]
    at_own_mean[k < 16] = xlogy(few, few) - few - gammaln(few + 1)
    return np.asarray(at_own_mean - half_deviance(k, nu))


def ln_upper_tail(count: ArrayLike, mean: ArrayLike) -> Floats:
    """ln Pr(N ≥ count).

    >>> round(float(ln_upper_tail(1000, 5.7)), 3)
    -4177.356
    """
    ln_tail, is_upper = _outer_tail(count, mean)
    return np.where(is_upper, ln_tail, _ln_complement(ln_tail))


def ln_lower_tail(count: ArrayLike, mean: ArrayLike) -> Floats:
    """ln Pr(N ≤ count)."""
    ln_tail, is_upper = _outer_tail(np.asarray(count, float) + 1, mean)
    return np.where(is_upper, _ln_complement(ln_tail), ln_tail)


def upper_tail_z(count: ArrayLike, mean: ArrayLike) -> Floats:
    """−Φ⁻¹(Pr(N ≥ count)), which stays finite in a deficit so deep that the tail rounds to 1."""
    ln_tail, is_upper = _outer_tail(count, mean)
    return np.asarray(np.where(is_upper, -1.0, 1.0) * ndtri_exp(ln_tail))


def garwood_interval(count: ArrayLike, level: float = ONE_SIGMA_LEVEL) -> tuple[Floats, Floats]:
    """The central interval for a Poisson mean (Garwood 1936): each tail holds (1 − level)/2.

    >>> [round(float(end), 2) for end in garwood_interval(0)]
    [0.0, 1.84]
    """
    k, tail = np.asarray(count, float), (1 - level) / 2
    lower = np.where(k > 0, gammaincinv(k, tail), 0.0)
    if k.max(initial=0) > _SMALL_COUNT:
        # SciPy inverts its own faulty upper tail. Z is so nearly linear in ν that Newton mends it.
        large = k > 100 * _SMALL_COUNT
        for _ in range(3):
            miss = upper_tail_z(k[large], lower[large]) + ndtri_exp(math.log(tail))
            lower[large] += miss * np.sqrt(lower[large])
    return lower, np.asarray(gammainccinv(k + 1, tail))


@np.errstate(all="ignore")
def _ln_complement(ln_p: Floats) -> Floats:
    return np.asarray(np.log1p(-np.exp(ln_p)))


@np.errstate(all="ignore")
def _outer_tail(count: ArrayLike, mean: ArrayLike) -> tuple[Floats, Flags]:
    """ln Pr(N ≥ k) where k > ν, and elsewhere ln Pr(N < k); and which of the two it is."""
    k, nu = np.broadcast_arrays(np.asarray(count, float), np.asarray(mean, float))
    is_upper = np.asarray(k > nu)
    far = (k > _SMALL_COUNT) & ((k - nu) ** 2 > 16 * k)
    tail = np.zeros(k.shape)
    for side, library_tail in ((is_upper, gammainc), (~is_upper & (k > 0), gammaincc)):
        near = side & ~far
        tail[near] = library_tail(k[near], nu[near])
    ln_tail = np.asarray(np.log(tail))
    remote = (tail < _NEAR_UNDERFLOW) & (k > 0) & (nu > 0)
    if remote.any():
        ln_tail[remote] = _ln_remote_tail(k[remote], nu[remote])
    return ln_tail, is_upper


def _ln_remote_tail(k: Floats, nu: Floats) -> Floats:
    """The outer tail beyond 4σ, as k f(k|ν) over a continued fraction summed from the bottom up.

    Upper, g = k − ν:      g + 1ν/(g+1 + 2ν/(g+2 + …))
    Lower, g = ν − k + 1:  g + 1(k−1)/(g+2 + 2(k−2)/(g+4 + …))
    """
    is_lower = (k <= nu).astype(float)
    gap, scale = np.abs(k - nu) + is_lower, np.minimum(k, nu)
    depth = int(min(6 + 400 * np.max(scale / gap / gap), 48))
    fraction = gap + depth * (1 + is_lower)
    for level in range(depth, 0, -1):
        fraction = (
            gap + (level - 1) * (1 + is_lower) + level * (scale - level * is_lower) / fraction
        )
    return np.asarray(ln_pmf(k, nu) + np.log(k / fraction))
