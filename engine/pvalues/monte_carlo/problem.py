"""The data, the null and the statistic, checked against each other and ready for toys."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.models.discrete import CountModel
from engine.core.progress import Progress
from engine.pvalues.monte_carlo.nulls import NullSpec
from engine.pvalues.monte_carlo.observations import (
    HistogramData,
    Observations,
    SampleData,
    observe,
)
from engine.pvalues.monte_carlo.statistics import Statistic, Tail

_PILOT_VALUES = 2**14


@dataclass(frozen=True, eq=False)
class Problem:
    data: Observations
    statistic: Statistic
    tail: Tail
    observed: float
    slack: float  # differences in the statistic below this are rounding
    unrounded: float | None  # the statistic with equal values spread out, if over 1% repeat

    @property
    def is_pivot(self) -> bool:
        return self.statistic.is_pivot(self.data)

    def tolerance(self, observed: Floats | float) -> Floats:
        """How near a toy must come to count as a tie. Missing a tie would overstate the σ."""
        relative = 1e-12 if isinstance(self.data.model, CountModel) else 1e-14
        return np.asarray(self.slack + relative * np.where(np.isinf(observed), 0, np.abs(observed)))


def pose(
    source: SampleData | HistogramData, null: NullSpec, statistic: Statistic, tail: Tail | None
) -> Iterator[Problem | Progress]:
    data = observe(source, null)
    yield Progress("Checking the data", 0.0)
    try:
        observed = _observed(data, statistic)
    except InputError as error:
        raise InputError(str(error), "statistic") from None
    rng, size = np.random.default_rng(0), data.values.size
    toys, estimate = min(max(_PILOT_VALUES // size, 1), 16), data.estimate
    free, alike = [], []
    for done in range(3):
        yield Progress("Checking the data", (done + 1) / 4)
        free.append(statistic(data, data.model.draw(rng, estimate, (toys, size))))
        if data.free:
            alike.append(
                statistic(data, data.model.draw_alike(rng, data.values, data.bounds, toys))
            )
    spread = _spread(np.concatenate(free))
    # Conditioning can hold a statistic fixed. Its toys then differ by rounding alone, and tie.
    is_held = bool(alike) and np.abs(np.concatenate(alike) - observed).max() < 1e-6 * spread
    slack = spread * (1e-5 if is_held else 1e-10)
    unrounded = _unrounded(data, statistic, rng)
    yield Problem(data, statistic, tail or statistic.usual_tail, observed, slack, unrounded)


def _observed(data: Observations, statistic: Statistic) -> float:
    if statistic.uses_order() and not data.is_ordered:
        raise InputError("a frequency table does not keep the order of its values")
    observed = float(statistic(data, data.values[None])[0])
    if np.isfinite(observed):
        return observed
    if statistic.text == "ad":
        raise InputError(
            "Anderson-Darling is infinite: a value lies at the very end of what the null allows, "
            "perhaps by rounding, or far out in its tail. Try Kolmogorov-Smirnov"
        )
    few = " with one value" * (data.values.size == 1)
    raise InputError(f"the statistic is not a finite number for these data{few}")


def _spread(statistics: Floats) -> float:
    gaps = np.abs(np.diff(statistics[np.isfinite(statistics)]))
    return float(np.median(gaps)) if gaps.size else 0.0


def _unrounded(data: Observations, statistic: Statistic, rng: np.random.Generator) -> float | None:
    """Equal values are spaced evenly, in random order, over the gap to their nearest neighbour."""
    size = data.values.size
    distinct, counts = np.unique(data.values, return_counts=True)
    if isinstance(data.model, CountModel) or size - distinct.size <= max(0.01 * size, 1):
        return None
    gaps = np.diff(distinct) if distinct.size > 1 else np.zeros(1)
    room = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[: distinct.size]
    place = np.arange(size) - np.repeat(counts.cumsum() - (counts + 1) / 2, counts)
    spread = data.values.copy()
    spread[np.lexsort((rng.random(size), data.values))] += place * np.repeat(room / counts, counts)
    return float(statistic(data, spread[None])[0])
