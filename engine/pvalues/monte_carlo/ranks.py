"""What is kept of toys: how many reach the data's statistic from each side."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.pvalues.monte_carlo.statistics import Tail

MOST_KEPT = 100_000  # statistics, over all the points, for the plot


def rank_p(above: Indices, below: Indices, toys: int, tail: Tail) -> Floats:
    """(R + 1)/(m + 1), where R includes ties. For both tails, twice the smaller."""
    if tail is Tail.BOTH:
        return np.asarray(np.minimum(2 * (np.minimum(above, below) + 1) / (toys + 1), 1.0))
    return np.asarray(((above if tail is Tail.UPPER else below) + 1) / (toys + 1))


@dataclass(frozen=True, eq=False)
class Ranks:
    """Every array has a row for each parameter point at which toys are drawn."""

    tail: Tail
    toys: int
    above: Indices  # toys at or above the data's statistic
    below: Indices
    undefined: Indices
    kept: Floats  # the statistics of the first toys

    @classmethod
    def of(cls, statistics: Floats, observed: float, tolerance: Floats, tail: Tail) -> Self:
        """An undefined statistic counts on both sides, so that it can only weaken a claim."""
        toys = statistics.shape[-1]
        return cls(
            tail,
            toys,
            toys - np.count_nonzero(statistics < observed - tolerance, axis=-1),
            toys - np.count_nonzero(statistics > observed + tolerance, axis=-1),
            np.count_nonzero(np.isnan(statistics), axis=-1),
            statistics[:, : MOST_KEPT // len(statistics)],
        )

    def __add__(self, other: Self) -> Self:
        room = MOST_KEPT // len(self.kept) - self.kept.shape[1]
        return type(self)(
            self.tail,
            self.toys + other.toys,
            self.above + other.above,
            self.below + other.below,
            self.undefined + other.undefined,
            np.hstack([self.kept, other.kept[:, :room]]) if room else self.kept,
        )

    @property
    def p_values(self) -> Floats:
        return rank_p(self.above, self.below, self.toys, self.tail)

    @property
    def worst(self) -> int:
        """The point with the largest p."""
        return int(self.p_values.argmax())

    @property
    def p(self) -> float:
        """The supremum. Each tail has its own, so a peak between two points is not missed."""
        return float(rank_p(self.above.max(), self.below.max(), self.toys, self.tail))

    @property
    def reached(self) -> int:
        """R."""
        above, below = int(self.above.max()), int(self.below.max())
        return {Tail.UPPER: above, Tail.LOWER: below, Tail.BOTH: min(above, below)}[self.tail]

    @property
    def ties(self) -> int:
        return int((self.above + self.below - self.undefined)[self.worst]) - self.toys

    @property
    def error(self) -> float:
        """The binomial standard error of p, with one toy added on each side so it is never 0."""
        share = (self.reached + 1) / (self.toys + 2)
        return (1 + (self.tail is Tail.BOTH)) * math.sqrt(share * (1 - share) / self.toys)

    @property
    def relative_error(self) -> float:
        return self.error / self.p
