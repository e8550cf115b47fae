"""What `fivesigma regions --json` prints. Every σ in it is one-sided."""

from app.panels.panel import json_significance
from app.panels.pvalues.corrections import json_passing, json_rows
from engine.core.analysis import Results
from engine.pvalues.regions.analysis import CORRECTED, JOINT, SINGLY, TOYS, SeveralRegions


def summary(spec: SeveralRegions, results: Results) -> dict[str, object]:
    correction = results.get(CORRECTED)
    content: dict[str, object] = {
        "answer": json_significance(spec.answer(results)),
        "regions": list(json_rows(spec.names, results[SINGLY].ln_p, correction)),
    }
    if correction:
        content |= {"best": correction.best, "passing": json_passing(correction)}
    if fit := results.get(JOINT):
        content |= {
            "asymptotic": json_significance(fit.asymptotic),
            "q": fit.q,
            "strength": {"best": fit.strength, "lower": fit.interval[0], "upper": fit.interval[1]},
            "shared_factor": fit.shared_factor,
        }
    if run := results.get(TOYS):
        found = run.tally
        content |= {
            "readings": {str(name): json_significance(p) for name, p in found.by_reading.items()},
            "relative_error": found.relative_error,
            "toys": found.toys,
            "seed": run.seed,
        }
    return content
