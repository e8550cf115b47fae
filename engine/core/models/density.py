"""A density that is typed as a formula in x, and known only up to a constant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.formula import Formula
from engine.core.models.model import Model, Theta
from engine.core.quantities import Span

_CELLS = 2**16  # of the table
_QUANTILES = 2**12  # equally likely cells of the proposal
_FLAT_SHARE = 0.01  # of proposals, so that they reach whatever the table misses
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


def density_at(formula: Formula, x: Floats) -> Floats:
    heights = np.broadcast_to(formula({"x": x}), x.shape)
    if not (heights.min() >= 0 and heights.max() < np.inf):
        at = int(np.argmin((heights >= 0) & (heights < np.inf)))
        fault = "negative" if heights.flat[at] < 0 else "not a finite number"
        raise InputError(f"the density {formula} is {fault} at x = {x.flat[at]:.6g}")
    return heights


def bin_integrals(formula: Formula, lows: Floats, highs: Floats, fineness: int = 1) -> Floats:
    """∫ f dx over each bin, by Gauss-Legendre on at least 65,536 × fineness panels in all."""
    panels = fineness * -(-_CELLS // lows.size)
    within = ((np.arange(panels)[:, None] + (_NODES + 1) / 2) / panels).ravel()
    heights = density_at(formula, lows[:, None] + (highs - lows)[:, None] * within)
    integrals: Floats = heights @ np.tile(_WEIGHTS / (2 * panels), panels) * (highs - lows)
    if not 0 < integrals.sum() < np.inf:
        fault = "too large" if integrals.any() else "zero"
        raise InputError(f"the density {formula} is {fault} from {lows[0]:g} to {highs[-1]:g}")
    return integrals


@dataclass(frozen=True)
class Density(Model):
    """`cdf` and `draw` come from a table, and are approximate. `walk` is exact."""

    title = "typed"
    formula: Formula
    span: Span

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        edges = np.linspace(self.span.low, self.span.high, _CELLS + 1)
        running = np.append(0, bin_integrals(self.formula, edges[:-1], edges[1:]).cumsum())
        return edges, running / running[-1]

    @cached_property
    def _proposal_edges(self) -> Floats:
        edges, cdf = self._table
        mixed = (1 - _FLAT_SHARE) * cdf + _FLAT_SHARE * np.linspace(0, 1, _CELLS + 1)
        return np.interp(np.linspace(0, 1, _QUANTILES + 1), mixed, edges)

    def check(self, values: Floats) -> None:
        outside = (values < self.span.low) | (values > self.span.high)
        self._refuse(values, outside, f"values in {self.span}")
        self._refuse(values, density_at(self.formula, values) == 0, "values of density above 0")

    def draw(self, rng: np.random.Generator, theta: Theta, shape: tuple[int, int]) -> Floats:
        edges, cdf = self._table
        return np.interp(rng.random(shape), cdf, edges)

    def cdf(self, x: Floats, theta: Theta) -> Floats:
        cdf = self._table[1]
        place = np.clip((x - self.span.low) / (self.span.high - self.span.low), 0, 1) * _CELLS
        cell = np.minimum(place.astype(np.intp), _CELLS - 1)
        return np.asarray(cdf[cell] + (place - cell) * (cdf[cell + 1] - cdf[cell]))

    def walk(self, rng: np.random.Generator, start: Floats, toys: int, steps: int) -> Floats:
        """Independent Metropolis-Hastings chains from one sample, each value moving on its own.

        The kernel is reversible, and depends on the density alone, never on the data.
        """
        edges, shape = self._proposal_edges, (toys, start.size)
        widths = np.diff(edges)
        cell = np.clip(np.searchsorted(edges, start, side="right") - 1, 0, _QUANTILES - 1)
        # A weight is the density over the proposal's.
        values, weights = start, density_at(self.formula, start) * widths[cell]
        for _ in range(steps):
            place = rng.random(shape) * _QUANTILES
            cell = place.astype(np.intp)
            width = widths[cell]
            proposed = edges[cell] + (place - cell) * width
            offered = density_at(self.formula, proposed) * width
            accepted = rng.random(shape) * weights < offered
            values = np.where(accepted, proposed, values)
            weights = np.where(accepted, offered, weights)
        return values
