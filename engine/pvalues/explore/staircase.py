"""The p-value of a discrete statistic is subuniform (Rougier 2015, Theorem 6.2 and Figure 6.1)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from engine.core.analysis import Analysis, Part, Results, Slot
from engine.core.arrays import Floats
from engine.core.poisson import ln_lower_tail, ln_pmf, ln_upper_tail
from engine.core.probability import Probability
from engine.core.spec import Input, Number


@dataclass(frozen=True, eq=False)
class Steps:
    """The counts that matter, from the most extreme to the least."""

    counts: Floats
    ln_chance: Floats
    ln_p: Floats
    rejected: int  # how many of them have p ≤ α

    @property
    def rate(self) -> Probability:
        """Pr(p ≤ α), which is the largest attainable p-value that is at most α."""
        return Probability(self.ln_p[self.rejected - 1] if self.rejected else -math.inf)


def steps(mean: float, tail: str, level: float) -> Steps:
    """p = Pr(N ≥ n) or Pr(N ≤ n) for N ~ Poisson(mean).

    >>> steps(2.5, "upper", 0.05).rate.text()
    '0.042'
    """
    reach = 8 * math.sqrt(mean) + 20  # beyond the least level
    counts = np.arange(max(math.floor(mean - reach), 0), math.ceil(mean + reach), dtype=float)
    if tail == "upper":
        counts = counts[::-1]
    ln_p = (ln_upper_tail if tail == "upper" else ln_lower_tail)(counts, mean)
    return Steps(counts, ln_pmf(counts, mean), ln_p, int(np.sum(ln_p <= math.log(level))))


STEPS = Slot[Steps]("steps")


class Staircase(Analysis):
    """How often is the p-value of a count at most α?"""

    kind: Literal["staircase"] = "staircase"
    mean: Annotated[
        Number,
        Field(ge=1e-6, le=1e5),
        Input("Poisson mean", "The count expected under the null.", "events"),
    ] = 2.5
    tail: Annotated[
        Literal["lower", "upper"],
        Input(
            "Tail",
            "Which counts are extreme. Rougier's figure has the lower tail.",
            choices={"lower": "Deficit: Pr(N ≤ n)", "upper": "Excess: Pr(N ≥ n)"},
        ),
    ] = "lower"
    level: Annotated[
        Number,
        Field(ge=1e-12, le=0.999),
        Input("Level α", "The nominal rate. It can also be dragged."),
    ] = 0.25

    def parts(self, results: Results) -> Iterator[Part]:
        yield Part(STEPS, steps, (self.mean, self.tail, self.level))
