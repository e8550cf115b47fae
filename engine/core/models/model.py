"""What a statistical model offers.

Values lie along the last axis, so an array of shape (toys, n) is a batch of samples. Each parameter
broadcasts against it: a number, or one per sample with shape (toys, 1).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, logit

from engine.core.arrays import Flags, Floats
from engine.core.errors import InputError

Theta: TypeAlias = Sequence[Floats]


class Bounds(NamedTuple):
    """The values that a parameter may take. If they are equal, it is fixed."""

    low: float
    high: float

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high

    def clip(self, value: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(value, self.low), self.high))


class Domain(Enum):
    """Open ends are held just off their limits, so that an estimate is always usable."""

    REAL = Bounds(-math.inf, math.inf)
    POSITIVE = Bounds(1e-150, math.inf)
    PROBABILITY = Bounds(1e-150, 1 - 2**-53)

    def to_line(self, value: Floats) -> Floats:
        """The coordinate in which the domain is the whole real line: θ, ln θ or logit θ."""
        if self is Domain.REAL:
            return value
        return np.asarray(np.log(value) if self is Domain.POSITIVE else logit(value))

    def from_line(self, coordinate: Floats) -> Floats:
        if self is Domain.REAL:
            return coordinate
        return np.asarray(np.exp(coordinate) if self is Domain.POSITIVE else expit(coordinate))


@dataclass(frozen=True)
class Parameter:
    name: str
    symbols: tuple[str, ...]  # what a formula may call it
    domain: Domain


class Model:
    """Independent values. A model without parameters needs only `check`, `draw` and `cdf`."""

    title: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()

    def check(self, values: Floats) -> None:
        """Raise an InputError for a value that the model cannot give."""

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        raise NotImplementedError

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        """Pr(X ≤ x)."""
        raise NotImplementedError

    def survival(self, x: Floats, theta: Theta) -> Floats:
        """Pr(X > x)."""
        return 1 - self.cdf(x, theta)

    def estimate(self, values: Floats, bounds: Sequence[Bounds]) -> Theta:
        """The parameters that fit each sample best, within their bounds."""
        return ()

    def ln_likelihood(self, sample: Floats, theta: Theta) -> Floats:
        """ln L of one sample at any array of θ, up to a term that does not depend on θ."""
        raise NotImplementedError

    def intervals(self, sample: Floats, bounds: Sequence[Bounds], beta: float) -> list[Bounds]:
        """For each parameter, an exact central interval that misses it with chance at most β.

        Of the bounds, it uses only which parameters are fixed, and where.
        """
        raise NotImplementedError

    def draw_alike(
        self, rng: np.random.Generator, sample: Floats, bounds: Sequence[Bounds], toys: int
    ) -> Floats:
        """Samples that share this one's sufficient statistic for the parameters not fixed.

        Their distribution does not depend on those parameters.
        """
        raise NotImplementedError

    def _refuse(self, values: Floats, impossible: Flags, rule: str) -> None:
        if impossible.any():
            at = int(impossible.argmax())
            raise InputError(
                f"value {at + 1:,} of the data is {values[at]:.10g}, but the {self.title} model "
                f"gives only {rule}"
            )


def mean_of(values: Floats) -> Floats:
    """The mean of each sample, keeping its axis. einsum sums short rows several times faster."""
    return np.asarray(np.einsum("...i->...", values)[..., None] / values.shape[-1])


def squares_of(values: Floats) -> Floats:
    """Σx² of each sample, keeping its axis."""
    return np.asarray(np.einsum("...i,...i->...", values, values)[..., None])
