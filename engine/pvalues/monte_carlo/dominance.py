"""Does an alternative push the p-value towards 0? (DeGroot 1973; Rougier 2015, section 6.3.2.)

The whole test is repeated on data drawn from the null, and on data drawn from the alternative.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.errors import InputError
from engine.core.models.continuous import Uniform
from engine.core.models.density import Density
from engine.core.models.discrete import CountModel, Poisson
from engine.core.models.model import Model, Theta
from engine.core.monte_carlo import Run, Sampling, run_toys
from engine.core.progress import Progress
from engine.pvalues.monte_carlo.methods import Method
from engine.pvalues.monte_carlo.nulls import Alternative, DensityNull
from engine.pvalues.monte_carlo.observations import (
    Observations,
    bin_shares,
    extent_of,
    fixed_parameters,
)
from engine.pvalues.monte_carlo.problem import Problem
from engine.pvalues.monte_carlo.toys import (
    CHUNK_VALUES,
    SET_UP_VALUES,
    Options,
    Plan,
    draw_ranks,
    with_values,
)

INNER_TOYS = 199
LEVELS = np.arange(1, INNER_TOYS + 2) / (INNER_TOYS + 1)
FALSE_VERDICT = 1e-3


@dataclass(frozen=True, eq=False)
class Rejections:
    """How many of the repeated experiments had p at or below each of LEVELS."""

    toys: int
    null: Indices
    alternative: Indices

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.toys + other.toys, self.null + other.null, self.alternative + other.alternative
        )

    @property
    def relative_error(self) -> float:
        return 1 / math.sqrt(self.toys)

    @property
    def gains(self) -> Floats:
        """Pr₁(p ≤ u) − Pr₀(p ≤ u). With dominance it is nowhere negative, and somewhere not 0."""
        return (self.alternative - self.null) / self.toys

    @property
    def margin(self) -> float:
        """Smirnov's: by chance, a gain passes d somewhere with probability exp(−N d²)."""
        return math.sqrt(-math.log(FALSE_VERDICT) / self.toys)

    def rates_at(self, level: float) -> tuple[float, float]:
        """Under the null, and under the alternative."""
        at = int(np.abs(LEVELS - level).argmin())
        return self.null[at] / self.toys, self.alternative[at] / self.toys


@dataclass(frozen=True, eq=False)
class _Task:
    plan: Plan
    model: Model
    theta: Theta


def cost_of(plan: Plan) -> int:
    """In values drawn, for one pair of experiments. Each point and each posterior has a set-up."""
    set_up = SET_UP_VALUES * len(plan.points) + 200_000 * (
        plan.method is Method.POSTERIOR_PREDICTIVE
    )
    return 2 * (INNER_TOYS * plan.cost + set_up)


def dominance(
    problem: Problem,
    method: Method,
    options: Options,
    alternative: Alternative,
    seed: int,
    *,
    sampling: Sampling,
) -> Iterator[Run[Rejections] | Progress]:
    plan = Plan.of(problem, method, options)
    try:
        task = _Task(plan, *_truth(problem.data, alternative))
        task.model.draw(np.random.default_rng(0), task.theta, (1, problem.data.values.size))
    except InputError as error:
        raise InputError(str(error), "alternative") from None
    chunk_toys = max(CHUNK_VALUES // cost_of(plan), 1)
    yield from run_toys(
        _repeat, task, seed=seed, chunk_toys=chunk_toys, sampling=sampling, label="Alternative"
    )


def _truth(data: Observations, alternative: Alternative) -> tuple[Model, Theta]:
    spec = alternative.spec
    if data.bins:
        if isinstance(spec.model(extent_of(data.bins)), CountModel):
            raise InputError("for a histogram, name a shape: normal, exponential or a formula in x")
        return Poisson(bin_shares(spec, data.bins, "alternative")), data.estimate
    extent = data.model.span if isinstance(data.model, Uniform | Density) else None
    if isinstance(spec, DensityNull) and not (spec.range or extent):
        raise InputError(f'the density needs its range: "{alternative} on low:high"')
    model = spec.model(extent)
    if isinstance(data.model, CountModel) and not isinstance(model, CountModel):
        raise InputError("the null is one of counts, so name poisson(…) or binomial(…)")
    return model, fixed_parameters(spec, "alternative")


def _repeat(task: _Task, rng: np.random.Generator, toys: int) -> Rejections:
    data = task.plan.problem.data
    counts = []
    for model, theta in ((data.model, data.estimate), (task.model, task.theta)):
        samples = model.draw(rng, theta, (toys, data.values.size))
        p_values = np.array([p_value_of(task.plan, values, rng) for values in samples])
        counts.append(np.count_nonzero(p_values[:, None] <= LEVELS + 1e-12, axis=0))
    return Rejections(toys, *counts)


def p_value_of(plan: Plan, values: Floats, rng: np.random.Generator) -> float:
    """What the plan's method gives for other data. It is 0 if the null cannot give them."""
    try:
        plan.problem.data.model.check(values)
    except InputError:
        return 0.0
    problem = with_values(plan.problem, values)
    again = Plan.of(problem, plan.method, plan.options).prepared(rng)
    return min(again.p(draw_ranks(again, rng, INNER_TOYS)) + plan.options.beta, 1.0)
