"""Careful fits of one peak to the data, for where the scan's quick ones are not enough."""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.data.histogram import Histogram
from engine.spectrum.backgrounds import Background
from engine.spectrum.fitter import Fits, fit
from engine.spectrum.signals import gaussian_shares

# Above this q, a peak bends the background-only fit so far that it is a poor place to start from,
# and a small error in its position or width costs more deviance than a parameter does.
LARGE_Q = 50.0
WIDTH_FREEDOM = 1.5


@dataclass(frozen=True, eq=False)
class FittedPeak:
    """A signal and the background, fitted together."""

    model: Background
    parameters: Floats  # the background's, then the signal's events
    deviance: float
    position: float
    sigma: float
    shares: Floats  # of the signal, in each bin

    @property
    def events(self) -> float:
        return float(self.parameters[-1])

    @property
    def means(self) -> Floats:
        return np.asarray(self.model.at(self.parameters[None, :-1])[0] + self.events * self.shares)


def fit_from_two_starts(model: Background, counts: Floats, shares: Floats, starts: Floats) -> Fits:
    """The better fit of each signal [row, bin], from `starts` or from flat.

    From the background-only fit, a large peak can stay shared with a bump in the background.
    """
    flat = np.tile(np.append(model.flat_parameters, 0), (len(shares), 1))
    flat[:, -1] = shares @ counts / np.maximum(np.vecdot(shares, shares), 1e-300)
    fits = fit(
        model,
        np.tile(counts, (2 * len(shares), 1)),
        np.vstack([shares, shares]),
        start=np.vstack([starts, flat]),
    )
    # One that did not converge wins only if it is clearly lower all the same.
    first, second = np.split(np.nan_to_num(fits.deviance, nan=np.inf) + 0.01 * fits.failed, 2)
    better = np.arange(len(shares)) + len(shares) * (second < first - 1e-3)
    return Fits(
        fits.parameters[better],
        fits.deviance[better],
        fits.retried[better],
        fits.failed[better],
        fits.evaluations,
    )


def freed(
    spectrum: Histogram, peak: FittedPeak, progress: Progress
) -> Generator[Progress, None, FittedPeak]:
    """Refit the peak's position, within 2σ, and its width too, on ever finer grids."""
    shifts, stretches = (grid.ravel() for grid in np.mgrid[-1:2, -1:2])
    centre, counts = len(shifts) // 2, np.tile(spectrum.contents, (len(shifts), 1))
    shift, stretch, spacing = 0.0, 0.0, 0.5  # in σ, and in powers of WIDTH_FREEDOM
    found = peak
    for _ in range(60):
        tried_shifts = np.clip(shift + spacing * shifts, -2, 2)
        tried_stretches = np.clip(stretch + spacing * stretches, -1, 1)
        positions = peak.position + peak.sigma * tried_shifts
        sigmas = peak.sigma * WIDTH_FREEDOM**tried_stretches
        shares = gaussian_shares(spectrum.lows, spectrum.highs, positions, sigmas)
        start = np.tile(found.parameters, (len(shares), 1))
        fits = fit(peak.model, counts, shares, start=start, tolerance=1e-4)
        deviance = np.nan_to_num(fits.deviance, nan=np.inf)
        best = int(deviance.argmin()) if deviance.min() < deviance[centre] - 0.01 else centre
        shift, stretch = tried_shifts[best], tried_stretches[best]
        found = replace(
            peak,
            parameters=fits.parameters[best],
            deviance=float(deviance[best]),
            position=float(positions[best]),
            sigma=float(sigmas[best]),
            shares=shares[best],
        )
        if best == centre:
            # Stop once nothing nearby could change the deviance enough to matter.
            if deviance.max() - deviance[centre] < max(1, deviance[centre] / 100):
                break
            spacing /= 2
        yield progress
    return found
