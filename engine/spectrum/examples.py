"""Simulated spectra, for the worked examples."""

import numpy as np

from engine.core.arrays import Floats
from engine.data.histogram import Histogram
from engine.spectrum.signals import gaussian_shares


def _simulated(
    name: str,
    quantity: str,
    edges: Floats,
    background: Floats,
    *,
    peak: tuple[float, float, float],
    seed: int,
) -> Histogram:
    position, sigma, events = (np.array([value]) for value in peak)
    signal = events * gaussian_shares(edges[:-1], edges[1:], position, sigma)[0]
    # RandomState's stream is frozen, so an example is the same in every NumPy.
    counts = np.random.RandomState(seed).poisson(background + signal)
    return Histogram.from_edges(edges, counts, name=name, quantity=quantity, unit="GeV")


def diphoton_peak() -> Histogram:
    """A peak of 650 events at 125 GeV, with σ = 1.7 GeV."""
    edges = np.linspace(105, 160, 56)
    u = (edges[1:] - 105) / 55
    background = 2000 * np.exp(-1.8 * u + 0.3 * u**2)
    return _simulated("simulated γγ", "m(γγ)", edges, background, peak=(125, 1.7, 650), seed=2)


def fading_bump() -> Histogram:
    """No signal at all. The seed is one whose largest fluctuation is about 3.5σ."""
    edges = np.linspace(200, 1000, 161)
    background = 3000 * (edges[1:] / 200) ** -3.0
    return _simulated("simulated, no signal", "m", edges, background, peak=(500, 5, 0), seed=23)


def sparse_peak() -> Histogram:
    """A peak of 12 events at 750 GeV, where a bin expects about one."""
    edges = np.linspace(300, 1300, 51)
    background = 25 * np.exp(-(edges[1:] - 300) / 150)
    return _simulated("simulated, sparse", "m", edges, background, peak=(750, 15, 12), seed=1)
