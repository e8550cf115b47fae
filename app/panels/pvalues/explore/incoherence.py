"""P-values are incoherent as measures of support."""

import math

import numpy as np

from app.panels.panel import Form, Panel, json_number
from app.panels.pvalues.wording import rounded
from app.report import (
    Answer,
    Axis,
    Convention,
    Curve,
    Figure,
    Handle,
    Ink,
    Points,
    Report,
    Row,
    Rule,
    Table,
)
from engine.core.analysis import Results
from engine.pvalues.explore.incoherence import SUPPORT, Hypothesis, Incoherence, Support

_INKS = (Ink.RED, Ink.ORANGE, Ink.BLUE, Ink.PURPLE)


def _text(hypothesis: Hypothesis) -> str:
    low, high = rounded(hypothesis.low, 6), rounded(hypothesis.high, 6)
    if math.isinf(hypothesis.low):
        return f"μ ≤ {high}"
    if math.isinf(hypothesis.high):
        return f"μ ≥ {low}"
    return f"μ = {low}" if hypothesis.low == hypothesis.high else f"{low} ≤ μ ≤ {high}"


def _answer(found: Support) -> Answer:
    pairs = found.incoherent
    shown = pairs[:1] + pairs[1:][-1:]  # the first has the point, and the last the intervals
    details = tuple(
        f"{_text(a)} implies {_text(b)}, yet has the larger p: {a.p.text(3)} against {b.p.text(3)}."
        for a, b in shown
    )
    return Answer(
        "Incoherent" if pairs else "Coherent here",
        f"{len(pairs)} of {len(found.nested)} nested pairs are out of order",
        details or ("No hypothesis has a larger p-value than one that it implies.",),
    )


def _figures(spec: Incoherence, found: Support) -> tuple[Figure, Figure]:
    tried, inked = found.observations, list(zip(found.hypotheses, _INKS, strict=True))
    spans = []
    for place, (each, ink) in enumerate(reversed(inked)):
        low, high = np.clip([[each.low], [each.high]], tried[0], tried[-1])
        nearest = np.clip([spec.observed], low, high)
        spans.append(
            Points(each.id, nearest, np.array([float(place)]), "", ink, x_bars=(low, high))
        )
    labels = tuple(f"p = {each.p.text(3)}" for each in reversed(found.hypotheses))
    return (
        Figure(
            "hypotheses",
            "The hypotheses",
            Axis("μ [σ]", limits=(tried[0], tried[-1])),
            Axis("", categories=labels),
            (Rule("observed", spec.observed, "x", vertical=True, ink=Ink.DATA), *spans),
        ),
        Figure(
            "curves",
            "Their p-values, at any observation",
            Axis("Observed x [σ]"),
            Axis("p-value", limits=(0, 1.05)),
            (
                *(Curve(h.id, tried, np.exp(h.ln_curve), _text(h), ink) for h, ink in inked),
                Handle("observed", "observed", (spec.observed,), "x"),
            ),
        ),
    )


def _table(found: Support) -> Table:
    rows = (
        Row(
            (_text(a), a.p.text(3), _text(b), b.p.text(3)),
            note="incoherent" if (a, b) in found.incoherent else "",
        )
        for a, b in found.nested
    )
    return Table("pairs", "Nested pairs", ("Hypothesis", "p", "Implies", "Its p"), tuple(rows))


def report(spec: Incoherence, results: Results, convention: Convention) -> Report:
    found = results[SUPPORT]
    return Report(_answer(found), (), _figures(spec, found), (_table(found),))


def summary(spec: Incoherence, results: Results) -> dict[str, object]:
    found = results[SUPPORT]
    return {
        "log10_p": {each.id: json_number(each.p.log10) for each in found.hypotheses},
        "incoherent": [[a.id, b.id] for a, b in found.incoherent],
    }


PANEL = Panel(
    spec_type=Incoherence,
    form=Form(main=("observed", "point", "first", "second")),
    examples={"Schervish's intervals": Incoherence},
    report=report,
    summary=summary,
)
