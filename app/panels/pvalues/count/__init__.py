"""The counting experiment: a count over an uncertain background."""

from collections.abc import Callable

from app.panels.panel import Form, Panel
from app.panels.pvalues.count.report import report
from app.panels.pvalues.count.summary import summary
from engine.pvalues.counting.backgrounds import Bounded
from engine.pvalues.counting.experiment import CountingExperiment

_COMPARISON_FIELDS = ("method", "true_background", "power_level", "uncertainties", "beta")


def _example(observed: int, kind: str, **background: object) -> Callable[[], CountingExperiment]:
    values = {"observed": observed, "background": {"kind": kind, **background}}
    return lambda: CountingExperiment.of(values)


def _slides(observed: int, value: float, uncertainty: float) -> Callable[[], CountingExperiment]:
    return _example(observed, "measured", value=value, uncertainty=uncertainty, origin="gaussian")


def _applies(spec: CountingExperiment, field: str) -> bool:
    return not (isinstance(spec.background, Bounded) and field in _COMPARISON_FIELDS)


PANEL = Panel(
    spec_type=CountingExperiment,
    form=Form(
        main=("observed", "background"),
        more=("trials", "signal", *_COMPARISON_FIELDS),
        applies=_applies,
    ),
    examples={
        "25 over 4 ± 2": _example(25, "measured", value=4, uncertainty=2),
        "Top-quark evidence (1994)": _slides(12, 5.7, 0.47),
        "X(3872) observation (2003)": _slides(3893, 3234, 60),
        "17 over 5.7 ± 2.0": _slides(17, 5.7, 2.0),
        "On/off observation": _example(130, "control", off=505, ratio=6),
        "Background known only within a range": _example(20, "range", range="4:7"),
        "Components, one with no simulated events": _example(
            25,
            "components",
            components=[
                {"name": "Top pairs", "origin": "gaussian", "value": 3.0, "uncertainty": 0.5},
                {"name": "Dibosons", "origin": "factor", "value": 2.0, "uncertainty": "30%"},
                {"name": "Multijet", "origin": "count", "value": 0, "weight": 1.5},
            ],
        ),
    },
    report=report,
    summary=summary,
)
