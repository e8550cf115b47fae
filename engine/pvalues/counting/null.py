"""How the count is distributed if there is no signal."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.logspace import ln_difference
from engine.core.progress import Progress
from engine.pvalues.counting.backgrounds import Background
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.origins import METHOD_FOR, Origin

# The calibrated likelihood ratio has no distribution of N alone. This one nearly equals it.
_PREDICTIVE = {**METHOD_FOR, Origin.GAUSSIAN: "prior_predictive_gaussian"}
_NOISE = math.log(1e-7)  # of a difference between two tails, relative to them


@dataclass(frozen=True, eq=False)
class NullDistribution:
    """Bin i holds the counts from edges[i] up to, and without, edges[i + 1]. n starts a bin."""

    edges: Floats
    ln_chance: Mapping[Origin | None, Floats]  # of one count in each bin; None is the own method


def null_distribution(
    observed: int, background: Background
) -> Iterator[NullDistribution | Progress]:
    estimate, rule = background.estimate, background.answered_by
    top = max(estimate.x, 0)
    spread = math.sqrt(top + estimate.s**2)
    low, high = max(min(top - 4 * spread, observed), 0), max(top + 5 * spread, observed + spread)
    high += 0.15 * (high - low) + 3
    width = math.ceil((high - low) / (60 if isinstance(rule, Origin) else 36))
    steps = np.arange(-math.ceil((observed - low) / width), (high - observed) / width + 1)
    edges = np.maximum(observed + width * steps, 0)

    ln_tails: dict[Origin | None, Floats] = {}
    if isinstance(rule, Origin):
        for origin in rule.in_play if estimate.s else rule.in_play[:1]:
            ln_tails[origin] = METHODS[_PREDICTIVE[origin]].ln_p(estimate.counts(edges))
            yield Progress("Null distribution", 0.5)
    else:
        ln_tails[None] = own = np.empty(edges.size)
        for index, count in enumerate(edges):
            own[index] = yield from background.ln_own_tail(count)
    ln_chance = {}
    for key, ln_tail in ln_tails.items():
        if not np.isnan(ln_tail).any():
            ln_bin = ln_difference(ln_tail[:-1], ln_tail[1:])
            ln_bin[ln_bin < ln_tail[:-1] + _NOISE] = -np.inf
            ln_chance[key] = ln_bin - np.log(np.diff(edges))
    yield NullDistribution(edges, ln_chance)
