"""The bump search as JSON."""

from app.panels.panel import json_significance
from engine.core.analysis import Results
from engine.spectrum.analysis import SEARCH, BumpSearch
from engine.spectrum.global_p import GlobalP, Method


def summary(spec: BumpSearch, results: Results) -> dict[str, object]:
    found = results[SEARCH]
    return {
        "local": {
            "position": found.best.position,
            "q": found.largest_q,
            **json_significance(found.local_p),
            "signal_events": found.best.events,
        },
        "global": _global(spec.answer(results)),
        "global_methods": {
            method.value: _global(estimate) for method, estimate in spec.estimates(results).items()
        },
        "background": str(found.shape),
        "width": str(found.width),
        "widths_tried": [str(tried.width) for tried in found.widths_tried],
        "range": [float(found.spectrum.lows[0]), float(found.spectrum.highs[-1])],
        "goodness_of_fit": {"deviance": found.goodness.deviance, "p": found.goodness.p},
        "positions": found.positions.tolist(),
        "q": found.q.tolist(),
    }


def _global(estimate: GlobalP) -> dict[str, object]:
    fields = {
        "method": estimate.method.value,
        **json_significance(estimate.p),
        "relative_error": estimate.relative_error,
        "toys": 0,
    }
    if run := estimate.run:
        fields |= {
            "toys": run.tally.toys,
            "exceeding": run.tally.hits,
            "is_upper_limit": run.tally.is_limit,
            "retried": run.tally.retried,
            "failed": run.tally.failed,
            "seed": run.seed,
        }
        if estimate.method is not Method.IMPORTANCE:
            fields["mean_q"] = run.tally.mean_statistic
    return fields
