"""The counting experiment of Demortier, "Setting the Scene for P Values" (Banff 2006).

A count N ~ Poisson(ν + μ) is observed as n, and the background ν ≥ 0 is measured as
X ~ Normal(ν, s), observed as x, which may be negative. The test is μ = 0 against μ > 0.
f(k|ν) is the Poisson probability, Q(n, ν) = Pr(N ≥ n | ν), and x⁺ = max(x, 0).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from engine.core.arrays import Flags, Floats, Indices

SIX_SIGMA_BETA = float(2 * ndtr(-6.0))
LARGEST = 10**12  # of a count, a background or an uncertainty
SMALLEST = 1e-20  # other than zero


@dataclass(frozen=True, eq=False)
class Counts:
    """Any number of experiments, one to an element. Every method works on all of them at once."""

    n: Floats
    x: Floats
    s: Floats
    ratio: Floats  # τ, where x is known to be a control count over τ; elsewhere NaN
    beta: float = SIX_SIGMA_BETA  # for the confidence-interval methods
    tolerance: float = 1e-7  # relative, for the methods that maximise over ν

    @classmethod
    def of(
        cls,
        n: ArrayLike,
        x: ArrayLike,
        s: ArrayLike,
        ratio: ArrayLike = np.nan,
        beta: float = SIX_SIGMA_BETA,
    ) -> Self:
        table = np.empty((4, *np.broadcast(n, x, s, ratio).shape))
        table[0], table[1], table[2], table[3] = n, x, s, ratio
        lines = table.reshape(4, table.size // 4)
        return cls(lines[0], lines[1], lines[2], lines[3], beta)

    def __getitem__(self, rows: Flags | Indices | slice) -> Self:
        return replace(self, n=self.n[rows], x=self.x[rows], s=self.s[rows], ratio=self.ratio[rows])


def size_fault(value: float) -> str:
    """Why a number of events is beyond what the methods are tested for; empty if it is not."""
    if not abs(value) <= LARGEST:
        return f"must be a number of at most {LARGEST:g} in size"
    return f"must be 0, or at least {SMALLEST:g} in size" if 0 < abs(value) < SMALLEST else ""


@np.errstate(all="ignore")
def null_estimate(n: Floats, x: Floats, s: Floats) -> Floats:
    """ν̂ = h + √(h² + n s²) with h = (x − s²)/2: the best fit to both n and x if μ = 0 (eq. 13)."""
    h, product = (x - s * s) / 2, n * s * s
    root = np.sqrt(h * h + product)
    return np.where(h >= 0, h + root, product / (root - h))


@np.errstate(all="ignore")
def null_shift(n: Floats, x: Floats, s: Floats, estimate: Floats) -> Floats:
    """(ν̂ − x⁺)/s, in a form that survives a tiny s."""
    return np.where(x > 0, s * (n - x) / (estimate + s * s), np.where(s > 0, estimate / s, 0.0))
