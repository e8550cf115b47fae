"""What `fivesigma count --json` prints. Every σ in it is one-sided."""

from dataclasses import asdict

from app.panels.panel import json_number, json_significance
from app.panels.pvalues.count.tables import listed_methods
from app.panels.pvalues.wording import thresholds
from app.report import Convention
from engine.core.analysis import Results
from engine.core.check import is_trusted
from engine.pvalues.counting.expected import Forecast
from engine.pvalues.counting.experiment import (
    ANSWER,
    EXPECTED,
    FALSE_ALARMS,
    MARGIN,
    CountingExperiment,
)
from engine.pvalues.counting.methods import METHODS

_LEVELS = {name.replace("σ", "_sigma"): p for name, p in thresholds(Convention()).items()}


def summary(spec: CountingExperiment, results: Results) -> dict[str, object]:
    result, checks = results[ANSWER], spec.checks(results)
    methods = dict.fromkeys(METHODS) | {
        entry.id: entry.value.p for entry in listed_methods(results)
    }
    content: dict[str, object] = {
        "answer": json_significance(result.p),
        "local": json_significance(result.local),
        "decided_by": result.decided_by,
        "origins": {str(origin): json_significance(p) for origin, p in result.by_origin.items()},
        "methods": {name: json_significance(p) for name, p in methods.items()},
        "trusted": is_trusted(checks),
        "checks": [asdict(check) for check in checks],
    }
    if expected := results.get(EXPECTED):
        content["expected"] = {
            "median_count": expected.median_count,
            "answer": _forecast(expected.answer),
            "asimov": _forecast(expected.asimov),
        }
    if margin := results.get(MARGIN):
        content["falls_below"] = {name: margin.falls_below(p) for name, p in _LEVELS.items()}
    if table := results.get(FALSE_ALARMS):
        content["false_alarms"] = {
            name: alarms
            and {"log10_rate": json_number(alarms.actual.log10), "verdict": str(alarms.calibration)}
            for name, alarms in table.items()
        }
    return content


def _forecast(forecast: Forecast) -> dict[str, object]:
    exposure = {
        str(scaling): {name: trend.reaches(p) for name, p in _LEVELS.items()}
        for scaling, trend in forecast.by_exposure.items()
    }
    return {**json_significance(forecast.now), "exposure": exposure}
