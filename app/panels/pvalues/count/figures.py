"""The figures of the answer: the null distribution, the methods, and the uncertainty's effect."""

import math
from itertools import cycle

import numpy as np

from app.panels.pvalues.count.tables import listed_methods, margin_text
from app.panels.pvalues.wording import (
    ORIGIN_INKS,
    ORIGIN_NAMES,
    plotted_sigma,
    thresholds,
)
from app.report import Axis, Bars, Convention, Curve, Figure, Ink, Layer, Points, Rule
from engine.core.analysis import Results
from engine.core.probability import LN_10
from engine.pvalues.counting.experiment import ANSWER, NULL, SWEEP
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.origins import METHOD_FOR

_INKS = (Ink.BLUE, Ink.ORANGE, Ink.PURPLE, Ink.RED)


def null(results: Results) -> Figure | None:
    distribution, result = results.get(NULL), results[ANSWER]
    if distribution is None or not distribution.ln_chance:
        return None
    lows, highs = distribution.edges[:-1] - 0.5, distribution.edges[1:] - 0.5
    curves = {origin: ln / LN_10 for origin, ln in distribution.ln_chance.items()}
    deciding = (o for o in curves if o and METHOD_FOR[o] == result.decided_by)
    shown = next(deciding, next(iter(curves)))
    is_tail = distribution.edges[:-1] >= result.observed
    chance = curves.pop(shown)
    name = ORIGIN_NAMES[shown] if shown and curves else ""
    ink = ORIGIN_INKS[shown] if shown and curves else Ink.BLUE
    layers: list[Layer] = [
        Bars("bulk", lows[~is_tail], highs[~is_tail], chance[~is_tail], name, ink),
        Bars(
            "tail",
            lows[is_tail],
            highs[is_tail],
            chance[is_tail],
            f"{result.observed} or more",
            Ink.RED,
        ),
    ]
    layers += [
        Curve(origin, (lows + highs) / 2, other, ORIGIN_NAMES[origin], ORIGIN_INKS[origin])
        for origin, other in curves.items()
        if origin
    ]
    layers.append(Rule("observed", result.observed, "observed", vertical=True, ink=Ink.DATA))
    finite = chance[np.isfinite(chance)]
    bottom, top = math.floor(finite.min(initial=0) - 0.5), finite.max(initial=-math.inf)
    return Figure(
        "null",
        "The count with no signal",
        Axis("Events"),
        Axis(
            "Probability",
            log=True,
            limits=(bottom, min(top + 0.1 * (top - bottom), 0.3)) if finite.size else None,
        ),
        tuple(layers),
    )


def methods(results: Results, convention: Convention) -> Figure | None:
    listed = [entry for entry in listed_methods(results) if not entry.folded][::-1]
    if len(listed) < 2:
        return None
    ln_p = np.array([entry.value.p.ln if entry.value.p else np.nan for entry in listed])
    z, place = plotted_sigma(ln_p, convention.sides), np.arange(len(listed), dtype=float)
    marked = np.array([entry.marked for entry in listed])
    highest = max(np.nanmax(z, initial=0), convention.discovery_sigma)
    limits = (-0.04 * highest, 1.1 * highest)
    return Figure(
        "methods",
        "By method, with the answer in red" + (" (local)" if results[ANSWER].trials > 1 else ""),
        Axis(f"Significance [σ, {convention.sides}]", limits=limits),
        Axis("", categories=tuple(entry.value.title for entry in listed)),
        (
            *_threshold_rules(convention, vertical=True),
            Points("others", z[~marked], place[~marked], ink=Ink.BLUE),
            Points("answer", z[marked], place[marked], ink=Ink.RED),
        ),
    )


def uncertainty(results: Results, convention: Convention) -> Figure | None:
    result, sweep = results[ANSWER], results.get(SWEEP)
    if sweep is None or result.observed <= result.estimate.x:
        return None
    x, z = (
        sweep.uncertainties,
        {k: plotted_sigma(v, convention.sides) for k, v in sweep.ln_p.items()},
    )
    main = (method for method in METHODS.values() if not method.variant)
    layers: list[Layer] = [*_threshold_rules(convention, vertical=False)]
    layers += [
        Curve(method.id, x, z[method.id], method.title, ink, dashed=index >= len(_INKS))
        for index, (method, ink) in enumerate(zip(main, cycle(_INKS)))
    ]
    if "answer" in z:
        layers.append(Points("answer", x, z["answer"], "The answer"))
    layers.append(Rule("given", result.estimate.s, "given", vertical=True, ink=Ink.DATA))
    return Figure(
        "uncertainty",
        margin_text(results, convention) or "Significance against uncertainty",
        Axis("Uncertainty on the background [events]"),
        Axis(f"Local σ, {convention.sides}"),
        tuple(layers),
        wide=True,
    )


def _threshold_rules(convention: Convention, *, vertical: bool) -> list[Rule]:
    return [
        Rule(f"threshold {index}", p.z(convention.sides), name, vertical)
        for index, (name, p) in enumerate(thresholds(convention).items())
    ]
