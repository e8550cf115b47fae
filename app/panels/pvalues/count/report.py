"""The report on a count: its answer in words, and the order of everything else."""

from collections.abc import Iterator

from app.panels.pvalues.count import figures, studies, tables
from app.panels.pvalues.wording import ORIGIN_NAMES, rounded
from app.report import Answer, Convention, Report
from engine.core.analysis import Results
from engine.core.check import is_trusted
from engine.pvalues.counting.experiment import ANSWER, EXPECTED, CountingExperiment
from engine.pvalues.counting.origins import METHOD_FOR


def report(spec: CountingExperiment, results: Results, convention: Convention) -> Report:
    checks = spec.checks(results)
    result = results[ANSWER]
    if result.p is None or not is_trusted(checks):
        reason = "The background, as it is entered, does not support one."
        return Report(Answer("No significance can be given", details=(reason,)), checks)
    headline = result.p.sigma_text(convention.sides)
    if not result.p.is_excess:  # the trials factor can take p past ½ though there is an excess
        headline = "Not significant" if result.local and result.local.is_excess else "No excess"
    elif result.trials > 1:
        headline += " global"
    all_figures = (
        figures.null(results),
        figures.methods(results, convention),
        figures.uncertainty(results, convention),
        *studies.figures(spec, results),
    )
    all_tables = (
        tables.methods(results, convention),
        tables.expectation(results, convention),
        tables.uncertainty(results, convention),
    )
    return Report(
        Answer(headline, f"p = {result.p.text()}", tuple(_details(results, convention))),
        checks,
        tuple(filter(None, all_figures)),
        tuple(filter(None, all_tables)),
    )


def _details(results: Results, convention: Convention) -> Iterator[str]:
    result, sides = results[ANSWER], convention.sides
    estimate = result.estimate
    background = rounded(estimate.x, 4) + (f" ± {rounded(estimate.s)}" if estimate.s else "")
    if result.decided_by == "supremum_over_range":
        background = f"at most {background}"
    first = [f"{result.observed} over {background}", str(sides)]
    if result.decided_by:
        first.append(result.methods[result.decided_by].title)
    if result.trials > 1 and result.local:
        first.append(f"{result.local.sigma_text(sides)} before {result.trials:g} trials")
    yield " · ".join(first)

    second = []
    if estimate.s and result.by_origin:
        readings = (
            f"{ORIGIN_NAMES[origin]} {result.after_trials(p).sigma_text(sides)}"
            for origin, p in result.by_origin.items()
            if p and result.methods[METHOD_FOR[origin]].p
        )
        second.append(f"By origin: {', '.join(readings)}")
    elif (li_ma := result.methods.get("li_ma")) and li_ma.p:
        second.append(f"Li & Ma: {result.after_trials(li_ma.p).sigma_text(sides)}")
    if expected := results.get(EXPECTED):
        second.append(f"Median expected: {expected.answer.now.sigma_text(sides)}")
    if second and result.p and (result.p.is_excess or expected):
        yield " · ".join(second)
