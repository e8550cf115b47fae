"""Several p-values: corrected for their number, or combined."""

from collections.abc import Callable, Mapping

import numpy as np

from app.panels.panel import Form, Panel, json_number, json_significance
from app.panels.pvalues import corrections
from app.panels.pvalues.wording import plotted_sigma, rounded
from app.report import Answer, Convention, Ink, Report, Row, Table
from engine.core.analysis import Results
from engine.core.probability import Probability, Sides
from engine.pvalues.combination import COMBINATION, Rule, SeveralPValues

_TITLES = {
    Rule.CORRECTED: "The best, corrected by Holm",
    Rule.FISHER: "Fisher's combination",
    Rule.STOUFFER: "Stouffer's combination",
}


def _names(spec: SeveralPValues) -> list[str]:
    return [finding.name or f"row {row}" for row, finding in enumerate(spec.findings, 1)]


def _answer(spec: SeveralPValues, results: Results, sides: Sides) -> Answer:
    found, p = results[COMBINATION], spec.by_rule(results)[spec.method]
    if p is None:
        return Answer("No combination can be given", details=(_TITLES[spec.method],))
    if spec.method is Rule.CORRECTED:
        best = found.corrected.best
        local = corrections.best_text(Probability(found.ln_p[best]), _names(spec)[best], sides)
        details = (
            f"{local} · {sides} · corrected for {found.corrected.looks:,}, by Holm",
            corrections.passing_text(found.corrected),
        )
    else:
        details = (
            f"{_TITLES[spec.method]} of {found.z.size:,} results · {sides}",
            "It holds if they are independent, and were not picked for being small.",
        )
    headline = corrections.headline(p, sides, is_combined=spec.method is not Rule.CORRECTED)
    return Answer(headline, f"p = {p.text()}", details)


def _together(spec: SeveralPValues, results: Results, sides: Sides) -> Table:
    rows = (
        Row((_TITLES[rule], p.text(), p.sigma_text(sides, 2)), marked=rule is spec.method)
        if p
        else Row((_TITLES[rule], "—", "—"), note=spec.why_undefined(results))
        for rule, p in spec.by_rule(results).items()
    )
    footnote = "Choose the method before looking: the best of the three is not a p-value."
    return Table("together", "Together", ("Method", "p", f"σ, {sides}"), tuple(rows), footnote)


def _each(spec: SeveralPValues, results: Results) -> Table:
    found = results[COMBINATION]
    columns = {
        "Result": _names(spec),
        "p": corrections.p_texts(found.ln_p),
        "Signed Z": [rounded(z).replace("inf", "∞") for z in found.z.tolist()],
        **corrections.corrected_columns(found.corrected),
    }
    best = found.corrected.best if spec.method is Rule.CORRECTED else None
    lines = enumerate(zip(*columns.values(), strict=True))
    rows = tuple(Row(cells, marked=row == best) for row, cells in lines)
    footnote = "Z is one-sided. The last four columns are corrected p-values."
    return Table("results", "Each result", tuple(columns), rows, footnote)


def report(spec: SeveralPValues, results: Results, convention: Convention) -> Report:
    found, sides, p = results[COMBINATION], convention.sides, spec.by_rule(results)[spec.method]
    z = found.z if sides is Sides.ONE else plotted_sigma(found.ln_p, sides)
    series = [("", np.where(np.isfinite(z), z, np.nan), Ink.BLUE)]
    line = ("answer", p.z(sides)) if p and p.is_excess else None
    return Report(
        _answer(spec, results, sides),
        spec.checks(results),
        (
            corrections.by_row_figure("Each result", _names(spec), series, convention, line),
            corrections.ranked_figure(found.ln_p, found.corrected),
        ),
        (_together(spec, results, sides), _each(spec, results)),
    )


def summary(spec: SeveralPValues, results: Results) -> dict[str, object]:
    found = results[COMBINATION]
    methods = {str(rule): json_significance(p) for rule, p in spec.by_rule(results).items()}
    rows = list(corrections.json_rows(_names(spec), found.ln_p, found.corrected))
    # The p of a deep deficit rounds to 1, but its Z is known.
    for row, z in zip(rows, found.z.tolist(), strict=True):
        row["z"] = json_number(z)
    if found.stouffer_z is not None and spec.is_complete:
        methods[Rule.STOUFFER]["z"] = found.stouffer_z
    return {
        "answer": methods[spec.method],
        "methods": methods,
        "results": rows,
        "best": found.corrected.best,
        "passing": corrections.json_passing(found.corrected),
    }


def _example(method: Rule, *findings: Mapping[str, object]) -> Callable[[], SeveralPValues]:
    return lambda: SeveralPValues.of({"findings": findings, "method": method})


PANEL = Panel(
    spec_type=SeveralPValues,
    form=Form(main=("findings", "method", "level"), more=("looks",)),
    examples={
        "The best of eight distributions": _example(
            Rule.CORRECTED,
            *({"p": p} for p in ("0.31", "4e-4", "0.72", "0.011", "0.09", "0.54", "0.018", "0.87")),
        ),
        "Three runs, one with a deficit": _example(
            Rule.STOUFFER,
            {"name": "Run 1", "z": 3.1, "weight": 2.4},
            {"name": "Run 2", "z": 3.9, "weight": 3.5},
            {"name": "Run 3", "z": -0.4, "weight": 0.8},
        ),
    },
    report=report,
    summary=summary,
)
