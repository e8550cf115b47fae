"""Models of counts: Poisson and binomial."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import betainc, betaincinv, pdtr, pdtrc, xlog1py, xlogy

from engine.core.arrays import Floats
from engine.core.models.model import Bounds, Domain, Model, Parameter, Theta, mean_of
from engine.core.poisson import garwood_interval, half_deviance


class CountModel(Model):
    def moments(self, theta: Theta) -> tuple[Floats, Floats]:
        """The mean and the variance of each count."""
        raise NotImplementedError

    def half_deviance(self, counts: Floats, theta: Theta) -> Floats:
        """ln of each count's probability at its own best fit, over that at θ."""
        raise NotImplementedError


def _by_table(cdf: Callable[[Floats], Floats], counts: Floats) -> Floats:
    """A batch holds few distinct counts, so a costly function is evaluated once for each."""
    least, most = counts.min(), counts.max()
    if counts.ndim < 2 or most - least >= counts.shape[-1]:
        return cdf(counts)
    table = np.atleast_2d(cdf(np.arange(least, most + 1)))
    return np.take_along_axis(table, (counts - least).astype(np.intp), axis=-1)


@dataclass(frozen=True, eq=False)
class Poisson(CountModel):
    """Count i has the mean θ × exposure i. For a histogram these are its bins' shares."""

    title = "Poisson"
    parameters = (Parameter("mean", ("mu", "μ"), Domain.POSITIVE),)
    exposures: Floats = field(default_factory=lambda: np.ones(1))

    def check(self, values: Floats) -> None:
        self._refuse(values, (values < 0) | (values % 1 != 0), "whole numbers from 0 up")

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        return np.asarray(rng.poisson(theta[0] * self.exposures, shape), float)

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        """For equal exposures."""
        mean = theta[0] * self.exposures
        return _by_table(lambda k: np.where(k < 0, 0.0, pdtr(np.maximum(k, 0), mean)), x)

    def survival(self, x: Floats, theta: Theta) -> Floats:
        mean = theta[0] * self.exposures
        return _by_table(lambda k: np.where(k < 0, 1.0, pdtrc(np.maximum(k, 0), mean)), x)

    def moments(self, theta: Theta) -> tuple[Floats, Floats]:
        means = theta[0] * self.exposures
        return means, means

    def half_deviance(self, counts: Floats, theta: Theta) -> Floats:
        return half_deviance(counts, theta[0] * self.exposures)

    def estimate(self, values: Floats, bounds: Sequence[Bounds]) -> Theta:
        return (bounds[0].clip(mean_of(values) / self.exposures.mean()),)

    def ln_likelihood(self, sample: Floats, theta: Theta) -> Floats:
        return -half_deviance(sample.sum(), theta[0] * self.exposures.mean() * sample.size)

    def intervals(self, sample: Floats, bounds: Sequence[Bounds], beta: float) -> list[Bounds]:
        exposure = self.exposures.mean() * sample.size
        ends = garwood_interval(sample.sum(), 1 - beta)
        return [Bounds(*(float(end / exposure) for end in ends))]

    def draw_alike(
        self, rng: np.random.Generator, sample: Floats, bounds: Sequence[Bounds], toys: int
    ) -> Floats:
        shares = np.broadcast_to(self.exposures, sample.shape)
        return rng.multinomial(int(sample.sum()), shares / shares.sum(), toys).astype(float)


@dataclass(frozen=True)
class Binomial(CountModel):
    title = "binomial"
    parameters = (Parameter("probability", ("p",), Domain.PROBABILITY),)
    trials: int

    def check(self, values: Floats) -> None:
        impossible = (values < 0) | (values > self.trials) | (values % 1 != 0)
        self._refuse(values, impossible, f"whole numbers from 0 to {self.trials:,}")

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        return np.asarray(rng.binomial(self.trials, theta[0], shape), float)

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        def at(k: Floats) -> Floats:
            inside = np.clip(k, 0, self.trials - 1)
            below = betainc(self.trials - inside, inside + 1, 1 - theta[0])
            return np.where(k == inside, below, k > 0)

        return _by_table(at, x)

    def survival(self, x: Floats, theta: Theta) -> Floats:
        return self.cdf(self.trials - 1 - x, [1 - theta[0]])

    def moments(self, theta: Theta) -> tuple[Floats, Floats]:
        return self.trials * theta[0], self.trials * theta[0] * (1 - theta[0])

    def half_deviance(self, counts: Floats, theta: Theta) -> Floats:
        failures = half_deviance(self.trials - counts, self.trials * (1 - theta[0]))
        return half_deviance(counts, self.trials * theta[0]) + failures

    def estimate(self, values: Floats, bounds: Sequence[Bounds]) -> Theta:
        return (bounds[0].clip(mean_of(values) / self.trials),)

    def ln_likelihood(self, sample: Floats, theta: Theta) -> Floats:
        successes, failures = self._totals(sample)
        return np.asarray(xlogy(successes, theta[0]) + xlog1py(failures, -theta[0]))

    def intervals(self, sample: Floats, bounds: Sequence[Bounds], beta: float) -> list[Bounds]:
        """Clopper and Pearson (1934)."""
        successes, failures = self._totals(sample)
        low = betaincinv(successes, failures + 1, beta / 2) if successes else 0.0
        high = 1 - betaincinv(failures, successes + 1, beta / 2) if failures else 1.0
        return [Bounds(low, high)]

    def draw_alike(
        self, rng: np.random.Generator, sample: Floats, bounds: Sequence[Bounds], toys: int
    ) -> Floats:
        urn = np.full(sample.size, self.trials)
        return rng.multivariate_hypergeometric(urn, int(sample.sum()), toys).astype(float)

    def _totals(self, sample: Floats) -> tuple[float, float]:
        return float(sample.sum()), float(self.trials * sample.size - sample.sum())
