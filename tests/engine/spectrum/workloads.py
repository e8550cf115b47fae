"""Three standard scans, shared by the tests and the benchmark, and a plain solver to grade ours."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, xlogy

from engine.core.quantities import Amount
from engine.data.histogram import Histogram
from engine.spectrum.directions import Directions
from engine.spectrum.families import Shape, fit_family
from engine.spectrum.scanner import Scanner
from engine.spectrum.signals import gaussian_signals

SQRT_S = 13000.0


@dataclass(frozen=True)
class Workload:
    shape: Shape
    edges: np.ndarray
    means: np.ndarray
    width: Amount
    positions: np.ndarray

    def scanner(self):
        null = Histogram.from_edges(self.edges, self.means)
        *_, fitted = fit_family(null, self.shape.family, self.shape.size, SQRT_S)
        signals = gaussian_signals(null, self.width, self.positions)
        return Scanner.of(Directions.of(fitted.model, signals), q=16)

    def toys(self, count, seed=1):
        size = (count, len(self.means))
        return np.random.default_rng(seed).poisson(self.means, size).astype(float)

    def templates(self):
        sigmas = np.array([self.width.of(position) for position in self.positions])
        return np.diff(ndtr((self.edges - self.positions[:, None]) / sigmas[:, None]))

    def columns(self, x):
        """The background's terms at x, as they are usually written."""
        if self.shape.family == "dijet":
            z = x / SQRT_S
            powers = [np.log(z) ** power for power in range(1, self.shape.size - 1)]
            return np.stack([np.ones_like(z), np.log1p(-z), *powers], axis=-1)
        u = (x - self.edges[0]) / (self.edges[-1] - self.edges[0])
        return u[..., None] ** np.arange(self.shape.size)


def _centres(edges):
    return (edges[1:] + edges[:-1]) / 2


def quadratic():
    edges = np.linspace(0, 1, 101)
    x = _centres(edges)
    positions = np.linspace(0.05, 0.95, 101)
    return Workload(Shape("poly", 2), edges, 200 - 150 * x + 50 * x**2, Amount(0.02), positions)


def diphoton(events=1e5):
    edges = np.linspace(105, 160, 111)
    u = (_centres(edges) - 105) / 55
    means = np.exp(-1.8 * u + 0.3 * u**2)
    means *= events / means.sum()
    return Workload(Shape("exppoly", 2), edges, means, Amount(1.7), np.linspace(110, 150, 81))


def dijet():
    edges = np.geomspace(1100, 8000, 91)
    z = _centres(edges) / SQRT_S
    means = np.diff(edges) * (1 - z) ** 8 * z ** (-5.3 - 0.05 * np.log(z))
    means *= 1e6 / means[0]
    return Workload(Shape("dijet", 4), edges, means, Amount(5, True), np.geomspace(1300, 7000, 60))


WORKLOADS = {"W1": quadratic(), "W2": diphoton(), "W3": dijet()}


def q_by_scipy(workload, counts):
    """The q curve by SLSQP and Simpson's rule, with the constraint mean ≥ 0 spelled out."""
    edges, linear = workload.edges, workload.shape.family == "poly"
    x = edges[:-1, None] + np.diff(edges)[:, None] * np.linspace(0, 1, 17)
    simpson = np.diff(edges)[:, None] * np.array([1, *[4, 2] * 7, 4, 1]) / 48
    columns, rough = workload.columns(x), np.maximum(workload.means, 0.5)
    middle, widths = columns[:, 8], np.diff(edges)
    # Start from least squares, in parameters of about unit error.
    target = rough / widths if linear else np.log(workload.means / widths)
    scale = widths / np.sqrt(rough) if linear else np.sqrt(workload.means)
    centre = np.linalg.lstsq(middle * scale[:, None], target * scale)[0]
    whitening = np.linalg.inv(np.linalg.qr(middle * scale[:, None], mode="r"))

    def lowest_deviance(template):
        def means(parameters):
            density = columns @ (centre + whitening @ parameters[:-1])
            density = density if linear else np.exp(np.minimum(density, 100))
            return (density * simpson).sum(axis=1) + parameters[-1] * template

        def deviance(parameters):
            mu = np.maximum(means(parameters), 1e-12)
            return 2 * (mu - counts + xlogy(counts, counts / mu)).sum()

        return minimize(
            deviance,
            np.zeros(len(centre) + 1),
            method="SLSQP",
            jac="3-point",
            bounds=[(None, None)] * len(centre) + [(0, None)],
            constraints=[{"type": "ineq", "fun": means}] * linear,
            options={"ftol": 1e-9, "maxiter": 300},
        ).fun

    templates = workload.templates()
    templates /= np.sqrt(templates**2 @ (1 / rough))[:, None]
    null = lowest_deviance(0 * counts)
    return np.array([max(null - lowest_deviance(template), 0) for template in templates])
