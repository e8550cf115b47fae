"""What is kept of toys that estimate a tail probability, with or without weights."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.probability import Probability

LIMIT_LEVEL = 0.95


def _ln_sum(ln_values: Floats) -> float:
    return float(np.logaddexp.reduce(ln_values, initial=-np.inf))


@dataclass(frozen=True, eq=False)
class TailTally:
    toys: int
    hits: int  # toys at or beyond the observed statistic
    ln_weight: float  # ln Σw over the hits
    ln_squares: float  # ln Σw²
    statistic_sum: float  # unweighted
    ln_histogram: Floats  # ln Σw for the toys from each edge to the next, or beyond the last
    retried: int
    failed: int

    @classmethod
    def of(
        cls,
        statistic: Floats,
        threshold: float,
        edges: Floats,
        *,
        ln_weights: Floats | None = None,
        retried: Flags | None = None,
        failed: Flags | None = None,
    ) -> Self:
        """A failed toy counts as a hit, so that failures can only weaken a claim."""
        hit = statistic >= threshold if failed is None else (statistic >= threshold) | failed
        hits = int(hit.sum())
        bins = np.maximum(np.searchsorted(edges, statistic, side="right") - 1, 0)
        if ln_weights is None:
            with np.errstate(divide="ignore"):
                ln_weight = ln_squares = float(np.log(hits))
                ln_histogram = np.log(np.bincount(bins, minlength=len(edges)))
        else:
            ln_weight, ln_squares = _ln_sum(ln_weights[hit]), _ln_sum(2 * ln_weights[hit])
            ln_histogram = np.full(len(edges), -np.inf)
            np.logaddexp.at(ln_histogram, bins, ln_weights)
        return cls(
            len(statistic),
            hits,
            ln_weight,
            ln_squares,
            float(statistic.sum()),
            ln_histogram,
            0 if retried is None else int(retried.sum()),
            0 if failed is None else int(failed.sum()),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.toys + other.toys,
            self.hits + other.hits,
            float(np.logaddexp(self.ln_weight, other.ln_weight)),
            float(np.logaddexp(self.ln_squares, other.ln_squares)),
            self.statistic_sum + other.statistic_sum,
            np.logaddexp(self.ln_histogram, other.ln_histogram),
            self.retried + other.retried,
            self.failed + other.failed,
        )

    @property
    def is_limit(self) -> bool:
        return self.hits == 0

    @property
    def p(self) -> Probability:
        """Σw/N. With no hit it is never 0, but the upper limit 1 − 0.05^(1/N), about 3/N."""
        if self.is_limit:
            return Probability.from_p(-math.expm1(math.log1p(-LIMIT_LEVEL) / self.toys))
        return Probability(self.ln_weight - math.log(self.toys))

    @property
    def effective_hits(self) -> float:
        """(Σw)²/Σw²: the number of equal weights that would be as precise."""
        return 0.0 if self.is_limit else math.exp(2 * self.ln_weight - self.ln_squares)

    @property
    def relative_error(self) -> float:
        """The standard error of p over p. It is never 0, even if every toy is a hit."""
        if self.is_limit:
            return 1.0
        return math.sqrt(max(1 / self.effective_hits - 1 / self.toys, self.toys**-2.0))

    @property
    def mean_statistic(self) -> float:
        return self.statistic_sum / self.toys

    def ln_survival(self) -> Floats:
        """ln Pr(statistic ≥ edge), for each edge."""
        return np.logaddexp.accumulate(self.ln_histogram[::-1])[::-1] - math.log(self.toys)
