"""Random smooth spectra, of shapes that lie outside every candidate family."""

import numpy as np

from engine.data.histogram import Histogram


def _density(generator, u):
    a, b = generator.uniform(size=2)
    shapes = [
        lambda: np.exp(-(4 + 8 * a) * u) + 0.2 * b * np.exp(-u),
        lambda: (u + 0.05 + 0.3 * a) ** -(1.5 + 4 * b),
        lambda: np.exp(-(1 + 5 * a) * u) / (1 + np.exp(-(u - 0.1) / (0.08 + 0.1 * b))),
        lambda: (u + 0.02) ** (0.3 + a) * (1.05 - u) ** (0.5 + 2 * b),
        lambda: 1 / (1 + ((u - a) / (0.3 + 0.4 * b)) ** 2),
        lambda: 1 + 0.5 * a * np.sin((2 + 4 * b) * u),
        lambda: (1.1 - u) ** (2 + 5 * a) * (u + 0.15) ** -(2 + 3 * b),
        lambda: np.exp(-(((u - 0.3 * a) / (0.3 + 0.3 * b)) ** 2)) + 0.03,
    ]
    return shapes[generator.integers(len(shapes))]()


def smooth_spectrum(seed, log10_events=(2, 8)):
    """30 to 200 bins from 100 to 200, and a signal width of 0.5% to 5% of that range."""
    generator = np.random.default_rng(seed)
    bins = int(generator.integers(30, 201))
    u = (np.arange(bins * 16) + 0.5) / (bins * 16)
    means = _density(generator, u).reshape(bins, 16).sum(axis=1)
    means *= 10 ** generator.uniform(*log10_events) / means.sum()
    width = round(0.5 * 10 ** generator.uniform(), 2)
    return Histogram.from_edges(np.linspace(100, 200, bins + 1), generator.poisson(means)), width
