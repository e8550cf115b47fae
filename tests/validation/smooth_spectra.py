"""Random smooth spectra, of shapes that lie outside every candidate family."""

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr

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


def _kink(generator, u, sharpness):
    """A step, a change of slope, or a turn-on as sharp as the signal."""
    where, size = generator.uniform(0.15, 0.85), generator.uniform(0.02, 0.5)
    forms = [
        lambda: 1 + size * (u > where),
        lambda: 1 + 4 * size * np.maximum(u - where, 0),
        lambda: 1 + size * ndtr((u - where) / sharpness),
    ]
    return forms[generator.integers(len(forms))]() ** generator.choice([-1, 1])


def smooth_spectrum(seed, log10_events=(2, 8), *, kink=False, injected_z=0):
    """30 to 200 bins from 100 to 200, and a signal width of 0.5% to 5% of that range.

    An injected peak has the given expected Z, if the background's shape is known.
    """
    generator = np.random.default_rng(seed)
    bins = int(generator.integers(30, 201))
    edges, u = np.linspace(100, 200, bins + 1), (np.arange(bins * 16) + 0.5) / (bins * 16)
    density, events = _density(generator, u), 10 ** generator.uniform(*log10_events)
    width = round(0.5 * 10 ** generator.uniform(), 2)
    if kink:
        density *= _kink(generator, u, width / 100)
    means = density.reshape(bins, 16).sum(axis=1)
    means *= events / means.sum()
    signal = 0
    if injected_z:
        shares = np.diff(ndtr((edges - generator.uniform(115, 185)) / width))
        signal = shares * brentq(
            lambda s: z_with_known_shape(means + s * shares, means, shares) - injected_z, 0, 1e8
        )
    return Histogram.from_edges(edges, generator.poisson(means + signal)), width


def z_with_known_shape(counts, means, shares):
    """√q for a signal with these shares, when only the background's normalisation is unknown."""
    background = means / means.sum()

    def loss(fraction):
        return -counts @ np.log(1 - fraction + fraction * shares / background)

    best = minimize_scalar(loss, bounds=(0, 1 - 1e-9), options={"xatol": 1e-10})
    return np.sqrt(max(-2 * best.fun, 0))
