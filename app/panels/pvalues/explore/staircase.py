"""The staircase of a discrete statistic's p-value."""

import math

import numpy as np

from app.panels.panel import Form, Panel, json_number
from app.report import (
    Answer,
    Axis,
    Bars,
    Convention,
    Curve,
    Figure,
    Handle,
    Ink,
    Report,
    Row,
    Table,
)
from engine.core.analysis import Results
from engine.core.probability import Probability
from engine.pvalues.explore.staircase import STEPS, Staircase, Steps

_ROWS_EACH_SIDE = 6
_VISIBLE = 1e-4  # of the tallest bar


def _answer(spec: Staircase, steps: Steps) -> Answer:
    if steps.rejected:
        sign = "≥" if spec.tail == "upper" else "≤"
        detail = f"p ≤ {spec.level:g} needs n {sign} {steps.counts[steps.rejected - 1]:.0f}."
    else:
        detail = f"No count gives p ≤ {spec.level:g}."
    next_p = Probability(steps.ln_p[steps.rejected]).text(3)
    return Answer(
        f"Actual rate {steps.rate.text(3)}",
        f"nominal {spec.level:g}",
        (
            f"{detail} The next attainable p-value is {next_p}.",
            "A discrete p-value is subuniform: Pr(p ≤ α) ≤ α, with equality only at the steps.",
        ),
    )


def _staircase(spec: Staircase, steps: Steps) -> Figure:
    corners = np.repeat(np.concatenate([[0], np.exp(steps.ln_p), [1]]), 2)
    ends = np.array([0.0, 1.0])
    return Figure(
        "staircase",
        "The p-value's distribution under the null",
        Axis("Nominal rate α", limits=(0, 1.02)),
        Axis("Pr(p ≤ α)", limits=(0, 1.02)),
        (
            Curve("uniform", ends, ends, "Uniform", Ink.GREY, dashed=True),
            Curve("actual", corners[1:], corners[:-1], "Actual"),
            Handle("level", "level", (spec.level,), "α"),
        ),
    )


def _counts(steps: Steps) -> Figure:
    order = np.argsort(steps.counts)
    counts, ln_chance, rejected = (
        steps.counts[order],
        steps.ln_chance[order],
        order < steps.rejected,
    )
    shown = ln_chance > ln_chance.max() + math.log(_VISIBLE)
    layers = (
        Bars(name, counts[rows] - 0.5, counts[rows] + 0.5, np.exp(ln_chance[rows]), name, ink)
        for name, rows, ink in (
            ("p > α", shown & ~rejected, Ink.BLUE),
            ("p ≤ α", shown & rejected, Ink.RED),
        )
    )
    return Figure("counts", "The count", Axis("Events"), Axis("Probability"), tuple(layers))


def _table(steps: Steps) -> Table:
    first = max(steps.rejected - _ROWS_EACH_SIDE, 0)
    rows = (
        Row(
            (
                f"{steps.counts[row]:.0f}",
                Probability(steps.ln_chance[row]).text(3),
                Probability(steps.ln_p[row]).text(3),
            ),
            marked=row == steps.rejected - 1,
        )
        for row in range(steps.counts.size)[first : steps.rejected + _ROWS_EACH_SIDE]
    )
    return Table("steps", "The steps around α", ("Events", "Probability", "p-value"), tuple(rows))


def report(spec: Staircase, results: Results, convention: Convention) -> Report:
    steps = results[STEPS]
    figures = (_staircase(spec, steps), _counts(steps))
    return Report(_answer(spec, steps), (), figures, (_table(steps),))


def summary(spec: Staircase, results: Results) -> dict[str, object]:
    steps = results[STEPS]
    return {
        "log10_rate": json_number(steps.rate.log10),
        "critical_count": int(steps.counts[steps.rejected - 1]) if steps.rejected else None,
        "counts": steps.counts.astype(int).tolist(),
        "log10_p": [Probability(ln).log10 for ln in steps.ln_p.tolist()],
    }


PANEL = Panel(
    spec_type=Staircase,
    form=Form(main=("mean", "tail", "level")),
    examples={"Rougier's Figure 6.1": Staircase},
    report=report,
    summary=summary,
)
