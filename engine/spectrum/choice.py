"""Choosing the background from the data, without inventing a peak or swallowing one.

Each candidate scores min(D₀, D₁ + 16) + 4k, with k parameters, so a peak sways the choice only once
it passes 4σ. Of the lowest score and the next two orders of its family, the one with the least
significant peak is reported. The manual gives this rule's measured false-alarm rates.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from engine.core.progress import Progress
from engine.data.histogram import Histogram
from engine.spectrum.directions import Directions
from engine.spectrum.families import BackgroundFit, Shape, fit_family
from engine.spectrum.scanner import Scanner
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
    q: float
    path_length: float
    possible: bool  # False if the background can imitate the signal everywhere

    @property
    def score(self) -> float:
        return _score(self.background, self.background.deviance - self.q)


def _score(background: BackgroundFit, deviance_with_signal: float) -> float:
    deviance = min(background.deviance, deviance_with_signal + PEAK_PENALTY)
    return deviance + PARAMETER_PENALTY * background.shape.size


@dataclass(frozen=True)
class Rival:
    """A candidate, no simpler than a forced background, that scores far better."""

    shape: Shape
    lead: float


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
            scanning = Scanner.of(directions, q=16).begin(self.spectrum.contents[None])
            for _ in scanning.climb():
                yield self.progress
            q, possible = scanning.scans.q.max(), bool(directions.defined.any())
            self._peaks[background.shape] = Peak(background, q, directions.path_length, possible)
        return self._peaks[background.shape]

    def _lowest(
        self, fewest_parameters: int = 1, to_beat: float = math.inf
    ) -> Generator[Progress, None, tuple[BackgroundFit | None, float]]:
        """The candidate with the lowest score, if that is below `to_beat`, and the score."""
        families = [
            [fitted for fitted in family if fitted.shape.size >= fewest_parameters]
            for family in self.families
        ]
        best = None
        for fitted in (fitted for family in families for fitted in family):
            if _score(fitted, math.inf) < to_beat:
                best, to_beat = fitted, _score(fitted, math.inf)
        for family in families:
            # A family is nested, so a higher order's D₁ is a floor for those below it.
            floor = 0.0
            for fitted in reversed(family):
                if floor + PEAK_PENALTY + PARAMETER_PENALTY * fitted.shape.size < to_beat:
                    peak = yield from self.peak(fitted)
                    floor = fitted.deviance - peak.q
                    if peak.score < to_beat:
                        best, to_beat = fitted, peak.score
        return best, to_beat

    def choose(self) -> Generator[Progress, None, Peak]:
        best, _ = yield from self._lowest()
        family = next(family for family in self.families if best in family)
        peaks = []
        for fitted in family:
            if best and 0 <= fitted.shape.order - best.shape.order <= 2:
                peaks.append((yield from self.peak(fitted)))
        return min(peaks, key=lambda peak: peak.q)

    def rival(self, forced: Peak) -> Generator[Progress, None, Rival | None]:
        size = forced.background.shape.size
        better, score = yield from self._lowest(size, forced.score - RIVAL_MARGIN)
        return Rival(better.shape, float(forced.score - score)) if better else None
