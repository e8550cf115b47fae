"""The search of the data: choose the background and the width, scan, and test the result."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.core.quantities import Amount, Grid, Span
from engine.data.histogram import Histogram
from engine.spectrum.adequacy import Edge, FittedPeak, Goodness, best_edge, goodness_with_free_peak
from engine.spectrum.bins import bins_to_fit
from engine.spectrum.choice import Contest, Peak, Rival, fit_candidates
from engine.spectrum.directions import Directions, ln_davies_bound, local_p
from engine.spectrum.families import BackgroundFit, Shape, fit_family
from engine.spectrum.fitter import DATA_TOLERANCE
from engine.spectrum.scanner import Scanner
from engine.spectrum.signals import default_widths, gaussian_signals, most_positions


@dataclass(frozen=True)
class WidthTried:
    width: Amount
    shape: Shape
    q: float
    ln_bound: float  # Davies's, for this width alone


@dataclass(frozen=True, eq=False)
class Search:
    spectrum: Histogram  # the bins fitted
    empty_bins_left_out: int
    shape: Shape
    automatic: bool
    directions: Directions
    widths_tried: tuple[WidthTried, ...]
    q: Floats  # at each position
    path_length: float  # Davies's K
    best: FittedPeak
    goodness: Goodness
    edge: Edge | None
    rival: Rival | None
    seconds_per_scan: float  # of one toy, roughly

    @property
    def background(self) -> Floats:
        """The background-only fit, per bin. The toys are drawn from it."""
        return self.directions.background.means

    @property
    def width(self) -> Amount:
        return self.directions.signals.width

    @property
    def positions(self) -> Floats:
        return self.directions.signals.positions

    @property
    def largest_q(self) -> float:
        return float(self.q.max())

    @property
    def local_p(self) -> Probability:
        return local_p(self.largest_q)

    @property
    def is_sparse(self) -> bool:
        """Under 100 background events lie beneath the peak, so asymptotic formulas are rough."""
        shares = self.best.shares
        return bool(self.background @ shares < 100 * shares.max())

    @property
    def ln_trials(self) -> float:
        """Every global p-value is multiplied by the number of widths tried (Bonferroni)."""
        return math.log(len(self.widths_tried))

    def ln_bound(self, q: Floats | float) -> Floats:
        """The Davies bound on the chance that the largest q is at least this."""
        return np.minimum(ln_davies_bound(q, self.path_length) + self.ln_trials, 0.0)


def search(
    data: Histogram,
    fit_range: Span | None = None,
    shape: Shape | None = None,
    sqrt_s: float | None = None,
    width: Amount | None = None,
    grid: Grid | None = None,
) -> Iterator[Search | Progress]:
    """Look for one Gaussian peak. Whatever is None is chosen from the data."""
    spectrum = bins_to_fit(data, fit_range, trim=shape is None and grid is None)
    positions = _positions(spectrum, grid) if grid else None
    widths = [width] if width else default_widths(spectrum)
    forced = (yield from _fit_forced(spectrum, shape, sqrt_s)) if shape else None
    families = yield from fit_candidates(spectrum)

    tried: list[WidthTried] = []
    for index, each_width in enumerate(widths):
        signals = gaussian_signals(spectrum, each_width, positions)
        contest = Contest(spectrum, families, signals, Progress("Scan", index / len(widths)))
        peak = yield from (contest.peak(forced) if forced else contest.choose())
        ln_bound = float(ln_davies_bound(peak.q, peak.path_length))
        if peak.possible:
            if all(ln_bound < other.ln_bound for other in tried):
                best_contest, best_peak = contest, peak
            tried.append(WidthTried(each_width, peak.background.shape, peak.q, ln_bound))
    if not tried:
        raise InputError(
            "the background can imitate the signal at every position, or no bin lies under it; "
            "use a narrower signal, a wider range or a lower order",
            "width",
        )

    directions = Directions.of(best_peak.background.model, best_contest.signals)
    q, best = yield from _scan(spectrum, directions, best_peak)
    yield Search(
        spectrum=spectrum,
        empty_bins_left_out=0 if fit_range else len(data.lows) - len(spectrum.lows),
        shape=best_peak.background.shape,
        automatic=not forced,
        directions=directions,
        widths_tried=tuple(tried),
        q=q,
        path_length=best_peak.path_length,
        best=best,
        goodness=(yield from goodness_with_free_peak(spectrum, best)),
        edge=(yield from best_edge(spectrum, directions.background)),
        rival=(yield from best_contest.rival(best_peak)) if forced else None,
        seconds_per_scan=Scanner.of(directions, q=best_peak.q).seconds_per_toy,
    )


def _positions(spectrum: Histogram, grid: Grid) -> Floats:
    low, high = spectrum.lows[0], spectrum.highs[-1]
    slack = 1e-9 * (high - low)
    if grid.first < low - slack or grid.last > high + slack:
        raise InputError(f"they must lie in the fitted range, {low:g} to {high:g}", "positions")
    if grid.count > most_positions(spectrum):
        raise InputError(f"the limit for these bins is {most_positions(spectrum):,}", "positions")
    return grid.points()


def _fit_forced(
    spectrum: Histogram, shape: Shape, sqrt_s: float | None
) -> Generator[Progress, None, BackgroundFit]:
    bins = len(spectrum.contents)
    if shape.size + 1 >= bins:
        raise InputError(
            f"{shape} and the signal have {shape.size + 1} parameters, too many for {bins} bins",
            "background",
        )
    for fitted in fit_family(spectrum, shape.family, shape.size, sqrt_s):
        yield Progress("Background", fitted.model.size / shape.size)
    if not fitted.converged:
        raise InputError(
            f"{shape} cannot be fitted to these data; try a lower order, or a range without "
            "the empty bins",
            "background",
        )
    return fitted


def _scan(
    spectrum: Histogram, directions: Directions, peak: Peak
) -> Generator[Progress, None, tuple[Floats, FittedPeak]]:
    """The whole q curve to full precision, and the fit at its highest point."""
    scanner = Scanner.of(directions, q=peak.q, tolerance=DATA_TOLERANCE)
    scanning = scanner.begin(spectrum.contents[None])
    for fraction in scanning.fill():
        yield Progress("Scan", fraction)
    if scanning.scans.failed[0]:
        raise InputError(
            f"the fit of a signal over {peak.background.shape} does not converge; try another "
            "background, or a range without the empty bins",
            "background",
        )
    q, signals = scanning.scans.q[0], directions.signals
    best = np.array([q.argmax()])
    *shifts, amplitude = scanning.fit_signal(np.zeros_like(best), best).parameters[0]
    position = float(signals.positions[q.argmax()])
    return q, FittedPeak(
        scanner.model,
        np.array([*shifts, amplitude * directions.events_per_unit[q.argmax()]]),
        position,
        signals.width.of(position),
        signals.shares.rows(best)[0],
    )
