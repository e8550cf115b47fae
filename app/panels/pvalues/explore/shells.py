"""The problem of regions."""

import math
from collections.abc import Iterator

import numpy as np

from app.panels.panel import Form, Panel, json_number
from app.report import (
    Answer,
    Axis,
    Convention,
    Curve,
    Figure,
    Handle,
    Ink,
    Report,
    Row,
    Rule,
    Table,
)
from engine.core.analysis import Results
from engine.core.probability import Probability
from engine.pvalues.explore.shells import BY_WALL, DOUBTS, ProblemOfRegions


def _confidence(doubt: Probability) -> str:
    if 0 < doubt.p < 1e-4 or -math.inf < doubt.ln < -700:
        return f"1 − {doubt.text()}"
    return f"{1 - doubt.p:.2%}"


def _figures(spec: ProblemOfRegions, results: Results) -> Iterator[Figure]:
    if curves := results.get(BY_WALL):
        confidence, posterior = -np.expm1([curves.ln_p, curves.ln_posterior])
        yield Figure(
            "confidence",
            "Confidence that μ is in the region, as its outer wall moves",
            Axis("Outer radius θ₂ [σ]"),
            Axis("Confidence"),
            (
                Rule("open", 1 - results[DOUBTS].p[0].p, "no outer wall"),
                Curve("p", curves.outer, confidence, "1 − p"),
                Curve("posterior", curves.outer, posterior, "Posterior", Ink.ORANGE, dashed=True),
                Handle("outer", "outer", (spec.outer,), "θ₂"),
            ),
            wide=True,
        )


def report(spec: ProblemOfRegions, results: Results, convention: Convention) -> Report:
    found = results[DOUBTS]
    before, after = map(_confidence, found.p)
    regions = f"‖μ‖ > {spec.inner:g}", f"{spec.inner:g} < ‖μ‖ < {spec.outer:g}"
    lesson = (
        "The region shrank, yet the confidence in it rose. A posterior probability cannot do that."
        if found.is_paradox
        else "The confidence does not rise here. Move the outer wall to see it do so."
    )
    answer = Answer(
        "Smaller, yet more certain" if found.is_paradox else "No paradox here",
        f"{before} → {after}",
        (f"The confidence 1 − p is {before} in {regions[0]}, and {after} in {regions[1]}.", lesson),
    )
    rows = (
        Row((region, p.text(3), _confidence(p), _confidence(posterior)))
        for region, p, posterior in zip(regions, found.p, found.posterior, strict=True)
    )
    columns = ("Region", "p for μ outside it", "Confidence", "Posterior, flat prior")
    table = Table("regions", "Before and after the outer wall", columns, tuple(rows))
    return Report(answer, (), tuple(_figures(spec, results)), (table,))


def summary(spec: ProblemOfRegions, results: Results) -> dict[str, object]:
    found = results[DOUBTS]
    regions: dict[str, object] = {
        name: {"log10_p": json_number(p.log10), "confidence": 1 - p.p, "posterior": 1 - doubt.p}
        for name, p, doubt in zip(("open", "shell"), found.p, found.posterior, strict=True)
    }
    return regions | {"paradox": found.is_paradox}


PANEL = Panel(
    spec_type=ProblemOfRegions,
    form=Form(main=("radius", "inner", "outer", "dimensions")),
    examples={"A shell in four dimensions": ProblemOfRegions},
    report=report,
    summary=summary,
)
