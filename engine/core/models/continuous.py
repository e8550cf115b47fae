"""Models of measured values: normal, exponential and uniform."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainccinv, gammaincinv, ndtr, ndtri, stdtrit

from engine.core.arrays import Floats
from engine.core.models.model import Bounds, Domain, Model, Parameter, Theta, mean_of, squares_of
from engine.core.quantities import Span


def _scale_interval(total: float, shape: float, beta: float) -> Bounds:
    """The interval for θ, where total/θ has a gamma distribution of this shape."""
    return Bounds(total / gammainccinv(shape, beta / 2), total / gammaincinv(shape, beta / 2))


@dataclass(frozen=True)
class Normal(Model):
    title = "normal"
    parameters = (
        Parameter("mean", ("mu", "μ"), Domain.REAL),
        Parameter("sigma", ("sigma", "σ"), Domain.POSITIVE),
    )

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        values = rng.standard_normal(shape)
        values *= theta[1]
        values += theta[0]
        return values

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        z = np.asarray(x - theta[0])
        z /= theta[1]
        return np.asarray(ndtr(z, out=z))

    def survival(self, x: Floats, theta: Theta) -> Floats:
        return np.asarray(ndtr((theta[0] - x) / theta[1]))

    def estimate(self, values: Floats, bounds: Sequence[Bounds]) -> Theta:
        """σ² divides by n − 1 unless the mean is fixed, as in the tables of Lilliefors (1967)."""
        mean = bounds[0].clip(mean_of(values))
        freedom = max(values.shape[-1] - (not bounds[0].is_fixed), 1)
        return mean, bounds[1].clip(np.sqrt(squares_of(values - mean) / freedom))

    def ln_likelihood(self, sample: Floats, theta: Theta) -> Floats:
        mean, sigma = theta
        spread = sample.var() + (sample.mean() - mean) ** 2
        return np.asarray(-sample.size * (np.log(sigma) + spread / (2 * sigma**2)))

    def intervals(self, sample: Floats, bounds: Sequence[Bounds], beta: float) -> list[Bounds]:
        n, (known_mean, known_sigma) = sample.size, (each.is_fixed for each in bounds)
        mean = bounds[0].low if known_mean else float(sample.mean())
        squares, freedom = float(((sample - mean) ** 2).sum()), max(n - (not known_mean), 1)
        if known_sigma:
            reach = -ndtri(beta / 2) * bounds[1].low / math.sqrt(n)
        else:
            reach = -stdtrit(freedom, beta / 2) * math.sqrt(squares / freedom / n)
        variance = _scale_interval(squares / 2, freedom / 2, beta)
        return [Bounds(mean - reach, mean + reach), Bounds(*map(math.sqrt, variance))]

    def draw_alike(
        self, rng: np.random.Generator, sample: Floats, bounds: Sequence[Bounds], toys: int
    ) -> Floats:
        values = rng.standard_normal((toys, sample.size))
        centre, scale = bounds[0].low, np.asarray(bounds[1].low)
        if not bounds[0].is_fixed:
            centre = float(sample.mean())
            values -= mean_of(values)
        if not bounds[1].is_fixed:
            scale = np.sqrt(squares_of(sample - centre) / squares_of(values))
        values *= scale
        values += centre
        return values


@dataclass(frozen=True)
class Exponential(Model):
    title = "exponential"
    parameters = (Parameter("mean", ("mu", "μ"), Domain.POSITIVE),)

    def check(self, values: Floats) -> None:
        self._refuse(values, values < 0, "values from 0 up")

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        return rng.standard_exponential(shape) * theta[0]

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        return np.asarray(-np.expm1(np.maximum(x, 0) / -theta[0]))

    def survival(self, x: Floats, theta: Theta) -> Floats:
        return np.asarray(np.exp(np.maximum(x, 0) / -theta[0]))

    def estimate(self, values: Floats, bounds: Sequence[Bounds]) -> Theta:
        return (bounds[0].clip(mean_of(values)),)

    def ln_likelihood(self, sample: Floats, theta: Theta) -> Floats:
        return np.asarray(-sample.size * np.log(theta[0]) - sample.sum() / theta[0])

    def intervals(self, sample: Floats, bounds: Sequence[Bounds], beta: float) -> list[Bounds]:
        return [_scale_interval(float(sample.sum()), sample.size, beta)]

    def draw_alike(
        self, rng: np.random.Generator, sample: Floats, bounds: Sequence[Bounds], toys: int
    ) -> Floats:
        values = rng.standard_exponential((toys, sample.size))
        values *= sample.mean() / mean_of(values)
        return values


@dataclass(frozen=True)
class Uniform(Model):
    title = "uniform"
    span: Span

    def check(self, values: Floats) -> None:
        outside = (values < self.span.low) | (values > self.span.high)
        self._refuse(values, outside, f"values in {self.span}")

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        return rng.uniform(self.span.low, self.span.high, shape)

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        share = x - self.span.low
        share /= self.span.high - self.span.low
        return np.clip(share, 0, 1, out=share)
