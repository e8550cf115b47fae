"""What is kept of toys that estimate a tail probability, with or without weights."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats, Indices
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
    histogram: Indices  # unweighted: the toys from each edge to the next, or beyond the last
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
            ln_weight = ln_squares = math.log(hits) if hits else -math.inf
        else:
            ln_weight, ln_squares = _ln_sum(ln_weights[hit]), _ln_sum(2 * ln_weights[hit])
        return cls(
            len(statistic),
            hits,
            ln_weight,
            ln_squares,
            float(statistic.sum()),
            np.bincount(bins, minlength=len(edges)),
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
            self.histogram + other.histogram,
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

    @np.errstate(divide="ignore")
    def ln_survival(self) -> Floats:
        """ln of the share of toys at or beyond each edge, whatever their weights."""
        return np.asarray(np.log(np.cumsum(self.histogram[::-1])[::-1] / self.toys))
