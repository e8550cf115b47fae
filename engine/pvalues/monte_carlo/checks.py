"""Checks on whether a Monte Carlo p-value can be believed."""

from collections.abc import Iterator

import numpy as np

from engine.core.analysis import Results
from engine.core.check import Check, Verdict
from engine.core.probability import Probability
from engine.pvalues.monte_carlo import methods
from engine.pvalues.monte_carlo.analysis import DOMINANCE, PROBLEM, Estimate, MonteCarloTest
from engine.pvalues.monte_carlo.dominance import LEVELS
from engine.pvalues.monte_carlo.methods import Level, Method
from engine.pvalues.monte_carlo.problem import Problem
from engine.pvalues.monte_carlo.ranks import Ranks
from engine.pvalues.monte_carlo.toys import Sampled

FEWEST_REACHING = 10

_LEVELS = {
    Level.EXACT: ("Exact test", "Under the null, p ≤ α happens with probability at most α."),
    Level.CONSERVATIVE: (
        "Holds its level",
        "Whatever the parameters, p ≤ α happens with probability at most α, and often far less.",
    ),
    Level.APPROXIMATE: (
        "Approximate",
        "Toys drawn at an estimate can give too small a p, or too large. The automatic method "
        "holds its level.",
    ),
    Level.BAYESIAN: (
        "Not a false-alarm rate",
        "A predictive p-value averages over the parameters, and is not uniform under the null. "
        "The automatic method holds its level.",
    ),
}


def _check(name: str, passed: bool, title: str, explanation: str) -> Check:
    return Check(name, Verdict.PASSED if passed else Verdict.WARNING, title, explanation)


def check_test(spec: MonteCarloTest, results: Results) -> tuple[Check, ...]:
    problem = results[PROBLEM]
    method = methods.choose(problem, spec.method)
    if reason := methods.why_undefined(problem, method):
        return (Check("method", Verdict.VOID, f"{methods.TITLES[method]} is undefined", reason),)
    level = methods.level_of(problem, method)
    checks = [_check("level", level in (Level.EXACT, Level.CONSERVATIVE), *_LEVELS[level])]
    answer = spec.answer(results)
    checks += [*_on_rounding(problem, answer), *_on_order(problem)]
    if answer and answer.run.finished:
        checks += [*_on_toys(answer), *_on_grid(answer.run), *_on_chains(answer.run)]
    return (*checks, *_on_dominance(spec, results))


def _on_rounding(problem: Problem, answer: Estimate | None) -> Iterator[Check]:
    if problem.unrounded is None:
        return
    is_cause = False
    if answer and answer.p.p <= 0.05 and answer.run.plan.threshold == problem.observed:
        kept, tolerance = answer.run.tally.kept, problem.tolerance(problem.observed)
        as_given, spread_out = (
            Probability.from_p(min(Ranks.of(kept, value, tolerance, problem.tail).p, 0.5)).z()
            for value in (problem.observed, problem.unrounded)
        )
        is_cause = as_given - spread_out > 0.5
    effect = "Spreading them out takes over 0.5σ off" if is_cause else "That can distort"
    yield Check(
        "rounding",
        Verdict.VOID if is_cause else Verdict.WARNING,
        "The values are rounded",
        f"Some values repeat, which under this null they never do. {effect} the answer. Use more "
        "digits, or test a histogram of them.",
    )


def _on_order(problem: Problem) -> Iterator[Check]:
    data = problem.data
    if problem.statistic.uses_order() and data.bins is None and data.values.size >= 8:
        steps = np.diff(data.values)
        if (steps >= 0).all() or (steps <= 0).all():
            yield _check(
                "order",
                False,
                "The values are sorted",
                "This statistic needs them in the order they were taken.",
            )


def _on_toys(answer: Estimate) -> Iterator[Check]:
    ranks, plan = answer.run.tally, answer.run.plan
    if plan.is_empty:
        return
    if undefined := int(ranks.undefined[ranks.worst]):
        yield _check(
            "undefined",
            False,
            "Some toys have no statistic",
            f"The formula is undefined for {undefined:,} of them. They count as reaching the "
            "data, which makes p larger.",
        )
    if ranks.ties == ranks.toys and plan.method is not Method.DOUBLE_BOOTSTRAP:
        yield _check(
            "blind",
            False,
            "The statistic tests nothing",
            "Every toy ties with the data, as when the statistic only measures an unknown "
            "parameter. Give that parameter a value, or choose another statistic.",
        )
    elif ranks.reached >= FEWEST_REACHING:
        yield _check("toys", True, "Enough toys", f"{ranks.reached:,} toys reach the data.")
    else:
        yield _check(
            "toys",
            False,
            "Too few toys",
            f"{ranks.reached or 'None'} of {ranks.toys:,} reached the data. More toys may "
            "give a quite different p.",
        )


def _on_grid(run: Sampled) -> Iterator[Check]:
    plan, ranks = run.plan, run.tally
    if plan.is_empty:
        excluded = "The confidence set for the parameters lies outside their range, so p is β."
        yield _check("grid", True, "The range is excluded", excluded)
    elif plan.method in (Method.SUPREMUM, Method.BERGER_BOOS):
        p = ranks.p_values.reshape([len(axis) for axis in plan.axes])
        peak, drop = np.unravel_index(ranks.worst, p.shape), 0.0
        for axis, at in enumerate(peak):
            line = np.moveaxis(p, axis, -1)[peak[:axis] + peak[axis + 1 :]]
            if 0 < at < line.size - 1:
                drop = max(drop, ranks.p - (line[at - 1] + line[at + 1]) / 2)
        searched = " and ".join(
            f"{methods.spoken(name)} from {_end(axis[0])} to {_end(axis[-1])}"
            for name, axis in zip(plan.problem.data.names, plan.axes, strict=True)
            if len(axis) > 1
        )
        is_smooth = drop <= max(0.2 * ranks.p, 3 * ranks.error) or ranks.p > 0.5
        advice = " p peaks sharply between them, so its supremum may be larger. Use conditioning."
        yield _check(
            "grid",
            is_smooth,
            "Range searched" if is_smooth else "The grid is coarse",
            f"{p.size} points cover {searched}.{advice * (not is_smooth)}",
        )


def _end(value: float) -> str:
    return f"{0 if abs(value) < 1e-120 else value:.4g}"


def _on_chains(run: Sampled) -> Iterator[Check]:
    if run.plan.hub is not None:
        stuck = float(np.mean(run.plan.hub == run.plan.problem.data.values))
        advice = " p is valid but weak; take more steps, or a narrower range."
        yield _check(
            "chains",
            stuck <= 0.01,
            "Chains mix" if stuck <= 0.01 else "Chains mix slowly",
            f"{1 - stuck:.0%} of the values moved in the backward run.{advice * (stuck > 0.01)}",
        )


def _on_dominance(spec: MonteCarloTest, results: Results) -> Iterator[Check]:
    if spec.alternative and results[PROBLEM].data.values.size > methods.MOST_NESTED_VALUES:
        limit = f"The limit is {methods.MOST_NESTED_VALUES:,} values or bins."
        yield _check("dominance", False, "The alternative is not checked", limit)
    if not (run := results.final(DOMINANCE)):
        return
    tally = run.tally
    null, alternative = tally.rates_at(0.05)
    rates = f"p ≤ 0.05 in {alternative:.0%} of experiments under it, and {null:.0%} under the null."
    if tally.gains.min() < -tally.margin:
        level = Probability.from_p(LEVELS[tally.gains.argmin()]).text()
        rarer = f"Under {spec.alternative}, p ≤ {level} is rarer than under the null."
        advice = "Choose another statistic, or its other tail."
        yield _check("dominance", False, "Biased against the alternative", f"{rarer} {advice}")
    elif tally.gains.max() > tally.margin:
        yield _check("dominance", True, "Small p favours the alternative", rates)
    else:
        advice = "A large p says nothing against it; choose another statistic."
        yield _check("dominance", False, "Blind to the alternative", f"{rates} {advice}")
