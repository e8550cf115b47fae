"""What an expected signal should give, and the exposure that a discovery would need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincinv

from engine.core.arrays import Floats
from engine.core.logspace import ln_any_of
from engine.core.poisson import half_deviance
from engine.core.probability import Probability, Sides
from engine.core.progress import Progress
from engine.pvalues.counting.backgrounds import Background
from engine.pvalues.counting.counts import LARGEST, Counts
from engine.pvalues.counting.likelihood import li_ma_z
from engine.pvalues.counting.origins import Origin, answer_rule
from engine.pvalues.counting.sensitivity import Trend
from engine.pvalues.counting.significance import local_significance

_EVERY_COUNT_UP_TO = 200


class Scaling(StrEnum):
    """What more exposure L does to the uncertainty."""

    STATISTICAL = "statistical"  # s√L: the control sample grows too
    SYSTEMATIC = "systematic"  # sL: the relative uncertainty stays

    def of(self, s: float, exposure: Floats) -> Floats:
        return s * (np.sqrt(exposure) if self is Scaling.STATISTICAL else exposure)


@dataclass(frozen=True, eq=False)
class _Staircase(Trend):
    """At small counts the median, and so the answer, moves in steps."""

    def reaches(self, threshold: Probability) -> float | None:
        passed = np.flatnonzero(self.ln_p[:_EVERY_COUNT_UP_TO] <= threshold.ln)
        return float(self.x[passed[0]]) if passed.size else super().reaches(threshold)


@dataclass(frozen=True)
class Forecast:
    now: Probability
    by_exposure: Mapping[Scaling, Trend]  # as a multiple of the present one


@dataclass(frozen=True)
class Expectation:
    median_count: int
    answer: Forecast  # the product's answer at the median count
    asimov: Forecast


@np.errstate(all="ignore")
def asimov_z(signal: ArrayLike, background: ArrayLike, uncertainty: ArrayLike = 0.0) -> Floats:
    """The asymptotic median significance of S on B ± s (Cowan 2012).

    It is Li and Ma's Z at n = S + B, τ = B/s² and m = τB, which does not cancel as s → 0.

    >>> round(float(asimov_z(5, 1)), 4)
    3.3913
    """
    b, s = np.asarray(background, float), np.asarray(uncertainty, float)
    n = b + np.asarray(signal, float)
    is_known = s * s < 1e-12 * b
    return np.where(is_known, np.sqrt(2 * half_deviance(n, b)), li_ma_z(n, (b / s) ** 2, b / s**2))


def expectation(
    signal: float, background: Background, trials: float
) -> Iterator[Expectation | Progress]:
    """The background must be above zero."""
    x, s, rule = background.estimate.x, background.estimate.s, background.answered_by
    mean = signal + x
    # The median of a Poisson count steps up to k where Q(k, mean) = ½.
    median = int(mean) + 1
    while median > 0 and gammaincinv(median, 0.5) > mean:
        median -= 1
    local = (yield from local_significance(median, background)).local
    now = Probability(float(ln_any_of(local.ln if local else 0.0, trials)))

    answer: dict[Scaling, Trend] = {}
    counts = np.rint(np.geomspace(_EVERY_COUNT_UP_TO, LARGEST, 180))
    counts = np.append(np.arange(1, _EVERY_COUNT_UP_TO), counts)
    steps = gammaincinv(counts, 0.5) / mean
    if s == 0:
        rule = Origin.GAUSSIAN  # all origins agree
    for scaling in Scaling if isinstance(rule, Origin) else ():
        c = Counts.of(counts, x * steps, scaling.of(s, steps))
        ln_p = yield from answer_rule(rule).ln_p_in_steps(c, Progress("Exposure", 0.5))
        answer[scaling] = _Staircase(steps, ln_any_of(ln_p, trials))

    def ln_asimov(exposure: Floats, scaling: Scaling) -> Floats:
        z = asimov_z(signal * exposure, x * exposure, scaling.of(s, exposure))
        return ln_any_of(Sides.ONE.ln_p(z), trials)

    exposures = np.geomspace(1e-3, LARGEST, 2000) / mean
    asimov = Forecast(
        Probability(float(ln_asimov(np.ones(1), Scaling.STATISTICAL)[0])),
        {scaling: Trend(exposures, ln_asimov(exposures, scaling)) for scaling in Scaling},
    )
    yield Expectation(median, Forecast(now, answer), asimov)
