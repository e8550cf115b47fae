"""Where a composite null's toys are drawn: the grid for a supremum, the prior, the posterior."""

import math
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.models.model import Bounds, Domain, Theta
from engine.pvalues.monte_carlo.observations import Observations

_NEAR_BETA = 1e-6  # a supremum's grid is finest inside this confidence set
# Points on each side of the estimate, and over a whole range, by the number of free parameters.
_NEAR_POINTS = {1: 8, 2: 3}
_RANGE_POINTS = {1: 9, 2: 2}
_POSTERIOR_CELLS = {1: 4000, 2: 400}


def confidence_box(data: Observations, beta: float) -> list[Bounds] | None:
    """An exact 1 − β confidence set (by Bonferroni) within the null; None if that is empty."""
    intervals = data.model.intervals(data.values, data.bounds, beta / len(data.free))
    box = [
        null if null.is_fixed else Bounds(max(null.low, found.low), min(null.high, found.high))
        for null, found in zip(data.bounds, intervals, strict=True)
    ]
    return None if any(each.low > each.high for each in box) else box


def grid_over(data: Observations, box: list[Bounds]) -> list[Floats]:
    """Each parameter's values: evenly from the box's ends to the estimate, ends included."""
    points = _NEAR_POINTS[len(data.free)] + 1
    centres = (each.clip(at).item() for each, at in zip(box, data.estimate, strict=True))
    return [
        np.union1d(np.linspace(low, centre, points), np.linspace(centre, high, points))
        for (low, high), centre in zip(box, centres, strict=True)
    ]


def grid_over_null(data: Observations) -> list[Floats]:
    """The whole of each range, and more finely where the data put the parameter."""
    box = confidence_box(data, _NEAR_BETA)
    near = grid_over(data, box) if box else list(data.estimate)
    points = _RANGE_POINTS[len(data.free)] if box else 2 * _NEAR_POINTS[len(data.free)] + 1
    return [
        np.union1d(np.linspace(*bounds, points), fine)
        for bounds, fine in zip(data.bounds, near, strict=True)
    ]


def draw_prior(data: Observations, rng: np.random.Generator, toys: int) -> Theta:
    """Flat over each range."""
    return [rng.uniform(low, high, (toys, 1)) for low, high in data.bounds]


@dataclass(frozen=True, eq=False)
class Posterior:
    """The posterior on a grid. The prior is flat over a range, and else in θ, ln θ or logit θ."""

    axes: list[Floats]
    cumulative: Floats

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, data: Observations) -> "Posterior":
        cells = [_cells(data, index) for index in range(len(data.bounds))]
        axes = [nodes for nodes, _ in cells]
        ln_weights = data.model.ln_likelihood(data.values, np.ix_(*axes))
        ln_weights = ln_weights + sum(np.ix_(*(np.log(mass) for _, mass in cells)))
        ln_weights[np.isnan(ln_weights)] = -np.inf
        return cls(axes, np.exp(ln_weights - ln_weights.max()).cumsum())

    def draw(self, rng: np.random.Generator, toys: int) -> Theta:
        picked = np.searchsorted(self.cumulative, rng.random((toys, 1)) * self.cumulative[-1])
        places = np.unravel_index(picked, [len(axis) for axis in self.axes])
        return [axis[place] for axis, place in zip(self.axes, places, strict=True)]


def _cells(data: Observations, index: int) -> tuple[Floats, Floats]:
    """A parameter's nodes and their prior masses.

    Cells widen geometrically away from the peak, so they hold a sharp edge and a long tail alike.
    """
    bounds, domain = data.bounds[index], data.model.parameters[index].domain
    if bounds.is_fixed:
        return np.array([bounds.low]), np.ones(1)
    likely = domain.value.clip(np.array(data.model.intervals(data.values, data.bounds, 0.3)[index]))
    centre = domain.to_line(bounds.clip(np.asarray(likely.mean())))
    width = float(np.ptp(domain.to_line(likely)))
    unit = 0.01 * min(width or 1.0, math.inf if domain is Domain.REAL else 1.0)
    ends = domain.to_line(np.array([bounds.low, min(bounds.high, 1e150)]))
    first, last = np.clip(np.arcsinh((ends - centre) / unit), -16, 16)
    steps = np.linspace(first, last, 2 * _POSTERIOR_CELLS[len(data.free)] + 1)
    line = centre + unit * np.sinh(steps)
    values = domain.from_line(line)
    return values[1::2], np.diff((line if index in data.unknown else values)[::2])
