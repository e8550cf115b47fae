"""Test statistics, each for a batch of toys at once: (toys, n) values give (toys,) numbers.

With θ estimated from each toy they are statistics; at a given θ they are discrepancy variables.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.errors import InputError
from engine.core.formula import Formula
from engine.core.models.discrete import CountModel
from engine.core.models.model import Theta, mean_of, squares_of
from engine.pvalues.monte_carlo.observations import Observations


class Tail(StrEnum):
    UPPER = "upper"
    LOWER = "lower"
    BOTH = "both"


def _total(terms: Floats) -> Floats:
    return np.asarray(np.einsum("...i->...", terms))


@lru_cache(maxsize=1)
def _midpoints(size: int) -> Floats:
    return (np.arange(size) + 0.5) / size


def _runs(above: Flags) -> Floats:
    return np.asarray(1.0 + np.count_nonzero(above[:, 1:] != above[:, :-1], axis=-1))


def _mean(data: Observations, values: Floats, theta: Theta) -> Floats:
    if data.bins is None:
        return mean_of(values)[:, 0]
    events = _total(values)
    return np.where(events > 0, values @ data.bins.centres / events, _null_moments(data)[0])


def _variance(data: Observations, values: Floats, theta: Theta) -> Floats:
    if data.bins is None:
        return np.asarray(squares_of(values - mean_of(values))[:, 0] / (values.shape[-1] - 1))
    events, offsets = _total(values), data.bins.centres - _mean(data, values, theta)[:, None]
    variance = _total(values * offsets**2) / (events - 1)
    return np.where(events > 1, variance, _null_moments(data)[1])


def _null_moments(data: Observations) -> tuple[float, float]:
    """What stands in for the mean and variance of a histogram with too few events to have them."""
    assert data.bins is not None
    shares = _shares(data)
    mean = float(shares @ data.bins.centres)
    return mean, float(shares @ (data.bins.centres - mean) ** 2)


def _shares(data: Observations) -> Floats:
    assert isinstance(data.model, CountModel)
    return data.model.moments([np.ones(1)])[0]


def _residuals(data: Observations, counts: Floats, theta: Theta) -> Floats:
    assert isinstance(data.model, CountModel)
    means, variances = data.model.moments(theta)
    return np.asarray((counts - means) / np.sqrt(variances))


def _maximum(data: Observations, values: Floats, theta: Theta) -> Floats:
    """For a histogram, the largest (n − μ)/√μ."""
    return np.asarray((_residuals(data, values, theta) if data.bins else values).max(axis=-1))


def _run_count(data: Observations, values: Floats, theta: Theta) -> Floats:
    """About the median; for counts, whose median is tied, the mean; for bins, the null."""
    if data.bins:
        return _runs(_residuals(data, values, theta) > 1e-9)
    if isinstance(data.model, CountModel):
        return _runs(values > mean_of(values))
    middle = (values.shape[-1] - 1) // 2
    return _runs(values > np.sort(values)[:, middle, None])


def cell_count(size: int) -> int:
    """2n^0.4 equally likely cells (Moore 1986)."""
    return math.ceil(2 * math.pow(size, 0.4))


def _cells(data: Observations, values: Floats, theta: Theta) -> tuple[Floats, float]:
    """The number of values in each cell, and the number expected."""
    (toys, size), count = values.shape, cell_count(values.shape[-1])
    cell = np.minimum((data.model.cdf(values, theta) * count).astype(np.intp), count - 1)
    cell += np.arange(toys)[:, None] * count
    filled = np.bincount(cell.ravel(), minlength=toys * count).reshape(toys, count)
    return filled.astype(float), size / count


def _chi_square(data: Observations, values: Floats, theta: Theta) -> Floats:
    if isinstance(data.model, CountModel):
        return squares_of(_residuals(data, values, theta))[:, 0]
    counts, expected = _cells(data, values, theta)
    return squares_of(counts - expected)[:, 0] / expected


def _deviance(data: Observations, values: Floats, theta: Theta) -> Floats:
    if isinstance(data.model, CountModel):
        return 2 * _total(data.model.half_deviance(values, theta))
    counts, expected = _cells(data, values, theta)
    return 2 * _total(counts * np.log(np.maximum(counts, 1) / expected))


def _cumulative_gaps(data: Observations, counts: Floats) -> Floats:
    """The share of the events up to each bin, less the null's. 0 in an empty histogram."""
    running = counts.cumsum(axis=-1)
    events = running[:, -1:]
    return np.asarray((running - events * _shares(data).cumsum()) / np.maximum(events, 1))


def _kolmogorov_smirnov(data: Observations, values: Floats, theta: Theta) -> Floats:
    """D = sup |Fₙ − F|."""
    if data.bins:
        return np.asarray(np.abs(_cumulative_gaps(data, values)).max(axis=-1))
    size, ordered = values.shape[-1], np.sort(values)
    cdf = data.model.cdf(ordered, theta)
    if isinstance(data.model, CountModel):
        steps = np.arange(size + 1) / size
        before = data.model.cdf(ordered - 1, theta)
        return np.asarray(np.maximum(steps[1:] - cdf, before - steps[:-1]).max(axis=-1))
    cdf -= _midpoints(size)
    return np.asarray(np.abs(cdf, out=cdf).max(axis=-1) + 0.5 / size)


def _anderson_darling(data: Observations, values: Floats, theta: Theta) -> Floats:
    """A² = −n − Σ (2i − 1)[ln F(xᵢ) + ln(1 − F(xₙ₊₁₋ᵢ))]/n, with the mid-step F for counts.

    For bins, N Σ pⱼ Zⱼ²/(Hⱼ(1 − Hⱼ)) (Choulakian, Lockhart and Stephens 1994).
    """
    if data.bins:
        shares = _shares(data)
        spread = shares.cumsum()[:-1] * shares[::-1].cumsum()[::-1][1:]
        gaps = _cumulative_gaps(data, values)[:, :-1]
        gaps[np.abs(gaps) < 1e-14] = 0  # rounding, which a far tail's weight would magnify
        return np.asarray(_total(values) * (gaps**2 @ (shares[:-1] / spread)))
    size, ordered = values.shape[-1], np.sort(values)

    def mid_step(tail: Callable[[Floats, Theta], Floats]) -> Floats:
        if isinstance(data.model, CountModel):
            return (tail(ordered, theta) + tail(ordered - 1, theta)) / 2
        return tail(ordered, theta)

    below = mid_step(data.model.cdf)
    above = 1 - below if below[:, -1].max() < 1 - 1e-9 else mid_step(data.model.survival)
    ln_below, ln_above = np.log(below, out=below), np.log(above, out=above)
    ln_below -= ln_above
    distance = -size - 2 * (ln_below @ _midpoints(size) + _total(ln_above))
    return np.where(np.isnan(distance), np.inf, distance)  # ∞ − ∞, from a value where F = 1


@dataclass(frozen=True)
class Named:
    title: str
    compute: Callable[[Observations, Floats, Theta], Floats]
    tail: Tail
    is_fit: bool = False  # it sees a continuous sample only through F(x | θ)


NAMED = {
    "mean": Named("Mean", _mean, Tail.BOTH),
    "variance": Named("Variance", _variance, Tail.BOTH),
    "maximum": Named("Maximum", _maximum, Tail.UPPER),
    "runs": Named("Number of runs", _run_count, Tail.BOTH),
    "chi2": Named("χ²", _chi_square, Tail.UPPER, is_fit=True),
    "deviance": Named("Deviance", _deviance, Tail.UPPER, is_fit=True),
    "ks": Named("Kolmogorov-Smirnov", _kolmogorov_smirnov, Tail.UPPER, is_fit=True),
    "ad": Named("Anderson-Darling", _anderson_darling, Tail.UPPER, is_fit=True),
}
_ALIASES = {each.title.lower(): name for name, each in NAMED.items()}
_ALIASES |= {"max": "maximum", "var": "variance", "chi-square": "chi2", "chisquare": "chi2"}


@dataclass(frozen=True)
class Statistic:
    """One of NAMED, or a formula."""

    text: str
    formula: Formula | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        name = text.strip().lower().replace("_", "-").replace("–", "-")
        if (name := _ALIASES.get(name, name)) in NAMED:
            return cls(name)
        formula = Formula.parse(text)
        if not formula.summaries:
            raise InputError(
                f"give one of {', '.join(NAMED)}; or a formula that makes one number of all the "
                "values, such as max(abs(x))"
            )
        return cls(formula.text, formula)

    def __str__(self) -> str:
        return self.text

    @property
    def title(self) -> str:
        return self.text if self.formula else NAMED[self.text].title

    @property
    def usual_tail(self) -> Tail:
        return Tail.UPPER if self.formula else NAMED[self.text].tail

    def uses_parameters(self, data: Observations) -> bool:
        if self.formula:
            symbols = (symbol for each in data.model.parameters for symbol in each.symbols)
            return any(symbol in self.formula.names for symbol in symbols)
        return NAMED[self.text].is_fit or (bool(data.bins) and self.text in ("maximum", "runs"))

    def uses_order(self) -> bool:
        return "i" in self.formula.names if self.formula else self.text == "runs"

    def is_pivot(self, data: Observations) -> bool:
        """Whether its null distribution is known to be the same for every θ."""
        if self.formula or isinstance(data.model, CountModel):
            return False
        return self.text == "runs" or (NAMED[self.text].is_fit and data.free == data.unknown)

    @np.errstate(all="ignore")
    def __call__(self, data: Observations, values: Floats, theta: Theta | None = None) -> Floats:
        """Without θ, each toy's own estimate is used."""
        if theta is None:
            theta = [np.array([each.low]) for each in data.bounds]
            if data.free and self.uses_parameters(data):
                theta = data.model.estimate(values, data.bounds)
        if self.formula is None:
            return NAMED[self.text].compute(data, values, theta)
        result = self.formula(_variables(data, values, theta))
        if result.shape[-1] > 1:
            raise InputError(
                "the formula must make one number of all the values; put the whole of it inside "
                "sum, mean or max"
            )
        return np.broadcast_to(result[..., 0], values.shape[:-1])


def _variables(data: Observations, values: Floats, theta: Theta) -> dict[str, Floats]:
    place = np.arange(1.0, values.shape[-1] + 1)
    if data.bins:
        means = theta[0] * _shares(data)
        return {"x": data.bins.centres, "n": values, "i": place, "mu": means, "μ": means}
    pairs = zip(data.model.parameters, theta, strict=True)
    parameters = {symbol: value for each, value in pairs for symbol in each.symbols}
    return {"x": values, "i": place, "n": place[-1:], **parameters}
