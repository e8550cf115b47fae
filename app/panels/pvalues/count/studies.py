"""The figures of "Can I trust it?": false alarms, uniformity and power."""

import math
from collections.abc import Iterator

import numpy as np

from app.panels.pvalues.wording import ORIGIN_INKS, ORIGIN_NAMES, rounded
from app.report import Axis, Band, Curve, Figure, Handle, Ink, Note, Rule
from engine.core.analysis import Results
from engine.core.arrays import Floats
from engine.core.probability import LN_10, Probability
from engine.pvalues.counting.experiment import POWER, RATES, UNIFORMITY, CountingExperiment
from engine.pvalues.counting.false_alarms import CONSERVATIVE_BELOW, LIBERAL_ABOVE
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.studies import Study


def figures(spec: CountingExperiment, results: Results) -> Iterator[Figure]:
    truth = spec.studied_background
    if (rates := results.get(RATES)) and rates.ln_rate:
        yield _rates(rates, truth, spec.method)
    if (uniformity := results.get(UNIFORMITY)) and uniformity.ln_rate:
        yield _uniformity(uniformity, truth)
    if (power := results.get(POWER)) and power.ln_rate:
        yield _power(power, truth, spec.power_level)


def _rates(study: Study, truth: float, method: str) -> Figure:
    ends = study.x[[0, -1]]
    lower, upper = (np.full(2, math.log10(bound)) for bound in (CONSERVATIVE_BELOW, LIBERAL_ABOVE))
    has_answer = any(name == "answer" for name, _ in study.ln_rate)
    subjects = ("solid: the answer; " if has_answer else "") + f"dashed: {METHODS[method].title}"
    return Figure(
        "rates",
        f"Can I trust it? False alarms at this p-value ({subjects})",
        Axis("True background [events]"),
        Axis("Actual / nominal rate", log=True),
        (
            Band("exact", ends, lower, upper, label="exact"),
            *_curves(study, study.x, relative=True),
            Handle("truth", "true_background", (truth,), "drag"),
        ),
        wide=True,
    )


def _uniformity(study: Study, truth: float) -> Figure:
    nominal = study.x / LN_10
    return Figure(
        "uniformity",
        f"Uniformity at a true background of {rounded(truth)}",
        Axis("Nominal rate", log=True, limits=(-9, 0)),
        Axis("Actual rate", log=True, limits=(-11, 0)),
        (
            Curve("diagonal", nominal, nominal, ink=Ink.GREY),
            *_curves(study, nominal),
            Note("liberal", -7.5, -2.5, "liberal", Ink.GREY),
            Note("conservative", -4.5, -9.5, "conservative", Ink.GREY),
        ),
    )


def _power(study: Study, truth: float, level: float) -> Figure:
    size = Probability.from_p(level)
    return Figure(
        "power",
        f"Power at a true background of {rounded(truth)}",
        Axis("Signal [events]"),
        Axis(f"Chance of p ≤ {size.text(3)}", log=True, limits=(size.log10 - 1.5, 0.2)),
        (Rule("size", size.log10, "biased below"), *_curves(study, study.x)),
    )


def _curves(study: Study, x: Floats, *, relative: bool = False) -> Iterator[Curve]:
    """A colour for each origin. The answer is solid, and the method studied beside it dashed."""
    origins = {origin for _, origin in study.ln_rate}
    first = next(iter(study.ln_rate))[0]
    for (name, origin), ln_rate in study.ln_rate.items():
        if len(origins) > 1:
            label = ORIGIN_NAMES[origin] if name == first else ""
        else:
            label = METHODS[name].title if name in METHODS else "The answer"
        y = (ln_rate - (study.ln_level[name] if relative else 0)) / LN_10
        is_answer = name == "answer"
        layer_id = f"{'answer' if is_answer else 'method'} {origin}"
        yield Curve(layer_id, x, y, label, ORIGIN_INKS[origin], dashed=not is_answer)
