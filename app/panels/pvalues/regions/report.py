"""The report on several regions."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from app.panels.pvalues import corrections
from app.panels.pvalues.wording import ORIGIN_NAMES, plotted_sigma, rounded
from app.report import (
    Answer,
    Axis,
    Convention,
    Curve,
    Figure,
    FollowUp,
    Ink,
    Report,
    Row,
    Rule,
    Table,
)
from engine.core.analysis import Results
from engine.core.check import is_trusted
from engine.core.errors import InputError
from engine.core.probability import Probability, Sides
from engine.pvalues.counting.origins import FLOOR, Origin
from engine.pvalues.multiplicity import Correction
from engine.pvalues.regions.analysis import CORRECTED, JOINT, SINGLY, TOYS, SeveralRegions
from engine.pvalues.regions.joint import JointFit
from engine.pvalues.regions.readings import AS_STATED

_READINGS = {
    AS_STATED: "Calibrated likelihood ratio",
    Origin.GAUSSIAN: "Calibrated, if the origin is Gaussian",
    Origin.COUNT: "Calibrated, if it is a control count",
    Origin.FACTOR: "Calibrated, if it is a factor",
    FLOOR: "Calibrated, if the backgrounds are exact",
}
_MOST_FOLLOW_UPS = 4


def report(spec: SeveralRegions, results: Results, convention: Convention) -> Report:
    checks, sides, p = spec.checks(results), convention.sides, spec.answer(results)
    regions, follow_ups = _regions(spec, results, sides), tuple(_follow_ups(spec, results))
    if not is_trusted(checks):
        reason = "The backgrounds, as they are entered, do not support one."
        answer = Answer("No significance can be given", details=(reason,))
        return Report(answer, checks, (), (regions,), follow_ups)
    details = tuple((_joint_details if spec.is_joint else _details)(spec, results, sides))
    if p is None:
        answer = Answer("Not yet calibrated", details=details)
    else:
        headline = corrections.headline(p, sides, is_combined=spec.is_joint)
        answer = Answer(headline, f"p = {p.text()}{_error(results)}", details)
    tables = (*_methods(results, sides), regions)
    return Report(answer, checks, tuple(_figures(spec, results, convention)), tables, follow_ups)


def _error(results: Results) -> str:
    run = results.get(TOYS)
    if run is None or run.tally.observed[run.tally.decided_by] == 0:
        return ""
    return f" ± {max(run.tally.relative_error, 0.001):.{int(run.tally.relative_error < 0.01)}%}"


def _details(spec: SeveralRegions, results: Results, sides: Sides) -> Iterator[str]:
    if found := results.get(CORRECTED):
        local = Probability(results[SINGLY].ln_p[found.best])
        best = corrections.best_text(local, spec.names[found.best], sides)
        yield f"{best} · {sides} · corrected for {found.looks:,} looked at, by Holm"
        yield corrections.passing_text(found)


def _joint_details(spec: SeveralRegions, results: Results, sides: Sides) -> Iterator[str]:
    if (fit := results.get(JOINT)) is None:
        return
    first = [f"Asymptotically {fit.asymptotic.sigma_text(sides, 2)}", str(sides)]
    if run := results.get(TOYS):
        first.append(f"calibrated by {run.tally.toys:,} weighted toys, seed {run.seed}")
    elif not spec.needs_toys:
        first.append("one channel, answered as a counting experiment")
    yield " · ".join(first)
    low, high = fit.interval
    second = [f"Signal strength {rounded(fit.strength)} (68%: {rounded(low)} to {rounded(high)})"]
    if spec.shared.value:
        second.append(f"backgrounds fitted × {fit.shared_factor:.3f}")
    if run and run.tally.p.is_excess and AS_STATED not in (found := run.tally.by_reading):
        each = (
            f"{name} {found[origin].sigma_text(sides)}" for origin, name in ORIGIN_NAMES.items()
        )
        second.append(f"by origin: {', '.join(each)}")
    yield " · ".join(second)


def _figures(spec: SeveralRegions, results: Results, convention: Convention) -> Iterator[Figure]:
    ln_p, sides, p = results[SINGLY].ln_p, convention.sides, spec.answer(results)
    z = plotted_sigma(ln_p, sides)
    if found := results.get(CORRECTED):
        after = plotted_sigma(found.ln_p[Correction.HOLM], sides)
        series = [("Local", z, Ink.BLUE), ("Corrected", after, Ink.RED)]
        yield corrections.by_row_figure("Each region", spec.names, series, convention)
        yield corrections.ranked_figure(ln_p, found)
    elif fit := results.get(JOINT):
        line = ("combined", p.z(sides)) if p and p.is_excess else None
        series = [("", z, Ink.BLUE)]
        yield corrections.by_row_figure("Each channel alone", spec.names, series, convention, line)
        yield _scan(fit)


def _scan(fit: JointFit) -> Figure:
    return Figure(
        "scan",
        "The joint likelihood",
        Axis("Signal strength μ"),
        Axis("−2 ln(L / Lmax)", limits=(0, 9.5)),
        (
            Rule("one", 1, "1σ"),
            Rule("two", 4, "2σ"),
            Rule("expected", 1, "expected", vertical=True),
            Curve("scan", *fit.scan),
        ),
    )


def _methods(results: Results, sides: Sides) -> Iterator[Table]:
    fit, run = results.get(JOINT), results.get(TOYS)
    if fit is None or run is None:
        return
    rows = [
        Row(
            (_READINGS[name], p.text(), p.sigma_text(sides, 2)),
            marked=name == run.tally.decided_by,
            note="a floor on p" if name == FLOOR else "",
        )
        for name, p in run.tally.by_reading.items()
    ]
    cells = (
        "Likelihood ratio, asymptotic",
        fit.asymptotic.text(),
        fit.asymptotic.sigma_text(sides, 2),
    )
    rows.append(Row(cells, note="Gaussian origin, many events"))
    footnote = "The answer is the largest calibrated p-value."
    yield Table("methods", "Together", ("Method", "p", f"σ, {sides}"), tuple(rows), footnote)


def _regions(spec: SeveralRegions, results: Results, sides: Sides) -> Table:
    found, correction, fit = results[SINGLY], results.get(CORRECTED), results.get(JOINT)
    given = found.columns
    columns = {
        "Region": spec.names,
        "Local p": corrections.p_texts(found.ln_p),
        "Local σ": corrections.sigma_texts(found.ln_p, sides),
    }
    footnote = f"Each row is a counting experiment. σ is {sides}."
    if correction:
        columns |= corrections.corrected_columns(correction)
        footnote += " The last four columns are corrected p-values."
    elif fit:
        columns["Observed"] = [f"{n:.0f}" for n in given.n.tolist()]
        columns["Fitted background"] = [rounded(b, 4) for b in fit.backgrounds.tolist()]
        columns["Fitted signal"] = [rounded(s) for s in (fit.strength * given.signal).tolist()]
        footnote += " The shared systematic enters the fit only." if spec.shared.value else ""
    best, usable = correction.best if correction else None, given.is_usable.tolist()
    rows = (
        Row(cells, row == best, note="" if usable[row] else "needs a background above zero")
        for row, cells in enumerate(zip(*columns.values(), strict=True))
    )
    return Table("regions", "Regions", tuple(columns), tuple(rows), footnote)


def _follow_ups(spec: SeveralRegions, results: Results) -> Iterator[FollowUp]:
    """The most significant regions, in which every method can then be compared."""
    found, names = results[SINGLY], spec.names
    for row in np.argsort(found.ln_p, kind="stable")[:_MOST_FOLLOW_UPS].tolist():
        with suppress(InputError):  # a shared systematic can pass the largest uncertainty
            yield FollowUp(f"Study {names[row][:24]} alone", found.columns.alone(row))
