"""Choosing the background from the data, without inventing a peak or swallowing one.

Each candidate scores min(D₀, D₁ + 16) + 4k, with k parameters, so a peak sways the choice only once
it passes 4σ. A large peak may also have its position and width refitted, for 4 more. Of the lowest
score and the next two orders of its family, the one with the least significant peak is reported.
docs/validation.md gives this rule's measured false-alarm rates.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from engine.core.progress import Progress
from engine.data.histogram import Histogram
from engine.spectrum.data_scan import scan_for_largest
from engine.spectrum.directions import Directions, ln_davies_bound
from engine.spectrum.families import BackgroundFit, Shape, fit_family
from engine.spectrum.lookalikes import narrow_bump
from engine.spectrum.peak_fit import LARGE_Q, FittedPeak, freed
from engine.spectrum.signals import Signals

HIGHEST_AUTOMATIC_ORDER = 16
PEAK_PENALTY = 16.0
PARAMETER_PENALTY = 4.0
RIVAL_MARGIN = 10.0


def fit_candidates(spectrum: Histogram) -> Generator[Progress, None, list[list[BackgroundFit]]]:
    """Each family's fits, in rising order."""
    filled = int(np.count_nonzero(spectrum.contents))
    most_parameters = min(HIGHEST_AUTOMATIC_ORDER + 1, max(filled // 2, 1))
    names = ["exppoly", "expsqrt"]
    names += ["explog"] if spectrum.lows[0] > 0 else []
    names += ["poly"] if filled == len(spectrum.contents) else []
    families: list[list[BackgroundFit]] = []
    for done, name in enumerate(names):
        families.append([])
        for fitted in fit_family(spectrum, name, most_parameters):
            if not fitted.converged:  # the order is beyond what the filled bins can hold in place
                break
            families[-1].append(fitted)
            yield Progress("Backgrounds", (done + fitted.shape.size / most_parameters) / len(names))
    return families


@dataclass(frozen=True, eq=False)
class Peak:
    """The best signal of one width over one background."""

    background: BackgroundFit
    fitted: FittedPeak
    q: float
    path_length: float
    possible: bool  # False if the background can imitate the signal everywhere

    @property
    def slack(self) -> float:
        """How much more a large peak may gain, off the grid of positions and widths."""
        return self.q / 3 if self.q > LARGE_Q else 0.0


@dataclass(frozen=True)
class Rival:
    """A candidate, no simpler than a forced background, that scores far better."""

    shape: Shape
    lead: float


@dataclass(frozen=True)
class Choice:
    """The background taken for one width, and its best peak."""

    contest: "Contest"
    peak: Peak
    out_of_orders: bool = False  # it needed so high an order that no two lay above it

    @property
    def ln_bound(self) -> float:
        return float(ln_davies_bound(self.peak.q, self.peak.path_length))


def _plain_score(fitted: BackgroundFit) -> float:
    return fitted.deviance + PARAMETER_PENALTY * fitted.shape.size


@dataclass(frozen=True)
class Contest:
    """The candidates, scored for one signal width. Few of them need a scan."""

    spectrum: Histogram
    families: list[list[BackgroundFit]]
    signals: Signals
    progress: Progress
    _peaks: dict[Shape, Peak] = field(default_factory=dict)

    def peak(self, background: BackgroundFit) -> Generator[Progress, None, Peak]:
        if background.shape not in self._peaks:
            directions = Directions.of(background.model, self.signals)
            yield self.progress
            scan = yield from scan_for_largest(self.spectrum, directions, self.progress)
            possible = bool(directions.defined.any())
            self._peaks[background.shape] = Peak(
                background, scan.best, float(scan.q.max()), directions.path_length, possible
            )
        return self._peaks[background.shape]

    def score(
        self, peak: Peak, to_beat: float = math.inf
    ) -> Generator[Progress, None, tuple[float, float]]:
        """The score, or any number above `to_beat` if it cannot be below; and a floor for D₁."""
        null, size = peak.background.deviance, peak.background.shape.size
        score = min(null, null - peak.q + PEAK_PENALTY) + PARAMETER_PENALTY * size
        floor = null - peak.q - peak.slack
        if peak.slack and score - peak.slack < to_beat:
            free = yield from freed(self.spectrum, peak.fitted, self.progress)
            score = min(score, free.deviance + PEAK_PENALTY + PARAMETER_PENALTY * (size + 1))
            floor = free.deviance
        return score, floor

    def lowest(
        self, families: list[list[BackgroundFit]], to_beat: float = math.inf
    ) -> Generator[Progress, None, tuple[BackgroundFit | None, float]]:
        """The candidate with the lowest score, if that is below `to_beat`, and the score."""
        best = None
        for fitted in (fitted for family in families for fitted in family):
            if (score := _plain_score(fitted)) < to_beat:
                best, to_beat = fitted, score
        for family in families:
            # A family is nested, so a higher order's D₁ is a floor for those below it.
            floor = 0.0
            for fitted in reversed(family):
                if floor + PEAK_PENALTY + PARAMETER_PENALTY * fitted.shape.size < to_beat:
                    peak = yield from self.peak(fitted)
                    score, floor = yield from self.score(peak, to_beat)
                    if score < to_beat:
                        best, to_beat = fitted, score
        return best, to_beat

    def choose(self) -> Generator[Progress, None, Choice]:
        best, _ = yield from self.lowest(self.families)
        assert best is not None
        family = next(family for family in self.families if best in family)
        peaks = []
        for fitted in family[family.index(best) :][:3]:
            peaks.append((yield from self.peak(fitted)))
        out_of_orders = len(peaks) < 3 and best.shape.order >= HIGHEST_AUTOMATIC_ORDER // 2
        return Choice(self, min(peaks, key=lambda peak: peak.q), out_of_orders)

    def rival(self, forced: Peak) -> Generator[Progress, None, Rival | None]:
        """A candidate that is itself a narrow peak does not count: it has swallowed the signal."""
        size, sigma = forced.background.shape.size, forced.fitted.sigma
        families = [
            [
                fitted
                for fitted in family
                if fitted.shape.size >= size
                and narrow_bump(self.spectrum, fitted.model.means, sigma) is None
            ]
            for family in self.families
        ]
        own, _ = yield from self.score(forced)
        better, score = yield from self.lowest(families, own - RIVAL_MARGIN)
        return Rival(better.shape, float(own - score)) if better else None
