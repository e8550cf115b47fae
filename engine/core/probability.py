"""Probabilities held as logarithms, and the two conventions for quoting them in σ."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
import scipy  # which loads scipy.special on first use, so the window's first paint need not wait
from numpy.typing import ArrayLike

from engine.core.arrays import Floats

LN_10 = math.log(10)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Sides(StrEnum):
    """5σ is 2.87e-7 one-sided, and 5.73e-7 two-sided as in Demortier (2006)."""

    ONE = "one-sided"
    TWO = "two-sided"

    @property
    def _ln_tails(self) -> float:
        return 0.0 if self is Sides.ONE else math.log(2)

    def z(self, ln_p: ArrayLike) -> Floats:
        """Z = −Φ⁻¹(p), or −Φ⁻¹(p/2) if two-sided."""
        return np.asarray(0.0 - scipy.special.ndtri_exp(np.asarray(ln_p) - self._ln_tails))

    def ln_p(self, z: ArrayLike) -> Floats:
        """The inverse of `z`."""
        return np.asarray(np.minimum(scipy.special.log_ndtr(-np.asarray(z)) + self._ln_tails, 0.0))


@dataclass(frozen=True, order=True)
class Probability:
    """A probability that never underflows.

    >>> Probability.from_z(5).text()
    '2.9 × 10⁻⁷'
    >>> Probability(-10230.0).sigma_text(Sides.ONE)
    '143.0σ'
    """

    ln: float

    def __post_init__(self) -> None:
        if math.isnan(self.ln):
            raise ArithmeticError("a probability came out as NaN")
        # Sums, bounds and estimates can pass 1.
        object.__setattr__(self, "ln", min(float(self.ln), 0.0))

    @classmethod
    def from_p(cls, p: float) -> Self:
        return cls(-math.inf if p == 0 else math.log(p))

    @classmethod
    def from_z(cls, z: float, sides: Sides = Sides.ONE) -> Self:
        return cls(float(sides.ln_p(z)))

    @property
    def p(self) -> float:
        return math.exp(self.ln)

    @property
    def log10(self) -> float:
        return self.ln / LN_10

    @property
    def is_excess(self) -> bool:
        return self.ln < math.log(0.5)

    def z(self, sides: Sides = Sides.ONE) -> float:
        return float(sides.z(self.ln))

    def text(self, digits: int = 2) -> str:
        return power_of_ten_text(self.log10, digits)

    def sigma_text(self, sides: Sides, decimals: int = 1) -> str:
        if not self.is_excess:
            return "no excess"
        return "∞σ" if self.ln == -math.inf else f"{self.z(sides):.{decimals}f}σ"


def superscript(exponent: int) -> str:
    return str(exponent).translate(_SUPERSCRIPTS)


def power_of_ten_text(log10: float, digits: int = 2) -> str:
    """Write 10^log10 to so many significant digits, however large or small it is."""
    if math.isinf(log10):
        return "0" if log10 < 0 else "∞"
    exponent = math.floor(log10)
    mantissa = round(10 ** (log10 - exponent), digits - 1)
    if mantissa >= 10:
        mantissa, exponent = 1.0, exponent + 1
    if -3 <= exponent < 4:
        return f"{mantissa * 10**exponent:.{max(digits - 1 - exponent, 0)}f}"
    return f"{mantissa:.{digits - 1}f} × 10{superscript(exponent)}"
