"""Arithmetic on probabilities held as logarithms."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from engine.core.arrays import Floats

LN_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


@np.errstate(all="ignore")
def ln_total(ln_terms: Floats) -> Floats:
    """ln Σ eˣ along the last axis. (SciPy's logsumexp takes ten times as long on small arrays.)"""
    peak = np.maximum(ln_terms.max(axis=-1), np.finfo(float).min)
    return np.asarray(peak + np.log(np.exp(ln_terms - peak[..., None]).sum(axis=-1)))


@np.errstate(all="ignore")
def ln_difference(ln_larger: ArrayLike, ln_smaller: ArrayLike) -> Floats:
    """ln(eᵃ − eᵇ), and −∞ unless a > b."""
    gap = np.subtract(ln_smaller, ln_larger)
    return np.where(gap < 0, np.add(ln_larger, np.log(-np.expm1(gap))), -np.inf)


def ln_normal_between(low: Floats, high: Floats) -> Floats:
    """ln(Φ(high) − Φ(low)), from the nearer tail."""
    return ln_difference(log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high)))


@np.errstate(all="ignore")
def ln_any_of(ln_p: ArrayLike, trials: float) -> Floats:
    """ln(1 − (1 − p)^trials): the chance that one of so many independent trials does it (Šidák)."""
    ln = np.asarray(ln_p, float)
    if trials == 1:
        return ln
    direct = np.log(-np.expm1(trials * np.log1p(-np.exp(ln))))
    return np.asarray(np.where(ln < -600, ln + math.log(trials), direct))


def exp_remainder(t: Floats) -> Floats:
    """eᵗ − 1 − t, without cancellation at small t."""
    series = t * t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t / 120)))
    return np.where(np.abs(t) < 1e-3, series, np.expm1(t) - t)
