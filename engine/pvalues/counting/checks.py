"""Whether the answer for a count can be believed. The manual states each rule."""

from collections.abc import Iterator

from engine.core.check import Check, Verdict
from engine.core.probability import LN_10, power_of_ten_text
from engine.pvalues.counting.backgrounds import Background, Bounded, Measured
from engine.pvalues.counting.false_alarms import Calibration, FalseAlarms
from engine.pvalues.counting.origins import Origin
from engine.pvalues.counting.significance import Significance

ORIGIN_SPREAD_SIGMA = 0.3
# Further below zero no true background fits, and one event would give any σ: 5.6σ over −50 ± 1.
DEEPEST_BACKGROUND_SIGMA = 3
ORIGIN_WORDS = {
    Origin.GAUSSIAN: "a Gaussian measurement",
    Origin.COUNT: "a control count",
    Origin.FACTOR: "a multiplicative factor",
}


def checks(background: Background, result: Significance) -> Iterator[Check]:
    yield _background(background, result)
    if isinstance(background, Measured) and background.value > 0:
        if result.estimate.s == 0:
            yield Check(
                "uncertainty",
                Verdict.WARNING,
                "No uncertainty",
                "The background is taken as exact. Enter its uncertainty if it has one.",
            )
        elif background.origin is Origin.UNKNOWN:
            yield _origin(result)


def false_alarm_check(alarms: FalseAlarms) -> Check:
    times = power_of_ten_text(alarms.ln_ratio / LN_10)
    found = f"With no signal, a p-value this small comes up to {times} times as often as it says"
    if alarms.calibration is not Calibration.LIBERAL:
        return Check("false_alarms", Verdict.PASSED, "False alarms in bounds", f"{found}.")
    advice = f"To be safe, quote a local p of {alarms.actual.text()}."
    explanation = f"{found}, if the origin is {ORIGIN_WORDS[alarms.origin]}. {advice}"
    return Check("false_alarms", Verdict.WARNING, "Liberal", explanation)


def _background(background: Background, result: Significance) -> Check:
    x, s = result.estimate.x, result.estimate.s

    def check(verdict: Verdict, title: str, explanation: str) -> Check:
        return Check("background", verdict, title, explanation)

    if isinstance(background, Bounded):
        return check(
            Verdict.PASSED, "Worst case taken", "It holds for any background within the range."
        )
    if x < -DEEPEST_BACKGROUND_SIGMA * s:
        return check(
            Verdict.VOID,
            "Background far below zero",
            f"It is over {DEEPEST_BACKGROUND_SIGMA} times its uncertainty below zero, which no "
            "true background explains. Check the subtraction that gave it, and its uncertainty.",
        )
    if x <= 0:
        if isinstance(background, Measured):
            is_sound = s > 0 and background.origin is Origin.GAUSSIAN
        else:
            is_sound = s > 0
        if is_sound:
            return check(
                Verdict.WARNING,
                "Background at or below zero",
                "The answer rests on the background's uncertainty alone. Make sure of it.",
            )
        return check(
            Verdict.VOID,
            "Background at or below zero",
            "If no control or simulated events were found, enter a control count of 0 with its "
            "ratio. If a subtraction gave this value, enter its uncertainty, of Gaussian origin.",
        )
    if s > x * (1 + 1e-9):
        return check(
            Verdict.WARNING,
            "Uncertainty exceeds the background",
            "The answer depends on the shape assumed for it. A control count, or a table of "
            "components, states that shape.",
        )
    return check(Verdict.PASSED, "Background is positive", "It is also above its uncertainty.")


def _origin(result: Significance) -> Check:
    z = [max(p.z(), 0) for p in result.by_origin.values() if p]
    if max(z) - min(z) <= ORIGIN_SPREAD_SIGMA:
        explanation = f"The three origins agree within {ORIGIN_SPREAD_SIGMA}σ."
        return Check("origin", Verdict.PASSED, "Origins agree", explanation)
    return Check(
        "origin",
        Verdict.WARNING,
        "The origin matters",
        "This is the least significant reading. If you know where the uncertainty comes from, "
        "set Origin.",
    )
