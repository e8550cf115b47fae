"""The Monte Carlo p-value as an analysis: its inputs, its parts, and each method's estimate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from engine.core.analysis import Analysis, Pace, Part, Results, Slot
from engine.core.errors import InputError
from engine.core.monte_carlo import Goal, Run
from engine.core.probability import Probability
from engine.core.spec import AsText, Input, Number, Seed, WholeNumber
from engine.pvalues.monte_carlo import methods
from engine.pvalues.monte_carlo.dominance import Rejections, cost_of, dominance
from engine.pvalues.monte_carlo.methods import Level, Method
from engine.pvalues.monte_carlo.nulls import Alternative, NormalNull, Null
from engine.pvalues.monte_carlo.observations import HistogramData, SampleData
from engine.pvalues.monte_carlo.problem import Problem, pose
from engine.pvalues.monte_carlo.statistics import NAMED, Statistic, Tail
from engine.pvalues.monte_carlo.toys import Options, Plan, Sampled, sample

PROBLEM: Slot[Problem] = Slot("problem")
RUNS: dict[Method, Slot[Sampled]] = {method: Slot(method.value) for method in Method}
DOMINANCE: Slot[Run[Rejections]] = Slot("dominance")

MOST_TOYS = 10**10
# The number of toys is set by the size of the problem and never by their outcome, since stopping
# on a small p would cost (R + 1)/(m + 1) its validity. With these, the usual levels are attained.
_TOY_COUNTS = (199, 499, 999, 1999, 4999, 9999, 19_999, 49_999, 99_999)
VALUES_PER_SECOND = 3e7  # roughly


@dataclass(frozen=True)
class Estimate:
    method: Method
    level: Level
    p: Probability
    error: float  # the standard error of p
    run: Sampled


class MonteCarloTest(Analysis):
    """Test a sample or a histogram against a null model, by the rank of a statistic among toys."""

    kind: Literal["monte-carlo"] = "monte-carlo"
    data: Annotated[
        SampleData | HistogramData,
        Field(discriminator="kind"),
        Input("Data", "A list of values, or counts in bins."),
    ]
    null: Annotated[
        Null,
        Field(discriminator="kind"),
        Input("Null model", "The distribution that the values are tested against."),
    ] = NormalNull()
    statistic: Annotated[
        Statistic,
        AsText(),
        Input(
            "Statistic",
            "Choose it before looking at the data. You can also type a formula, such as "
            "max(abs(x - mu))/sigma.",
            suggestions={name: each.title for name, each in NAMED.items()},
        ),
    ] = Statistic("ad")
    tail: Annotated[
        Tail | None,
        Input(
            "Surprising if",
            "Which values of the statistic count against the null. Usually both ends for the "
            "mean, the variance and runs, and large ones for the rest.",
            blank="automatic",
            choices={"upper": "large", "lower": "small", "both": "large or small"},
        ),
    ] = None
    method: Annotated[
        Method | None,
        Input(
            "Method",
            "How free parameters are dealt with. The automatic choice always holds its level.",
            blank="automatic",
            choices={method.value: methods.TITLES[method] for method in methods.COMPOSITE},
        ),
    ] = None
    beta: Annotated[
        Number,
        Field(ge=1e-12, le=0.1),
        Input("Berger-Boos β", "The chance that its confidence set misses. Fix it beforehand."),
    ] = 1e-4
    chain_steps: Annotated[
        WholeNumber,
        Field(ge=1, le=1000),
        Input("Chain steps", "Of each Besag-Clifford chain. Too few lose power, never validity."),
    ] = 4
    alternative: Annotated[
        Annotated[Alternative, AsText()] | None,
        Input(
            "Alternative",
            "Checks that p would tend to be small if this were true: normal(0.5, 1), "
            "exponential(2), uniform(0, 1), poisson(3), binomial(1, 0.6), or a density such as "
            "exp(-abs(x)) on -20:20.",
            blank="none",
        ),
    ] = None
    toys: Annotated[
        Annotated[WholeNumber, Field(ge=1, le=MOST_TOYS)] | None,
        Input("Toys", "m. The smallest p they can show is 1/(m + 1).", blank="automatic"),
    ] = None
    seed: Seed = 1

    @field_validator("method")
    @classmethod
    def _check_method(cls, method: Method | None) -> Method | None:
        if method and method not in methods.COMPOSITE:
            raise InputError(f"{method} is used by itself where the null has no free parameter")
        return method

    def with_data(self, name: str, data: object) -> Self:
        """The expected total and the alternative belonged to the old data."""
        stale = {"data.total": None} if isinstance(self.data, HistogramData) else {}
        return self.edited({name: data, "alternative": None, **stale})

    @property
    def is_binned(self) -> bool:
        """Whether bin contents are tested. Against a null of counts, a histogram is a sample."""
        return self.data.kind == "histogram" and self.null.kind not in ("poisson", "binomial")

    @property
    def is_composite(self) -> bool:
        settings = [*self.null.settings().values()]
        if isinstance(self.data, HistogramData) and self.is_binned:
            settings = [self.data.total]
        return any(each is None or each.low < each.high for each in settings)

    def parts(self, results: Results) -> Iterator[Part]:
        yield Part(PROBLEM, pose, (self.data, self.null, self.statistic, self.tail))
        if not (problem := results.final(PROBLEM)):
            return
        chosen = methods.choose(problem, self.method)
        is_defined = not methods.why_undefined(problem, chosen)
        answer = methods.source_of(problem, chosen)
        needed = [Method.BOOTSTRAP] * (answer is Method.DOUBLE_BOOTSTRAP) + [answer]
        needed = needed if is_defined else []
        for method in needed:
            yield from self._run(
                problem, method, results, is_needed=True, is_answer=method is answer
            )
        if is_defined and self.alternative and (plan := self.dominance_plan(problem)):
            experiments = min(max(int(3 * VALUES_PER_SECOND / cost_of(plan)), 200), 1000)
            inputs = (problem, plan.method, plan.options, self.alternative, self.seed)
            pace = _pace(experiments * cost_of(plan), at_once=False)
            yield Part(DOMINANCE, dominance, inputs, pace, Goal(experiments))
        sources = (methods.source_of(problem, each) for each in methods.methods_for(problem))
        for method in dict.fromkeys(sources):
            if method not in needed and not methods.why_undefined(problem, method):
                yield from self._run(problem, method, results, is_needed=False, is_answer=False)

    def _run(
        self, problem: Problem, method: Method, results: Results, is_needed: bool, is_answer: bool
    ) -> Iterator[Part]:
        if plan := self._plan(problem, method, results):
            toys = _toys_within(1.5 if is_needed else 0.5, plan.cost)
            if is_needed:
                toys = max(toys, _TOY_COUNTS[0])
                toys = (self.toys or toys) if is_answer else max(toys, self.toys or 0)
            if toys:
                asked = toys * plan.cost if self.toys else min(toys * plan.cost, VALUES_PER_SECOND)
                inputs = (problem, method, plan.options, self.seed)
                pace = _pace(asked, at_once=is_needed)
                yield Part(RUNS[method], sample, inputs, pace, Goal(toys), is_needed)

    def _plan(self, problem: Problem, method: Method, results: Results) -> Plan | None:
        """None while it waits for another method."""
        options = {
            Method.BERGER_BOOS: Options(beta=self.beta),
            Method.BESAG_CLIFFORD: Options(steps=self.chain_steps),
        }.get(method, Options())
        if method is Method.DOUBLE_BOOTSTRAP:
            if not (first := results.final(RUNS[Method.BOOTSTRAP])):
                return None
            options = Options(bootstrap_p=first.tally.p)
        return _planned(problem, method, options)

    def dominance_plan(self, problem: Problem) -> Plan | None:
        """None past the limit. The double bootstrap, a monotone adjustment, is left out."""
        if problem.data.values.size > methods.MOST_NESTED_VALUES:
            return None
        method = methods.source_of(problem, methods.choose(problem, self.method))
        method = Method.BOOTSTRAP if method is Method.DOUBLE_BOOTSTRAP else method
        return self._plan(problem, method, Results())

    def is_too_slow(self, problem: Problem, method: Method, results: Results) -> bool:
        """Whether a method is run only when it is chosen."""
        source = methods.source_of(problem, method)
        if plan := self._plan(problem, source, results):
            return not _toys_within(0.5, plan.cost)
        return self.is_too_slow(problem, Method.BOOTSTRAP, results)

    def estimates(self, results: Results) -> dict[Method, Estimate]:
        """By each method that has toys so far."""
        problem, found = results[PROBLEM], {}
        for method in methods.methods_for(problem):
            if run := results.get(RUNS[methods.source_of(problem, method)]):
                p = run.plan.p(run.tally) + self.beta * (method is Method.BERGER_BOOS)
                error = 0.0 if run.plan.is_empty else run.tally.error
                if run.plan.method is Method.DOUBLE_BOOTSTRAP:
                    error = math.hypot(error, results[RUNS[Method.BOOTSTRAP]].tally.error)
                level = methods.level_of(problem, method)
                found[method] = Estimate(method, level, Probability.from_p(p), error, run)
        return found

    def answer(self, results: Results) -> Estimate | None:
        """None until the first toys are in, or if the chosen method is undefined."""
        return self.estimates(results).get(methods.choose(results[PROBLEM], self.method))


# The window asks for the parts after every chunk, and a confidence set reads all the data.
_planned = lru_cache(maxsize=len(Method))(Plan.of)


def _toys_within(seconds: float, cost: int) -> int:
    affordable = (toys for toys in _TOY_COUNTS if toys * cost <= seconds * VALUES_PER_SECOND)
    return max(affordable, default=0)


def _pace(values: float, at_once: bool) -> Pace:
    if values > 10 * VALUES_PER_SECOND:
        return Pace.ON_REQUEST
    return Pace.AT_ONCE if at_once and values < 0.3 * VALUES_PER_SECOND else Pace.WHEN_QUIET
