"""The scan of the data over one background: the toys' scan, with large peaks refitted with care."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.progress import Progress
from engine.data.histogram import Histogram
from engine.spectrum.directions import Directions
from engine.spectrum.fitter import DATA_TOLERANCE
from engine.spectrum.peak_fit import LARGE_Q, FittedPeak, fit_from_two_starts
from engine.spectrum.scanner import BATCH_NUMBERS, Scanner, Scanning


@dataclass(frozen=True, eq=False)
class DataScan:
    q: Floats
    best: FittedPeak
    failed: bool


def scan_for_largest(
    spectrum: Histogram, directions: Directions, progress: Progress
) -> Generator[Progress, None, DataScan]:
    """q only where it can be largest, and roughly: enough to compare backgrounds."""
    scanning = Scanner.of(directions, q=16).begin(spectrum.contents[None])
    for _ in scanning.climb():
        yield progress
    best = scanning.scans.q[0].argmax()
    return (yield from _finish(spectrum, directions, scanning, np.array([best]), progress))


def scan_in_full(
    spectrum: Histogram, directions: Directions, largest_q: float
) -> Generator[Progress, None, DataScan]:
    scanner = Scanner.of(directions, q=largest_q, tolerance=DATA_TOLERANCE)
    scanning = scanner.begin(spectrum.contents[None])
    for fraction in scanning.fill():
        yield Progress("Scan", fraction)
    q = scanning.scans.q[0]
    large = np.flatnonzero(q > max(LARGE_Q, q.max() / 2))
    again = np.unique([q.argmax(), *large, *scanning.lost_positions])
    return (yield from _finish(spectrum, directions, scanning, again, Progress("Scan", 1)))


def _finish(
    spectrum: Histogram,
    directions: Directions,
    scanning: Scanning,
    positions: Indices,
    progress: Progress,
) -> Generator[Progress, None, DataScan]:
    """Fit these positions again, with care if the peak is large or a fit was lost."""
    model, signals, q = directions.background, directions.signals, scanning.scans.q[0]
    with_care = q.max() > LARGE_Q or bool(scanning.lost_positions)
    batch = max(BATCH_NUMBERS // (2 * model.terms), 1)
    peaks, failed = [], bool(scanning.null.failed[0])
    for chosen in np.split(positions, range(batch, len(positions), batch)):
        fits, shares = scanning.fit_signal(0 * chosen, chosen), signals.shares.rows(chosen)
        fits.parameters[:, -1] *= directions.events_per_unit[chosen]
        if with_care:
            fits = fit_from_two_starts(model, spectrum.contents, shares, fits.parameters)
            gain = np.nan_to_num(scanning.null.deviance[0] - fits.deviance, nan=-1, neginf=-1)
            q[chosen] = np.where(fits.parameters[:, -1] > 0, np.maximum(gain, 0), 0.0)
            failed |= bool((fits.failed | (gain < -0.01)).any())
        row = int(q[chosen].argmax())
        position = float(signals.positions[chosen[row]])
        sigma = signals.width.of(position)
        parameters, deviance = fits.parameters[row], float(fits.deviance[row])
        peaks.append(FittedPeak(model, parameters, deviance, position, sigma, shares[row]))
        yield progress
    return DataScan(q, min(peaks, key=lambda peak: peak.deviance), failed)
