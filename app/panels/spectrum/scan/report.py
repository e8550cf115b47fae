"""The bump search in words and tables."""

import math

from app.panels.spectrum.scan.figures import fit_figure, local_figure, null_figure
from app.report import Answer, Convention, Report, Row, Table
from engine.core.analysis import Results
from engine.core.check import is_trusted
from engine.core.probability import Probability, Sides
from engine.spectrum.analysis import SEARCH, BumpSearch
from engine.spectrum.global_p import METHOD_TITLES, GlobalP, Method
from engine.spectrum.search import Search

_TOYS = {Method.IMPORTANCE: "weighted toys", Method.TOYS: "toys", Method.GAUSSIAN: "Gaussian draws"}


def report(spec: BumpSearch, results: Results, convention: Convention) -> Report:
    found, estimates, answer = results[SEARCH], spec.estimates(results), spec.answer(results)
    checks = spec.checks(results, convention.discovery)
    # Without a convention, nothing is quoted in σ.
    sides = convention.sides if is_trusted(checks) else None
    tables = [_global_table(spec, estimates, sides), _fit_table(found)]
    if len(found.widths_tried) > 1:
        tables.append(_widths_table(found))
    return Report(
        _answer(spec, found, answer, convention) if sides else _void_answer(found),
        checks,
        (fit_figure(spec.data, found), local_figure(found, sides), null_figure(found, estimates)),
        tuple(tables),
    )


def _answer(spec: BumpSearch, found: Search, answer: GlobalP, convention: Convention) -> Answer:
    sides = convention.sides
    headline, local = "No excess", "The data lie nowhere above the background"
    if found.largest_q > 0:
        headline = (
            f"{_sigma(answer, sides)} global" if answer.p.is_excess else "No significant excess"
        )
        local = f"{found.local_p.sigma_text(sides)} local at {_position(found)}"
    source = "Davies bound" + (", until toys are in" if spec.method is not Method.BOUND else "")
    if answer.run:
        source = f"{answer.run.tally.toys:,} {_TOYS[answer.method]}, seed {answer.run.seed}"
    reached = "too few toys to test" if answer.is_limit else "short of"
    reached = "reaches" if answer.p <= convention.discovery else reached
    threshold = f"{reached} the {convention.discovery_sigma:g}σ threshold"
    return Answer(
        headline,
        f"{'p' if answer.p.is_excess else 'global p'} {_p_text(answer)}",
        (f"{local} · {sides} · {source} · {threshold}", f"{_model(found)} · statistical only"),
    )


def _void_answer(found: Search) -> Answer:
    where = f"The largest excess is at {_position(found)}, but" if found.largest_q else "Here"
    return Answer("No trustworthy answer", "", (f"{where} a check fails.", _model(found)))


def _model(found: Search) -> str:
    tried = len(found.widths_tried)
    background = f"{'Automatic background' if found.automatic else 'Background'} {found.shape}"
    return f"{background} · width {_width(found)}" + f", the best of {tried}" * (tried > 1)


def _with_unit(found: Search, text: str) -> str:
    return f"{text} {found.spectrum.unit}".strip()


def _width(found: Search) -> str:
    return str(found.width) if found.width.percent else _with_unit(found, str(found.width))


def _position(found: Search) -> str:
    """To about a tenth of the signal's width."""
    decimals = max(-math.floor(math.log10(found.best.sigma / 5)), 0)
    return _with_unit(found, f"{found.best.position:.{decimals}f}")


def _p_text(estimate: GlobalP) -> str:
    if estimate.is_limit:
        return f"< {estimate.p.text()}"
    if estimate.run is None:
        return f"≤ {estimate.p.text()}"
    percent = 100 * estimate.relative_error
    error = "< 0.1" if percent < 0.1 else f"{percent:.{int(percent < 9.5)}f}"
    return f"= {estimate.p.text()}" + f" ± {error}%" * (estimate.p.ln < 0)


def _sigma(estimate: GlobalP, sides: Sides, decimals: int = 1) -> str:
    beyond = "> " * (estimate.is_limit and estimate.p.is_excess)
    return beyond + estimate.p.sigma_text(sides, decimals)


def _global_table(spec: BumpSearch, estimates: dict[Method, GlobalP], sides: Sides | None) -> Table:
    rows = []
    for method, title in METHOD_TITLES.items():
        cells, note = ["…"] * 5, ""
        if estimate := estimates.get(method):
            sigma = _sigma(estimate, sides, 2) if sides else "void"
            cells = [_p_text(estimate).removeprefix("= "), sigma, "", "", ""]
            if estimate.run:
                tally = estimate.run.tally
                cells[2] = f"{tally.toys:,}"
                if method is not Method.GAUSSIAN:
                    cells[3:] = f"{tally.retried:,}", f"{tally.failed:,}"
                note = "No toy reached the data: a 95% limit." * tally.is_limit
        rows.append(Row((title, *cells), marked=method is spec.method, note=note))
    return Table(
        "global",
        "Global p-value, four ways",
        ("Method", "p", f"Z, {sides}" if sides else "Z", "Toys", "Retried", "Failed"),
        tuple(rows),
        "The Gaussian process and the bound assume many events in every bin; toys do not.",
    )


def _fit_table(found: Search) -> Table:
    spectrum = found.spectrum
    left_out = found.empty_bins_left_out
    asymptotic = "Asymptotic, and rough with so few events." * found.is_sparse
    scanned = _with_unit(found, f"{found.positions[0]:.6g} – {found.positions[-1]:.6g}")
    rows = (
        Row(
            ("Fitted", f"{spectrum.describe()}, {spectrum.contents.sum():,.0f} events"),
            note=f"{left_out:,} empty bins at the ends are left out." * (left_out > 0),
        ),
        Row(("Background", f"{found.shape}: {found.shape.title}")),
        Row(("Scanned", f"{len(found.positions):,} positions, {scanned}")),
        Row(("Best signal", f"{found.best.events:,.1f} events at {_position(found)}")),
        Row(("Largest q", f"{found.largest_q:,.2f}")),
        Row(("Local p", found.local_p.text()), note=asymptotic),
    )
    return Table("fit", "The fit", ("Quantity", "Value"), rows)


def _widths_table(found: Search) -> Table:
    rows = tuple(
        Row(
            (str(one.width), str(one.shape), f"{one.q:,.2f}", Probability(one.ln_bound).text()),
            marked=one.width == found.width,
        )
        for one in found.widths_tried
    )
    return Table(
        "widths",
        "Widths tried",
        ("Width", "Background", "Largest q", "Davies bound"),
        rows,
        f"Every global p-value above is multiplied by {len(rows)}, for having tried them all.",
    )
