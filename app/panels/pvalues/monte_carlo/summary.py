"""The Monte Carlo p-value as JSON."""

from app.panels.panel import json_significance
from engine.core.analysis import Results
from engine.pvalues.monte_carlo import methods
from engine.pvalues.monte_carlo.analysis import DOMINANCE, PROBLEM, Estimate, MonteCarloTest


def summary(spec: MonteCarloTest, results: Results) -> dict[str, object]:
    problem, estimates = results[PROBLEM], spec.estimates(results)
    data, chosen = problem.data, methods.choose(problem, spec.method)
    fields: dict[str, object] = {
        "answer": {"method": chosen.value, **_estimate(estimates.get(chosen))},
        "statistic": {"name": str(spec.statistic), "value": problem.observed, "tail": problem.tail},
        "estimates": {data.names[index]: data.estimate[index].item() for index in data.free},
        "methods": {
            method.value: _estimate(estimates.get(method))
            for method in methods.methods_for(problem)
            if method in estimates or methods.why_undefined(problem, method)
        },
    }
    if run := results.final(DOMINANCE):
        null, alternative = run.tally.rates_at(0.05)
        fields["dominance"] = {"experiments": run.tally.toys, "size": null, "power": alternative}
    return fields


def _estimate(estimate: Estimate | None) -> dict[str, object]:
    if estimate is None:
        return json_significance(None)
    ranks = estimate.run.tally
    return {
        **json_significance(estimate.p),
        "p": estimate.p.p,
        "relative_error": estimate.error / estimate.p.p,
        "level": estimate.level.value,
        "toys": ranks.toys,
        "exceeding": ranks.reached,
        "ties": ranks.ties,
        "seed": estimate.run.seed,
    }
