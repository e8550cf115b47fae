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
from engine.spectrum.adequacy import Goodness, goodness_of_fit
from engine.spectrum.bins import bins_to_fit
from engine.spectrum.choice import Choice, Contest, Rival, fit_candidates
from engine.spectrum.data_scan import scan_in_full
from engine.spectrum.directions import Directions, ln_davies_bound, local_p
from engine.spectrum.families import BackgroundFit, Shape, fit_family
from engine.spectrum.lookalikes import Lookalike, best_lookalike, narrow_bump
from engine.spectrum.peak_fit import FittedPeak, freed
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
    out_of_orders: bool  # the automatic choice had no higher orders to check itself against
    directions: Directions
    widths_tried: tuple[WidthTried, ...]
    q: Floats  # at each position
    path_length: float  # Davies's K
    best: FittedPeak
    goodness: Goodness
    lookalike: Lookalike | None
    background_bump: float | None  # where the background has a peak like a signal's
    rival: Rival | None
    seconds_per_scan: float  # of one toy, roughly
    seconds_per_peak: float  # of one that has a peak like the data's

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

    choices: list[Choice] = []
    for each in widths:
        signals, done = gaussian_signals(spectrum, each, positions), len(choices) / len(widths)
        contest = Contest(spectrum, families, signals, Progress("Comparing backgrounds", done))
        if forced:
            choices.append(Choice(contest, (yield from contest.peak(forced))))
        else:
            choices.append((yield from contest.choose()))
    choices = [choice for choice in choices if choice.peak.possible]
    if not choices:
        raise InputError(
            "the background can imitate the signal at every position, or no bin lies under it; "
            "use a narrower signal, a wider range or a lower order",
            "width",
        )
    choice = min(choices, key=lambda choice: choice.ln_bound)
    peak = choice.peak

    directions = Directions.of(peak.background.model, choice.contest.signals)
    scan = yield from scan_in_full(spectrum, directions, peak.q)
    if scan.failed:
        raise InputError(
            f"the fit of a signal over {peak.background.shape} does not converge; try "
            "another background, or a range without the empty bins",
            "background",
        )
    # A large peak must not be voided because its width was given a little wrong.
    free = yield from freed(spectrum, scan.best, Progress("Checks", 0))
    widest, background = widths[0].of(scan.best.position), directions.background.means
    yield Search(
        spectrum=spectrum,
        empty_bins_left_out=0 if fit_range else len(data.lows) - len(spectrum.lows),
        shape=peak.background.shape,
        automatic=not forced,
        out_of_orders=choice.out_of_orders,
        directions=directions,
        widths_tried=tuple(
            WidthTried(
                one.contest.signals.width, one.peak.background.shape, one.peak.q, one.ln_bound
            )
            for one in choices
        ),
        q=scan.q,
        path_length=peak.path_length,
        best=scan.best,
        goodness=goodness_of_fit(spectrum.contents, free.means, free.model.size + 3),
        lookalike=(yield from best_lookalike(spectrum, directions, scan.best.sigma)),
        background_bump=narrow_bump(spectrum, background, widest),
        rival=(yield from choice.contest.rival(peak)) if forced else None,
        seconds_per_scan=(yield from Scanner.of(directions, q=16).time_toys(background)),
        seconds_per_peak=(yield from Scanner.of(directions, q=peak.q).time_toys(scan.best.means)),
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
