"""The problem of regions (Efron and Tibshirani 1998): a smaller region can earn more confidence.

X ~ Normal(μ, 1) in k dimensions is observed at radius r, inside the region θ₁ < ‖μ‖ < θ₂. The
likelihood ratio against "μ is outside it" depends only on d, the distance to the nearer wall. So

    p = the largest Pr(θ₁ + d ≤ ‖X‖ ≤ θ₂ − d) over all μ outside,   confidence = 1 − p.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator
from scipy.special import gammaln, ive, xlogy

from engine.core.analysis import Analysis, Part, Results, Slot
from engine.core.arrays import Floats, Indices
from engine.core.errors import InputError
from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.core.quadrature import ln_integral
from engine.core.solvers import maximum
from engine.core.spec import Input, Number, WholeNumber

_WALLS_TRIED = 60


@np.errstate(all="ignore")
def ln_radius_density(r: Floats, centre: Floats, k: int) -> Floats:
    """The noncentral χ density of ‖X‖ when ‖μ‖ = c: r^(k−1) e^(−(r² + c²)/2) Iᵥ(rc)/(rc)ᵛ."""
    order, product = k / 2 - 1, r * centre
    series = product**2 / (4 * order + 4) - product - order * math.log(2) - gammaln(order + 1)
    bessel = np.where(product < 1e-2, series, np.log(ive(order, product)) - order * np.log(product))
    return np.asarray(xlogy(k - 1, r) - (r - centre) ** 2 / 2 + bessel)


@np.errstate(all="ignore")
def ln_radius_between(low: ArrayLike, high: ArrayLike, centre: ArrayLike, k: int) -> Floats:
    """ln Pr(low ≤ ‖X‖ ≤ high) when ‖μ‖ is `centre`. The arguments broadcast."""
    arrays = np.broadcast_arrays(low, high, centre)
    start, end, mean = (np.ravel(array).astype(float) for array in arrays)
    width = np.maximum(np.minimum(end, np.maximum(start, mean) + math.sqrt(k) + 12) - start, 0)

    def ln_integrand(t: Floats, rows: Indices) -> Floats:
        """With r = start + width (1 − e⁻ᵗ) the integrand dies away at both ends."""
        r = start[rows] - width[rows] * np.expm1(-t)
        return np.asarray(ln_radius_density(r, mean[rows], k) + np.log(width[rows]) - t)

    marks = np.tile(np.geomspace(1e-3, 8, 14), (start.size, 1))
    ln_chance = ln_integral(ln_integrand, np.zeros(start.size), np.full(start.size, 40.0), 0, marks)
    return np.asarray(np.minimum(ln_chance, 0).reshape(arrays[0].shape))


def ln_p_outside(radius: float, inner: float, outer: float, k: int) -> float:
    """The p-value against μ lying outside the region; `outer` may be infinite.

    >>> [round(-math.expm1(ln_p_outside(7, 5, outer, 4)), 4) for outer in (math.inf, 9.5)]
    [0.9596, 0.9717]
    """
    distance = min(radius - inner, outer - radius)
    low, high = inner + distance, outer - distance
    if high == math.inf:
        return float(ln_radius_between(low, high, inner, k))
    if high - low < 1e-9:
        return -math.inf
    # The chance has one peak in ‖μ‖, below θ₂. In many dimensions it can also be below θ₁.
    at_inner, within, at_outer = ln_radius_between(low, high, [inner, inner * 0.9999, outer], k)
    if within > at_inner:
        grid = np.linspace(0, inner, 13)[None]
        at_inner = maximum(lambda c, _: ln_radius_between(low, high, c, k), grid, 1e-8)[0]
    return float(max(at_inner, at_outer))


@dataclass(frozen=True, eq=False)
class Doubts:
    """One minus each confidence, without the outer wall and with it."""

    p: tuple[Probability, Probability]
    posterior: tuple[Probability, Probability]  # for a flat prior on μ

    @property
    def is_paradox(self) -> bool:
        return self.p[1].ln < self.p[0].ln - 1e-9


def ln_posterior_outside(radius: float, inner: float, outer: float, k: int) -> float:
    """With a flat prior, μ ~ Normal(x, 1)."""
    within = ln_radius_between(0, inner, radius, k)
    beyond = ln_radius_between(outer, math.inf, radius, k) if outer < math.inf else -math.inf
    return float(np.logaddexp(within, beyond))


def doubts(radius: float, inner: float, outer: float, k: int) -> Doubts:
    p, posterior = (
        (Probability(ln(radius, inner, math.inf, k)), Probability(ln(radius, inner, outer, k)))
        for ln in (ln_p_outside, ln_posterior_outside)
    )
    return Doubts(p, posterior)


@dataclass(frozen=True, eq=False)
class ByWall:
    outer: Floats
    ln_p: Floats
    ln_posterior: Floats


def by_wall(radius: float, inner: float, reach: float, k: int) -> Iterator[ByWall | Progress]:
    walls = np.union1d(np.linspace(radius, reach, _WALLS_TRIED)[1:], 2 * radius - inner)
    ln = np.empty((2, walls.size))
    for place, outer in enumerate(walls):
        yield Progress("Outer radii", place / walls.size)
        ln[:, place] = [f(radius, inner, outer, k) for f in (ln_p_outside, ln_posterior_outside)]
    yield ByWall(walls, ln[0], ln[1])


DOUBTS = Slot[Doubts]("doubts")
BY_WALL = Slot[ByWall]("by wall")
Radius = Annotated[Number, Field(ge=0.01, le=100)]


class ProblemOfRegions(Analysis):
    """Does confidence in a region fall when the region shrinks?"""

    kind: Literal["problem-of-regions"] = "problem-of-regions"
    radius: Annotated[Radius, Input("Observed ‖x‖", "The length of the data vector.", "σ")] = 7.0
    inner: Annotated[Radius, Input("Inner radius θ₁", "Where the region begins.", "σ")] = 5.0
    outer: Annotated[
        Radius, Input("Outer radius θ₂", "The wall that is added. It can also be dragged.", "σ")
    ] = 9.5
    dimensions: Annotated[
        WholeNumber, Field(ge=1, le=100), Input("Dimensions", "k, the number of components of μ.")
    ] = 4

    @model_validator(mode="after")
    def _is_inside(self) -> Self:
        if self.inner >= self.radius:
            raise InputError("must be below the observed radius", "inner")
        if self.outer <= self.radius:
            raise InputError("must be above the observed radius", "outer")
        return self

    def parts(self, results: Results) -> Iterator[Part]:
        yield Part(DOUBTS, doubts, (self.radius, self.inner, self.outer, self.dimensions))
        # In whole steps, so that dragging the wall seldom redraws the curve.
        reach = max(2 * self.radius - self.inner + 4, 5 * math.ceil(self.outer / 5))
        inputs = (self.radius, self.inner, reach, self.dimensions)
        yield Part(BY_WALL, by_wall, inputs, essential=False)
