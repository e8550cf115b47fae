"""Whether the answer for several regions can be believed. The manual states each rule."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from engine.core.arrays import Flags
from engine.core.check import Check, Verdict
from engine.core.probability import Probability, Sides
from engine.pvalues.counting.checks import DEEPEST_BACKGROUND_SIGMA, ORIGIN_SPREAD_SIGMA
from engine.pvalues.counting.origins import Origin
from engine.pvalues.regions.calibration import LEAST_EFFECTIVE_TOYS, Calibration
from engine.pvalues.regions.joint import JointFit
from engine.pvalues.regions.table import Columns

AGREEMENT_LEVEL = 0.01
_MOST_NAMED = 3


def table_checks(columns: Columns, names: Sequence[str], *, is_joint: bool) -> Iterator[Check]:
    def named(rows: Flags) -> str:
        places = np.flatnonzero(rows)
        more = f" and {places.size - _MOST_NAMED} more" if places.size > _MOST_NAMED else ""
        return ", ".join(names[place] for place in places[:_MOST_NAMED]) + more

    unusable = ~columns.is_usable
    if unusable.any():
        is_void = is_joint or unusable.all()
        yield Check(
            "background",
            Verdict.VOID if is_void else Verdict.WARNING,
            "Background at or below zero",
            f"No answer for {named(unusable)}. If a subtraction gave the background, enter its "
            f"uncertainty, of Gaussian origin; it may lie up to {DEEPEST_BACKGROUND_SIGMA} times "
            "that below zero. An empty control region is not a background of 0.",
        )
    elif (vague := columns.s > columns.x * (1 + 1e-9)).any():
        explanation = f"In {named(vague)}, the answer depends on the shape assumed for it."
        yield Check(
            "background", Verdict.WARNING, "Uncertainty exceeds the background", explanation
        )
    else:
        explanation = "Each is also above its uncertainty."
        yield Check("background", Verdict.PASSED, "Backgrounds are positive", explanation)
    if (exact := (columns.s == 0) & ~unusable).any():
        explanation = f"The background of {named(exact)} is taken as exact."
        yield Check("uncertainty", Verdict.WARNING, "No uncertainty", explanation)


def agreement_check(fit: JointFit, names: Sequence[str]) -> Check:
    worst = int(np.abs(fit.residuals).argmax())
    z = float(fit.residuals[worst])
    found = f"The furthest from the fit is {names[worst]}, by {abs(z):.1f}σ."
    if Probability.from_z(abs(z), Sides.TWO).ln + math.log(len(names)) >= math.log(AGREEMENT_LEVEL):
        return Check("agreement", Verdict.PASSED, "Channels agree", found)
    advice = "One signal strength does not describe them: check its background and expected yield."
    return Check("agreement", Verdict.WARNING, "Channels disagree", f"{found} {advice}")


def toy_checks(calibration: Calibration, *, finished: bool) -> Iterator[Check]:
    found = calibration.by_reading
    if z := [max(found[origin].z(), 0) for origin in Origin.UNKNOWN.in_play if origin in found]:
        if max(z) - min(z) <= ORIGIN_SPREAD_SIGMA:
            explanation = f"The three origins agree within {ORIGIN_SPREAD_SIGMA}σ."
            yield Check("origin", Verdict.PASSED, "Origins agree", explanation)
        else:
            explanation = "This is the least significant reading. If you know the origin, set it."
            yield Check("origin", Verdict.WARNING, "The origin matters", explanation)
    within_reach = calibration.p.z() + 1
    if finished and any(found[name].z() < within_reach for name in calibration.sparse):
        explanation = (
            f"Fewer than {LEAST_EFFECTIVE_TOYS} effective toys reach the observed value, so the "
            "answer is no more significant than the asymptotic one. Ask for more toys."
        )
        yield Check("toys", Verdict.WARNING, "Too few toys", explanation)
