"""What a p-value is worth."""

from collections.abc import Callable

import numpy as np

from app.panels.panel import Form, Panel, json_number, json_significance
from app.panels.pvalues.wording import percent_text
from app.report import Answer, Axis, Convention, Curve, Figure, Ink, Points, Report, Row, Table
from engine.core.analysis import Results
from engine.core.probability import LN_10, Sides, power_of_ten_text
from engine.pvalues.worth import WORTH, GivenP, GivenSigma, Worth, WorthOfP


def _sigma(z: float) -> str:
    return f"{z:.2f}σ".replace("-", "−") if np.isfinite(z) else "no excess"


def _odds(found: Worth) -> str:
    return f"{power_of_ten_text(-found.odds.log10)} to 1"


def _answer(spec: WorthOfP, found: Worth, sides: Sides) -> Answer:
    both = " · ".join(f"{_sigma(z)} {each}" for each, z in found.z.items())
    details = [
        f"From even odds, it is at most {_odds(found)} against the null: "
        f"an error rate of at least {percent_text(found.error_rate)}"
    ]
    if found.standardised:
        details.append(
            f"Standardised from {spec.sample_size:g} to {spec.standard_size:g} observations: "
            f"p = {found.standardised.text()}"
        )
    if isinstance(spec.given, GivenSigma):
        return Answer(f"p = {found.p.text(3)}", both, tuple(details))
    headline = f"{_sigma(found.z[sides])} {sides}" if found.p.is_excess else "No excess"
    return Answer(headline, f"p = {found.p.text(3)}", (both, *details))


def _figure(found: Worth) -> Figure:
    p, rate = (ln / LN_10 for ln in found.curve)
    return Figure(
        "bound",
        "The least error rate that a p-value stands for",
        Axis("p-value", log=True),
        Axis("Error rate", log=True),
        (
            Curve("naive", p, p, "If p were an error rate", Ink.GREY, dashed=True),
            Curve("bound", p, rate, "B/(1 + B), with B = −e p ln p"),
            Points(
                "given", np.array([found.p.log10]), np.array([found.error_rate.log10]), ink=Ink.RED
            ),
        ),
        wide=True,
    )


def _table(found: Worth) -> Table:
    rows = [
        Row(("p-value", found.p.text(3))),
        Row(("One-sided σ", _sigma(found.z[Sides.ONE])), note="−Φ⁻¹(p)"),
        Row(("Two-sided σ", _sigma(found.z[Sides.TWO])), note="−Φ⁻¹(p/2)"),
        Row(("Least Bayes factor for the null", found.odds.text(3)), note="B = −e p ln p"),
        Row(("Least error rate", found.error_rate.text(3)), note="also Pr(null), at even odds"),
        Row(("Good's standardised p", found.standardised.text(3)), note="min(p √(N/n), ½)")
        if found.standardised
        else Row(("Good's standardised p", "—"), note="needs the sample size"),
    ]
    return Table("worth", "On each scale", ("Measure", "Value"), tuple(rows))


def report(spec: WorthOfP, results: Results, convention: Convention) -> Report:
    found = results[WORTH]
    answer = _answer(spec, found, convention.sides)
    return Report(answer, spec.checks(results), (_figure(found),), (_table(found),))


def summary(spec: WorthOfP, results: Results) -> dict[str, object]:
    found = results[WORTH]
    return {
        "answer": {"log10_p": found.p.log10, "z": json_number(found.z[Sides.ONE])},
        "z_two_sided": json_number(found.z[Sides.TWO]),
        "log10_bayes_factor": found.odds.log10,
        "log10_error_rate": found.error_rate.log10,
        "standardised": json_significance(found.standardised),
    }


def _example(given: GivenP | GivenSigma, **more: float) -> Callable[[], WorthOfP]:
    return lambda: WorthOfP.of({"given": given, **more})


PANEL = Panel(
    spec_type=WorthOfP,
    form=Form(main=("given", "sample_size"), more=("standard_size",)),
    examples={
        "p = 0.003 from 10,000 events": _example(GivenP.of({"p": "0.003"}), sample_size=1e4),
        "What 5σ is worth": _example(GivenSigma(sigma=5)),
    },
    report=report,
    summary=summary,
)
