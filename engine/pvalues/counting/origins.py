"""Where an uncertainty comes from, and the rule that turns that into one answer.

What "± s" means matters more than the choice of method: 25 over 4 ± 2 is 5.0σ if s is a Gaussian
measurement's, and 3.9σ if the 4 was a control count.
"""

from enum import StrEnum
from functools import cache

import numpy as np

from engine.core.arrays import Floats
from engine.pvalues.counting.counts import Counts
from engine.pvalues.counting.methods import METHODS, Method


class Origin(StrEnum):
    UNKNOWN = "unknown"
    GAUSSIAN = "gaussian"
    COUNT = "count"
    FACTOR = "factor"

    @property
    def in_play(self) -> tuple["Origin", ...]:
        return tuple(METHOD_FOR) if self is Origin.UNKNOWN else (self,)

    @property
    def method_ids(self) -> tuple[str, ...]:
        return (*(METHOD_FOR[origin] for origin in self.in_play), FLOOR)


METHOD_FOR = {
    Origin.GAUSSIAN: "calibrated_likelihood_ratio",
    Origin.COUNT: "conditioning",
    Origin.FACTOR: "prior_predictive_lognormal",
}
# As s → 0 the calibrated value tends to the mid-p value, so without this floor a small uncertainty
# would raise the significance.
FLOOR = "known_background"


@cache
def answer_rule(origin: Origin) -> Method:
    """The largest p-value among the origin's methods that are defined."""

    def largest(c: Counts) -> Floats:
        return np.asarray(np.fmax.reduce([METHODS[name].ln_p(c) for name in origin.method_ids]))

    limit = METHODS[FLOOR].limit if origin is Origin.COUNT else None
    return Method("answer", "The answer", largest, limit=limit, batch=40)
