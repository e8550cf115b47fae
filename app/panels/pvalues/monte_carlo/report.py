"""The Monte Carlo p-value in words and tables."""

from app.panels.pvalues.monte_carlo import figures
from app.report import Answer, Convention, FollowUp, Report, Row, Table
from engine.core.analysis import Results
from engine.core.check import is_trusted
from engine.core.probability import Probability, Sides
from engine.pvalues.monte_carlo import methods
from engine.pvalues.monte_carlo.analysis import (
    DOMINANCE,
    MOST_TOYS,
    PROBLEM,
    Estimate,
    MonteCarloTest,
)
from engine.pvalues.monte_carlo.checks import FEWEST_REACHING, check_test
from engine.pvalues.monte_carlo.methods import Level, Method
from engine.pvalues.monte_carlo.problem import Problem
from engine.pvalues.monte_carlo.statistics import Tail

_TAILS = {Tail.UPPER: "upper tail", Tail.LOWER: "lower tail", Tail.BOTH: "both tails"}


def report(spec: MonteCarloTest, results: Results, convention: Convention) -> Report:
    problem, answer, checks = results[PROBLEM], spec.answer(results), check_test(spec, results)
    sides = convention.sides if is_trusted(checks) else None  # without one, nothing is quoted in σ
    source = methods.source_of(problem, methods.choose(problem, spec.method))
    plots = [
        figures.toys_figure(problem, answer.run if answer else None),
        figures.data_figure(problem),
    ]
    if source in (Method.SUPREMUM, Method.BERGER_BOOS):
        plots.append(figures.grid_figure(problem, answer.run if answer else None))
    if spec.alternative:
        plots.append(figures.dominance_figure(results.get(DOMINANCE)))
    tables = [_test_table(problem, answer)]
    if problem.data.free:
        tables.insert(0, _methods_table(spec, results, sides))
    if sides is None:
        headline = Answer("No trustworthy answer", "", (_statistic_line(problem),))
    elif answer is None:
        headline = Answer("No toys yet", "", (_statistic_line(problem),))
    else:
        headline = _answer(problem, answer, convention)
    return Report(headline, checks, tuple(plots), tuple(tables), _follow_ups(spec, answer))


def _answer(problem: Problem, answer: Estimate, convention: Convention) -> Answer:
    ranks, sides = answer.run.tally, convention.sides
    label = f", {answer.level}" * (answer.level in (Level.APPROXIMATE, Level.BAYESIAN))
    headline = answer.p.sigma_text(sides) if answer.p.is_excess else "Consistent with the null"
    if answer.p.is_excess and answer.run.plan.is_empty:
        label += ", limited by β"
    elif answer.p.is_excess and not ranks.reached:
        label += ", limited by the toys"
    toys = f"{ranks.reached:,} of {ranks.toys:,} toys reach the data, seed {answer.run.seed}"
    reached = "reaches" if answer.p <= convention.discovery else "short of"
    threshold = f"{sides} σ, {reached} the {convention.discovery_sigma:g}σ threshold"
    return Answer(
        headline + label,
        f"p = {_p_text(answer)}",
        (f"{_statistic_line(problem)} · {methods.TITLES[answer.method]}", f"{toys} · {threshold}"),
    )


def _statistic_line(problem: Problem) -> str:
    value = format(problem.observed, ",.1f" if 1e4 <= abs(problem.observed) < 1e12 else ".5g")
    return f"{figures.statistic_label(problem)} = {value}, {_TAILS[problem.tail]}"


def _p_text(estimate: Estimate) -> str:
    percent = 100 * estimate.error / estimate.p.p
    error = "< 0.1" if percent < 0.1 else f"{percent:.{int(percent < 9.5)}f}"
    return estimate.p.text() + f" ± {error}%" * (estimate.p.ln < 0 and percent > 0)


def _methods_table(spec: MonteCarloTest, results: Results, sides: Sides | None) -> Table:
    problem, estimates = results[PROBLEM], spec.estimates(results)
    rows = []
    for method in methods.COMPOSITE:
        cells, note = ["…"] * 3, methods.why_undefined(problem, method)
        if estimate := estimates.get(method):
            ranks = estimate.run.tally
            sigma = estimate.p.sigma_text(sides, 2) if sides else "void"
            cells = [_p_text(estimate), sigma, f"{ranks.toys:,}"]
            if not ranks.reached and not estimate.run.plan.is_empty:
                note = "No toy reached the data."
        elif note or spec.is_too_slow(problem, method, results):
            cells, note = ["–"] * 3, note or "Slow for these data. Choose it under More to run it."
        is_answer = method is methods.choose(problem, spec.method)
        level = methods.level_of(problem, method)
        rows.append(Row((methods.TITLES[method], *cells, level), is_answer, note=note))
    pivot = "This statistic has one null distribution whatever the parameters, so five methods "
    return Table(
        "methods",
        "Ways to deal with the free parameters",
        ("Method", "p", f"Z, {sides}" if sides else "Z", "Toys", "Level"),
        tuple(rows),
        f"{pivot}share their toys. " * problem.is_pivot
        + f"Berger-Boos includes β = {Probability.from_p(spec.beta).text()}.",
    )


def _test_table(problem: Problem, answer: Estimate | None) -> Table:
    data = problem.data
    size = f"{data.values.size:,} values"
    if data.bins:
        size = f"{data.bins.describe()}, {data.values.sum():,.0f} events"
    rows = [
        Row(("Tested", size)),
        Row((figures.statistic_label(problem), f"{problem.observed:.8g}")),
    ]
    for index in data.free:
        value = data.estimate[index].item()
        rows.append(Row((f"Estimated {data.names[index]}", f"{value * (abs(value) > 1e-120):.6g}")))
    if answer:
        ranks = answer.run.tally
        rows.append(Row(("Toys, m", f"{ranks.toys:,}")))
        rows.append(Row(("Toys that reach the data, R", f"{ranks.reached:,}")))
        rows.append(Row(("Of those, ties", f"{ranks.ties:,}")))
    is_doubled = problem.tail is Tail.BOTH
    formula = "p = (R + 1)/(m + 1)" + ", doubled for the two tails" * is_doubled + "."
    return Table("test", "The test", ("Quantity", "Value"), tuple(rows), formula)


def _follow_ups(spec: MonteCarloTest, answer: Estimate | None) -> tuple[FollowUp, ...]:
    if not answer or not answer.run.finished or answer.run.plan.is_empty:
        return ()
    ranks = answer.run.tally
    if ranks.reached >= FEWEST_REACHING or ranks.toys >= MOST_TOYS:
        return ()
    toys = min(100 * (ranks.toys + 1) - 1, MOST_TOYS)
    return (FollowUp(f"Repeat with {toys:,} toys", spec.edited({"toys": toys})),)
