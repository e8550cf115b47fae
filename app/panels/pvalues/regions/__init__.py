"""Several regions: separate searches, or channels of one signal."""

from collections.abc import Callable

from app.panels.panel import Form, Panel
from app.panels.pvalues.regions.report import report
from app.panels.pvalues.regions.summary import summary
from engine.pvalues.regions.analysis import SeveralRegions

_COLUMNS = ("name", "observed", "background", "uncertainty", "signal")


def _example(*rows: tuple[object, ...], **settings: str) -> Callable[[], SeveralRegions]:
    regions = [dict(zip(_COLUMNS, row, strict=False)) for row in rows]
    return lambda: SeveralRegions.of({"regions": regions, **settings})


def _applies(spec: SeveralRegions, field: str) -> bool:
    return field not in (("level", "looks") if spec.is_joint else ("toys", "seed"))


PANEL = Panel(
    spec_type=SeveralRegions,
    form=Form(
        main=("regions", "mode", "origin", "shared"),
        more=("level", "looks", "toys", "seed"),
        applies=_applies,
    ),
    examples={
        "Six signal regions": _example(
            ("SR1", 112, 104, 9),
            ("SR2", 41, 44, 5),
            ("SR3", 33, 17.5, 2.1),
            ("SR4", 17, 5.7, 0.8),
            ("SR5", 4, 2.6, "25%"),
            ("SR6", 0, 0.8, "40%"),
        ),
        "Two channels of one signal": _example(
            ("Dilepton", 30, 8, 1, 20), ("Dijet", 5, 5.7, 0.5, 2), mode="joint"
        ),
    },
    report=report,
    summary=summary,
)
