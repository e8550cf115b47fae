"""A p-value is not an error rate."""

import numpy as np

from app.panels.panel import Form, Panel
from app.panels.pvalues.wording import percent_text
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
from engine.core.probability import LN_10, Probability
from engine.pvalues.explore.error_rate import SHARES, ErrorRate, FalseShares


def _figures(spec: ErrorRate, found: FalseShares) -> tuple[Figure, Figure]:
    p, near, beyond = (ln / LN_10 for ln in found.by_p)
    effects, by_effect = found.by_effect
    bottom = min(found.p.log10, found.least.log10)
    return (
        Figure(
            "by p",
            "The share of results that are false",
            Axis("p-value", log=True),
            Axis("False share", log=True),
            (
                Curve("naive", p, p, "p itself", Ink.GREY, dashed=True),
                Curve("near", p, near, "Near p"),
                Curve("beyond", p, beyond, "At most p", Ink.ORANGE),
                Points(
                    "given", np.array([found.p.log10]), np.array([found.near.log10]), ink=Ink.RED
                ),
            ),
        ),
        Figure(
            "by effect",
            "Near p, for any size of the real effects",
            Axis("Real effects [σ]"),
            Axis("False share", log=True, limits=(1.15 * bottom, -0.05 * bottom)),
            (
                Rule("p", found.p.log10, "p itself"),
                Curve("near", effects, by_effect / LN_10),
                Handle("effect", "effect", (spec.effect,), "effect"),
            ),
        ),
    )


def _table(found: FalseShares) -> Table:
    rows: tuple[tuple[str, Probability], ...] = (
        ("False, of the results near p", found.near),
        ("The same, at the most favourable effect", found.least),
        ("False, of the results at or below p", found.beyond),
        ("At or below p, of the true nulls (the Type I error rate)", found.p),
    )
    cells = (Row((text, percent_text(share)), marked=share is found.near) for text, share in rows)
    return Table("shares", "Rates that are easily confused", ("Rate", "Value"), tuple(cells))


def report(spec: ErrorRate, results: Results, convention: Convention) -> Report:
    found = results[SHARES]
    answer = Answer(
        f"{percent_text(found.near)} are false",
        f"of the results near p = {found.p.text()}",
        (
            f"In {spec.sides} tests, of which {100 * spec.null_share.of(1):g}% have no effect.",
            f"Whatever the real effects are, at least {percent_text(found.least)} are false.",
        ),
    )
    return Report(answer, (), _figures(spec, found), (_table(found),))


def summary(spec: ErrorRate, results: Results) -> dict[str, object]:
    found = results[SHARES]
    return {
        "log10_false_near": found.near.log10,
        "log10_false_beyond": found.beyond.log10,
        "log10_least_false_near": found.least.log10,
    }


PANEL = Panel(
    spec_type=ErrorRate,
    form=Form(main=("p", "null_share", "effect", "sides"), more=("spread",)),
    examples={
        "Results near p = 0.05": lambda: ErrorRate.of({"p": "0.05", "sides": "two-sided"}),
        "3σ evidence, when new physics is rare": lambda: ErrorRate.of(
            {"p": "0.00135", "null_share": "99%", "effect": 3, "spread": 2}
        ),
    },
    report=report,
    summary=summary,
)
