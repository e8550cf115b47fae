"""Simulated data, for the worked examples. RandomState's streams are the same in every NumPy."""

import numpy as np
from numpy.random import RandomState

from engine.core.arrays import Floats
from engine.data.histogram import Histogram
from engine.data.sample import Sample
from engine.pvalues.monte_carlo.observations import HistogramData, SampleData


def _sample(name: str, values: Floats) -> SampleData:
    return SampleData(sample=Sample(name=f"simulated {name}", values=values))


def residuals() -> SampleData:
    """Student's t with 4 degrees of freedom: longer tails than a Gaussian's."""
    return _sample("residuals", RandomState(1).standard_t(4, 80))


def drifting_counts() -> SampleData:
    """Counts whose rate varies by 45% from one interval to the next."""
    random = RandomState(1)
    return _sample("counts", random.poisson(random.gamma(5, 0.8, 40)).astype(float))


def lifetimes() -> SampleData:
    """Decay times of mean 3."""
    return _sample("decay times", RandomState(4).exponential(3, 30))


def streaky_coin() -> SampleData:
    """Each toss repeats the last with probability 0.68."""
    return _sample("tosses", (RandomState(8).random_sample(60) > 0.68).cumsum() % 2.0)


def _asymmetric_angles(count: int, seed: int) -> Floats:
    """cos θ distributed as 1 + cos²θ + 0.4 cos θ."""
    random = RandomState(seed)
    x = random.uniform(-1, 1, 4 * count)
    return x[random.uniform(0, 2.4, x.size) < 1 + x * x + 0.4 * x][:count]


def angles() -> SampleData:
    return _sample("cos θ", _asymmetric_angles(150, seed=8))


def binned_angles() -> HistogramData:
    counts, edges = np.histogram(_asymmetric_angles(400, seed=5), 20, (-1, 1))
    labels = {"name": "simulated cos θ", "quantity": "cos θ"}
    return HistogramData(histogram=Histogram.from_edges(edges, counts.astype(float), **labels))
