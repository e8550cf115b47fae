"""The count's tables: the methods and their false alarms, the expectation, the uncertainty."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from app.panels.pvalues.wording import ORIGIN_NAMES, rounded, thresholds
from app.report import Convention, Row, Table
from engine.core.analysis import Results
from engine.core.probability import LN_10, Probability, power_of_ten_text
from engine.pvalues.counting.expected import Scaling
from engine.pvalues.counting.experiment import (
    ANSWER,
    COMPARISON,
    EXPECTED,
    FALSE_ALARMS,
    MARGIN,
    SWEEP,
)
from engine.pvalues.counting.false_alarms import SMALLEST_RESOLVED_RATIO, FalseAlarms
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.significance import PValue

_MOST_COLUMNS = 8
_OWN_METHOD_NOTE = "the other rows take it as value ± uncertainty"
_SCALINGS = {Scaling.STATISTICAL: "shrinks with exposure", Scaling.SYSTEMATIC: "stays"}


@dataclass(frozen=True)
class Listed:
    id: str
    value: PValue
    marked: bool
    folded: bool


def listed_methods(results: Results) -> list[Listed]:
    """The methods that have a result so far. A variant is folded unless it stands by the answer."""
    result, comparison = results[ANSWER], results.get(COMPARISON)
    own = {name: value for name, value in result.methods.items() if name not in METHODS}
    known = {**result.methods, **(comparison.methods if comparison else {})}
    standing = {*result.behind, "li_ma"} & set(result.methods)
    return [
        Listed(
            name,
            known[name],
            marked=name == result.decided_by,
            folded=name in METHODS and METHODS[name].variant and name not in standing,
        )
        for name in (*own, *METHODS)
        if name in known
    ]


def methods(results: Results, convention: Convention) -> Table:
    result, alarms = results[ANSWER], results.get(FALSE_ALARMS) or {}
    columns: tuple[str, ...] = ("Method", "p", f"σ, {convention.sides}")
    listed = listed_methods(results)
    if alarms:
        columns += ("False alarms", "× p", "Verdict")
    if "answer" in alarms:
        listed.insert(0, Listed("answer", PValue("The answer", result.local), True, False))
    rows = []
    for entry in listed:
        p = entry.value.p
        values = (p.text(3), p.sigma_text(convention.sides, 2)) if p else ("undefined", "")
        cells = (entry.value.title, *values, *_false_alarm_cells(entry.id, alarms))
        is_own = alarms and entry.id not in (*METHODS, "answer")
        note = _OWN_METHOD_NOTE if is_own else entry.value.reason
        rows.append(Row(cells[: len(columns)], entry.marked, entry.folded, note))
    title = "Methods" + (", before the trials factor" if result.trials > 1 else "")
    return Table("methods", title, columns, tuple(rows), _methods_footnote(results))


def _false_alarm_cells(name: str, table: Mapping[str, FalseAlarms | None]) -> tuple[str, ...]:
    if (alarms := table.get(name)) is None:
        return ("–" if name in table else "", "", "")
    if alarms.ln_ratio < (floor := math.log(SMALLEST_RESOLVED_RATIO)):
        bound = Probability(alarms.nominal.ln + floor).text()
        return (f"< {bound}", f"< {SMALLEST_RESOLVED_RATIO:g}", alarms.calibration)
    return (alarms.actual.text(), power_of_ten_text(alarms.ln_ratio / LN_10, 3), alarms.calibration)


def _methods_footnote(results: Results) -> str:
    if (comparison := results.get(COMPARISON)) is None:
        return ""
    origins = ", ".join(ORIGIN_NAMES[origin] for origin in results[ANSWER].estimate.origins)
    alarms = (
        "False alarms: the chance, with no signal, of a p-value as small as the row's: "
        f"the worst over the background's 95% interval and the origins in play ({origins}). "
    )
    low, high = (rounded(end, 4) for end in comparison.interval)
    return (alarms if results.get(FALSE_ALARMS) else "") + (
        f"With no signal the background fits as {rounded(comparison.null_fit, 5)}, and "
        f"−2 ln λ = {comparison.q:.2f}. The confidence-interval methods use [{low}, {high}]."
    )


def expectation(results: Results, convention: Convention) -> Table | None:
    if (expected := results.get(EXPECTED)) is None:
        return None
    levels = dict(reversed(thresholds(convention).items()))
    forecasts = {
        f"The answer at the median count, {expected.median_count}": expected.answer,
        "Asimov formula (asymptotic)": expected.asimov,
    }
    is_exact = results[ANSWER].estimate.s == 0
    rows = []
    for title, forecast in forecasts.items():
        now, is_answer = forecast.now.sigma_text(convention.sides, 2), forecast is expected.answer
        if not forecast.by_exposure:
            rows.append(Row((title, now, *["–"] * (len(levels) + 1)), is_answer))
        for scaling, trend in list(forecast.by_exposure.items())[: 1 if is_exact else None]:
            needed = (trend.reaches(p) for p in levels.values())
            cells = ("never" if times is None else f"{rounded(times)} ×" for times in needed)
            rows.append(
                Row((title, now, "none" if is_exact else _SCALINGS[scaling], *cells), is_answer)
            )
    return Table(
        "expected",
        "With the expected signal",
        (
            "From",
            f"Median σ, {convention.sides}",
            "Relative uncertainty",
            *(f"Exposure for {name}" for name in levels),
        ),
        tuple(rows),
        "Exposure is a multiple of the present one. An uncertainty that shrinks falls as "
        "1/√exposure, as when the control sample grows too.",
    )


def margin_text(results: Results, convention: Convention) -> str:
    """At what uncertainty the answer falls below each threshold that it can reach."""
    if (margin := results.get(MARGIN)) is None:
        return ""
    ends = {name: margin.falls_below(p) for name, p in thresholds(convention).items()}
    if falls := [
        f"below {name} at ± {rounded(float(f'{end:.3g}'))}" for name, end in ends.items() if end
    ]:
        return f"The answer falls {', and '.join(falls)}"
    lowest, end = ends.popitem()
    return f"The answer is below {lowest} even with no uncertainty" if end == 0 else ""


def uncertainty(results: Results, convention: Convention) -> Table | None:
    if (sweep := results.get(SWEEP)) is None:
        return None
    shown = slice(None, None, math.ceil(sweep.uncertainties.size / _MOST_COLUMNS))
    rows = []
    for name, ln_p in sweep.ln_p.items():
        method = METHODS.get(name)
        cells = (
            "–" if math.isnan(ln) else Probability(ln).sigma_text(convention.sides, 2)
            for ln in ln_p[shown]
        )
        title = method.title if method else "The answer"
        rows.append(Row((title, *cells), method is None, bool(method and method.variant)))
    return Table(
        "uncertainty",
        f"Local significance ({convention.sides}) against the background's uncertainty",
        ("Method", *(f"± {rounded(s)}" for s in sweep.uncertainties[shown])),
        tuple(rows),
        f"{margin}." if (margin := margin_text(results, convention)) else "",
    )
