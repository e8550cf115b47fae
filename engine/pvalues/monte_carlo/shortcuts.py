"""Toys whose statistic can be drawn without drawing all their values. Each is exact."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtri_exp

from engine.core.arrays import Floats
from engine.core.models.continuous import Exponential, Normal, Uniform
from engine.core.models.model import Theta, squares_of
from engine.core.quantities import Span
from engine.pvalues.monte_carlo.observations import Observations
from engine.pvalues.monte_carlo.problem import Problem
from engine.pvalues.monte_carlo.statistics import NAMED

Shortcut = Callable[[np.random.Generator, Theta, int], Floats]


def shortcut_for(problem: Problem, *, conditional: bool) -> Shortcut | None:
    """From a generator, θ and a number of toys to their statistics, at a cost free of n."""
    data, name = problem.data, problem.statistic.text
    size = data.values.size
    if isinstance(data.model, Normal) and name in ("mean", "variance") and size > 1:
        return partial(_normal_moment, data, name, conditional)
    if conditional:
        return None
    # The largest of n values has ln F = −E/n, where E is exponential.
    if isinstance(data.model, Normal) and name == "maximum":
        return lambda rng, theta, toys: (
            theta[0] + theta[1] * ndtri_exp(-rng.standard_exponential(toys) / size)
        )
    if isinstance(data.model, Exponential) and name == "maximum":
        return lambda rng, theta, toys: (
            -theta[0] * np.log(-np.expm1(-rng.standard_exponential(toys) / size))
        )
    if isinstance(data.model, Exponential) and name == "mean":
        return lambda rng, theta, toys: theta[0] * rng.standard_gamma(size, toys) / size
    return None


def _normal_moment(
    data: Observations,
    name: str,
    conditional: bool,
    rng: np.random.Generator,
    theta: Theta,
    toys: int,
) -> Floats:
    """For a normal sample, √n (x̄ − μ)/σ and Σ(x − x̄)²/σ² are independent: z and χ²ₙ₋₁."""
    size, (centre, scale) = data.values.size, theta
    z, squares = rng.standard_normal(toys), rng.chisquare(size - 1, toys)
    if conditional and 0 in data.free:
        centre, z = np.asarray(data.values.mean()), 0 * z
    if conditional and 1 in data.free:
        scale = np.sqrt(squares_of(data.values - centre) / (z * z + squares))
    if name == "mean":
        return np.asarray(centre + scale * z / np.sqrt(size))
    return np.asarray(scale**2 * squares / (size - 1))


def distribution_free(problem: Problem) -> Observations:
    """Under a simple continuous null F(x) is uniform, and a test of fit sees nothing else."""
    data, statistic = problem.data, problem.statistic
    is_fit = statistic.formula is None and NAMED[statistic.text].is_fit
    if is_fit and not data.free and isinstance(data.model, Normal | Exponential):
        return replace(data, model=Uniform(Span(0, 1)), bounds=())
    return data
