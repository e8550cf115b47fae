"""Each method's toys: a plan of where to draw them, and the chunks that carry it out."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.core.arrays import Floats
from engine.core.models.density import Density
from engine.core.models.model import Theta
from engine.core.monte_carlo import Run, Sampling, run_toys
from engine.core.progress import Progress
from engine.pvalues.monte_carlo import nuisance
from engine.pvalues.monte_carlo.methods import PREDICTIVE, TITLES, Method
from engine.pvalues.monte_carlo.problem import Problem
from engine.pvalues.monte_carlo.ranks import Ranks
from engine.pvalues.monte_carlo.shortcuts import Shortcut, distribution_free, shortcut_for
from engine.pvalues.monte_carlo.statistics import Tail

CHUNK_VALUES = 2**19
SET_UP_VALUES = 4000  # starting a batch of toys takes as long as drawing so many values
_BLOCK_VALUES = 2**15  # arrays this small stay in the processor's cache
_MOST_INNER_TOYS = 1999
_MOST_INNER_VALUES = 2**21


@dataclass(frozen=True)
class Options:
    """What only one method needs. The rest stay 0, so that changing one restarts no other run."""

    beta: float = 0.0  # Berger-Boos
    steps: int = 0  # Besag-Clifford
    bootstrap_p: float = 0.0  # the double bootstrap


@dataclass(frozen=True, eq=False)
class Plan:
    problem: Problem
    method: Method
    options: Options
    axes: list[Floats]  # toys are drawn at every combination of these parameter values
    is_empty: bool = False  # the confidence set misses the null altogether
    posterior: nuisance.Posterior | None = None
    hub: Floats | None = None  # where Besag and Clifford's chains start

    @classmethod
    def of(cls, problem: Problem, method: Method, options: Options) -> "Plan":
        data = problem.data
        plan = cls(problem, method, options, list(data.estimate))
        if method is Method.SUPREMUM:
            return replace(plan, axes=nuisance.grid_over_null(data))
        if method is Method.BERGER_BOOS:
            if box := nuisance.confidence_box(data, options.beta):
                return replace(plan, axes=nuisance.grid_over(data, box))
            return replace(plan, is_empty=True)
        return plan

    def prepared(self, rng: np.random.Generator) -> "Plan":
        """With the slower things that every chunk shares."""
        data = self.problem.data
        if self.method is Method.POSTERIOR_PREDICTIVE:
            return replace(self, posterior=nuisance.Posterior.of(data))
        if isinstance(data.model, Density):
            # The kernel is reversible, so it is its own backward run. From the hub that it reaches,
            # the data and every forward run are exchangeable (Besag and Clifford 1989).
            return replace(self, hub=data.model.walk(rng, data.values, 1, self.options.steps)[0])
        return self

    @property
    def points(self) -> list[Theta]:
        return [[np.array([value]) for value in point] for point in itertools.product(*self.axes)]

    @property
    def cost(self) -> int:
        """The values drawn for one toy."""
        repeats = math.prod(map(len, self.axes)) * max(self.options.steps, 1)
        if self.method is Method.DOUBLE_BOOTSTRAP:
            return self.inner_test[0] * self.values_each + SET_UP_VALUES
        return repeats * self.values_each

    @property
    def shortcut(self) -> Shortcut | None:
        if self.method in PREDICTIVE:
            return None
        return shortcut_for(self.problem, conditional=self.method is Method.CONDITIONING)

    @property
    def values_each(self) -> int:
        """The work of one statistic, in values."""
        return 4 if self.shortcut else max(self.problem.data.values.size, 4)

    @property
    def inner_test(self) -> tuple[int, float]:
        """The double bootstrap's toys for each toy, and the p that they must reach.

        That is the observed p, rounded up to one that they can give. Their number keeps it close.
        """
        p, tails = self.options.bootstrap_p, 1 + (self.problem.tail is Tail.BOTH)
        most = min(_MOST_INNER_TOYS, _MOST_INNER_VALUES // self.values_each)
        toys = min(math.floor(tails * max(math.ceil(100 * p / tails), 3) / p) - 1, most)
        return toys, min(tails * math.ceil((toys + 1) * p / tails - 1e-9) / (toys + 1), 1.0)

    @property
    def is_discrepancy(self) -> bool:
        return self.method in PREDICTIVE and self.problem.statistic.uses_parameters(
            self.problem.data
        )

    @property
    def threshold(self) -> float:
        """What the toys' values are compared with."""
        if self.method is Method.DOUBLE_BOOTSTRAP:
            return self.inner_test[1]
        return 0.0 if self.is_discrepancy else self.problem.observed

    def p(self, ranks: Ranks) -> float:
        """Before β is added. The supremum over an empty set is 0."""
        return 0.0 if self.is_empty else ranks.p


@dataclass(frozen=True)
class Sampled(Run[Ranks]):
    plan: Plan


def sample(
    problem: Problem, method: Method, options: Options, seed: int, *, sampling: Sampling
) -> Iterator[Sampled | Progress]:
    plan = Plan.of(problem, method, options).prepared(np.random.default_rng(seed))
    chunk_toys = max(CHUNK_VALUES // plan.cost, 1)
    label = "Toys" if problem.is_pivot and method is Method.BOOTSTRAP else TITLES[method]
    for step in run_toys(
        draw_ranks, plan, seed=seed, chunk_toys=chunk_toys, sampling=sampling, label=label
    ):
        yield step if isinstance(step, Progress) else Sampled(**vars(step), plan=plan)


def draw_ranks(plan: Plan, rng: np.random.Generator, toys: int) -> Ranks:
    problem = plan.problem
    if plan.method is Method.DOUBLE_BOOTSTRAP:
        p_values = _bootstrap_p_values(plan, rng, toys)
        return Ranks.of(p_values[None], plan.threshold, np.array(1e-12), Tail.LOWER)
    start, rows = rng.bit_generator.state, []
    for theta in plan.points:
        # The same random numbers at every point keep the curve smooth, and its maximum unbiased.
        rng.bit_generator.state = start
        rows.append(_in_blocks(plan, toys, _drawer(plan, rng, theta)))
    tolerance = problem.tolerance(problem.observed)
    return Ranks.of(np.array(rows), plan.threshold, tolerance, problem.tail)


def _in_blocks(plan: Plan, toys: int, draw: Callable[[int], Floats]) -> Floats:
    block = max(_BLOCK_VALUES // plan.values_each, 1)
    return np.concatenate([draw(min(block, toys - done)) for done in range(0, toys, block)])


def _drawer(plan: Plan, rng: np.random.Generator, theta: Theta) -> Callable[[int], Floats]:
    """From a number of toys to their statistics."""
    data, statistic = distribution_free(plan.problem), plan.problem.statistic
    model, size = data.model, data.values.size

    @np.errstate(invalid="ignore")
    def predictive(toys: int) -> Floats:
        """D(toy, θ) − D(data, θ) at each toy's own θ (Gelman, Meng and Stern 1996)."""
        posterior = plan.posterior
        drawn = posterior.draw(rng, toys) if posterior else nuisance.draw_prior(data, rng, toys)
        replicas = statistic(data, model.draw(rng, drawn, (toys, size)), drawn)
        if not plan.is_discrepancy:
            return replicas
        return replicas - statistic(data, np.broadcast_to(data.values, (toys, size)), drawn)

    if plan.method in PREDICTIVE:
        return predictive
    if shortcut := plan.shortcut:
        return partial(shortcut, rng, theta)
    if plan.method is Method.CONDITIONING:
        return lambda toys: statistic(data, model.draw_alike(rng, data.values, data.bounds, toys))
    if isinstance(model, Density) and (hub := plan.hub) is not None:
        return lambda toys: statistic(data, model.walk(rng, hub, toys, plan.options.steps))
    return lambda toys: statistic(data, model.draw(rng, theta, (toys, size)))


def _bootstrap_p_values(plan: Plan, rng: np.random.Generator, toys: int) -> Floats:
    """Each toy's own bootstrap p-value, from inner toys at its own estimate."""
    data, p_values = plan.problem.data, np.empty(toys)
    for index, values in enumerate(data.model.draw(rng, data.estimate, (toys, data.values.size))):
        inner = Plan.of(with_values(plan.problem, values), Method.BOOTSTRAP, Options())
        p_values[index] = draw_ranks(inner, rng, plan.inner_test[0]).p
    return p_values


def with_values(problem: Problem, values: Floats) -> Problem:
    """The same test, of other data."""
    data = replace(problem.data, values=values)
    return replace(problem, data=data, observed=float(problem.statistic(data, values[None])[0]))
