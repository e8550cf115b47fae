"""Does the model describe the data?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from engine.core.arrays import Floats
from engine.core.poisson import half_deviance, ln_lower_tail, ln_pmf, ln_upper_tail
from engine.core.probability import Sides


@dataclass(frozen=True)
class Goodness:
    deviance: float
    expected: float  # the deviance of a true model with as many parameters
    p: float


def bin_significances(counts: Floats, means: Floats) -> Floats:
    """Each bin's Poisson tail as a signed, one-sided Z; 0 where that tail holds over half.

    Choudalakis and Casadei, Eur. Phys. J. Plus 127 (2012) 25.
    """
    ln_p = np.where(counts > means, ln_upper_tail(counts, means), ln_lower_tail(counts, means))
    return np.asarray(np.sign(counts - means) * np.maximum(Sides.ONE.z(ln_p), 0))


def deviance_moments(means: Floats) -> tuple[Floats, Floats]:
    """The exact mean and variance of each bin's Poisson deviance; by series above 40 events."""
    inverse = 1 / np.maximum(means, 40)
    mean = 1 + inverse / 6 + inverse**2 / 6
    variance = 2 + 2 * inverse / 3 + 4 * inverse**2 / 3
    small = means < 40
    first, second = np.zeros((2, small.sum()))
    for counts in np.arange(100.0).reshape(5, -1, 1):
        chance = np.exp(ln_pmf(counts, means[small]))
        deviance = 2 * half_deviance(counts, means[small])
        first += (chance * deviance).sum(axis=0)
        second += (chance * deviance**2).sum(axis=0)
    mean[small], variance[small] = first, second - first**2
    return mean, variance


def goodness_of_fit(counts: Floats, means: Floats, parameters: int) -> Goodness:
    """Refer the deviance D to the scaled χ² that has its mean E and variance V.

    That is, 2ED/V has 2E²/V degrees of freedom. Unlike plain χ², this holds in sparse bins.
    """
    means = np.maximum(means, 1e-100)
    deviance = float(2 * half_deviance(counts, means).sum())
    mean, variance = (float(moment.sum()) for moment in deviance_moments(means))
    left = max(1 - parameters / mean, 0.05)
    scale = 2 * mean / variance
    return Goodness(deviance, mean * left, float(chdtrc(scale * mean * left, scale * deviance)))
