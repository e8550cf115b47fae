"""The bump search: its form and its examples."""

from app.panels.panel import Form, Panel
from app.panels.spectrum.scan.report import report
from app.panels.spectrum.scan.summary import summary
from engine.core.quantities import Amount
from engine.spectrum import examples
from engine.spectrum.analysis import BumpSearch
from engine.spectrum.global_p import Method


def _applies(spec: BumpSearch, field: str) -> bool:
    if field in ("precision", "toys"):
        return spec.method is not Method.BOUND
    return field != "sqrt_s" or spec.needs_sqrt_s


def _unit(spec: BumpSearch, field: str) -> str:
    if field == "width" and spec.width and spec.width.percent:
        return ""
    return spec.data.unit if field in ("range", "width", "sqrt_s", "positions") else ""


PANEL = Panel(
    BumpSearch,
    Form(
        main=("data", "range", "background", "sqrt_s", "width"),
        more=("positions", "method", "precision", "toys", "seed"),
        applies=_applies,
        unit=_unit,
    ),
    {
        "Diphoton peak (simulated)": lambda: BumpSearch(
            data=examples.diphoton_peak(), width=Amount(1.7)
        ),
        "A bump that fades (simulated)": lambda: BumpSearch(
            data=examples.fading_bump(), width=Amount(5)
        ),
        "Sparse spectrum (simulated)": lambda: BumpSearch(
            data=examples.sparse_peak(), width=Amount(15)
        ),
    },
    report,
    summary,
)
