"""Can a p-value be trusted? How often each method would give one as small with no signal."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.pvalues.counting.backgrounds import Estimate
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.origins import Origin, answer_rule
from engine.pvalues.counting.regions import TOLERANCE, Question, ln_rates
from engine.pvalues.counting.remeasurement import remeasurements

LIBERAL_ABOVE, CONSERVATIVE_BELOW = 1.2, 0.8
SMALLEST_RESOLVED_RATIO = 1e-4
LN_SMALLEST_LEVEL = math.log(1e-300)
_BACKGROUNDS = 15


class Calibration(StrEnum):
    EXACT = "exact"
    CONSERVATIVE = "conservative"
    LIBERAL = "liberal"


@dataclass(frozen=True)
class FalseAlarms:
    """The worst rate over the origins in play and the 95% interval of ν under the null."""

    nominal: Probability
    actual: Probability
    origin: Origin
    background: float

    @property
    def ln_ratio(self) -> float:
        return self.actual.ln - self.nominal.ln

    @property
    def calibration(self) -> Calibration:
        if self.ln_ratio > math.log(LIBERAL_ABOVE):
            return Calibration.LIBERAL
        is_low = self.ln_ratio < math.log(CONSERVATIVE_BELOW)
        return Calibration.CONSERVATIVE if is_low else Calibration.EXACT


def has_rate(ln_p: float) -> bool:
    """Rates are worked out for an excess, down to p = 1e-300."""
    return LN_SMALLEST_LEVEL < ln_p < math.log(0.5)


def false_alarms(
    observed: int, estimate: Estimate, rule: Origin | None, beta: float
) -> Iterator[Mapping[str, FalseAlarms | None] | Progress]:
    """A growing table by method: the answer (if it follows a `rule`) first, and the variants last.

    A calibrated method's rate at ν̂ is its own p-value by construction, which proves nothing. Hence
    the worst rate over the backgrounds that the data allow.
    """
    methods = sorted(METHODS.values(), key=lambda method: (method.variant, -method.batch))
    methods = [answer_rule(rule), *methods] if rule else methods
    c = replace(estimate.counts(observed, beta), tolerance=TOLERANCE)
    models = remeasurements(estimate)
    grids = [np.linspace(*model.null_interval(observed), _BACKGROUNDS) for model in models.values()]
    table: dict[str, FalseAlarms | None] = {}
    for done, method in enumerate(methods):
        table[method.id] = None
        ln_level = float(method.ln_p_before_beta(c)[0])
        if models and has_rate(ln_level):
            progress = Progress("False alarms", done / len(methods))
            yield progress
            questions = [
                Question(model, ln_level, grid, 0 * grid)
                for model, grid in zip(models.values(), grids, strict=True)
            ]
            rates = np.array((yield from ln_rates(method, questions, beta, progress)))
            origin, at = np.unravel_index(rates.argmax(), rates.shape)
            nominal = Probability(
                np.logaddexp(ln_level, math.log(beta) if method.adds_beta else -np.inf)
            )
            worst = Probability(rates[origin, at]), list(models)[origin], float(grids[origin][at])
            table[method.id] = FalseAlarms(nominal, *worst)
        yield dict(table)
