"""The likelihood ratio q = D₀ − D₁ against the signal's position, for many spectra at once.

D₀ is the deviance of the background alone, and D₁ that with a signal s ≥ 0 at one position and
the background refitted. The data and the toys go through the same code.
"""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats, Indices
from engine.core.progress import Progress
from engine.spectrum.backgrounds import Background
from engine.spectrum.directions import Directions
from engine.spectrum.fitter import TOY_TOLERANCE, Fits, fit

BATCH_NUMBERS = 50_000  # arrays of this size stay in the processor's cache
_PILOT_TOYS = 6


@dataclass(frozen=True)
class Scans:
    q: Floats  # [row, position]; 0 where no fit was needed
    retried: Flags  # [row]: some fit needed a second attempt
    failed: Flags  # [row]: some fit did not converge, so q cannot be relied on


@dataclass(frozen=True, eq=False)
class Scanner:
    directions: Directions
    model: Background  # the directions' background, with as few nodes as will do
    tolerance: float

    @classmethod
    def of(cls, directions: Directions, *, q: float, tolerance: float = TOY_TOLERANCE) -> Self:
        """A scanner for spectra whose largest q is of about this size, or less."""
        exact = directions.background
        spaced = np.linspace(0, len(directions.absorbed) - 1, 12).astype(int)
        signal_shifts = -np.sqrt(q + 9) * directions.absorbed[spaced]
        probes = np.vstack([signal_shifts, 2 * np.eye(exact.size), -2 * np.eye(exact.size)])
        return cls(directions, exact.thinned(probes, max(2 * tolerance, 4e-4)), tolerance)

    @property
    def batch_rows(self) -> int:
        return max(BATCH_NUMBERS // self.model.terms, 4)

    def time_toys(self, means: Floats) -> Generator[Progress, None, float]:
        """Roughly the seconds that a toy with these means takes, from the work on a few.

        Work is counted, not timed, so that runs sized by it are the same on every machine.
        """
        counts = np.random.default_rng(0).poisson(np.maximum(means, 0), (_PILOT_TOYS, len(means)))
        scanning = self.begin(counts.astype(float))
        for fraction in scanning.climb():
            yield Progress("Sizing the toys", fraction)
        seconds = 4e-8 * self.model.terms * (1 + self.model.size**2 / 100)
        return seconds * scanning.evaluations / _PILOT_TOYS

    def begin(self, counts: Floats) -> "Scanning":
        return Scanning(self, counts)

    def curves(self, counts: Floats) -> Scans:
        """q at every position, for counts [row, bin]."""
        scanning = self.begin(counts)
        deque(scanning.fill(), maxlen=0)
        return scanning.scans

    def maxima(self, counts: Floats, threshold: float | None = None) -> Scans:
        """q wherever a row's largest q can be; or only enough to tell if it reaches `threshold`."""
        scanning = self.begin(counts)
        deque(scanning.climb(threshold), maxlen=0)
        return scanning.scans


class Scanning:
    """Spectra with their background fitted, whose q is then filled in position by position."""

    def __init__(self, scanner: Scanner, counts: Floats) -> None:
        self._scanner, self._counts = scanner, counts
        model, directions = scanner.model, scanner.directions
        excess = counts - model.means
        self.null = fit(
            model,
            counts,
            first_step=excess @ model.slopes,
            start_deviance=2 * np.vecdot(excess, excess / model.means),  # since ln x ≤ x − 1
            tolerance=scanner.tolerance,
        )
        self.evaluations = self.null.evaluations
        self.lost_positions: list[int] = []
        with np.errstate(over="ignore"):
            means = model.at(self.null.parameters)
        self._amplitude, self.estimate, self.ceiling = directions.estimate(counts, means)
        # The estimate assumes a free minimum, and not one pressed against a mean of zero.
        unsure = self.null.retried | ~np.isfinite(self.ceiling.max(axis=1))
        self._amplitude[unsure] = 0
        self.ceiling[unsure] = np.where(directions.defined, np.inf, 0.0)
        self.scans = Scans(
            np.zeros_like(self.ceiling), self.null.retried.copy(), self.null.failed.copy()
        )

    def fill(self) -> Iterator[float]:
        """Fit at every position that has an excess, yielding the fraction done."""
        return self._refit(*np.nonzero(self.ceiling > 0))

    def climb(self, threshold: float | None = None) -> Iterator[float]:
        """Fit each row at its likeliest position, then wherever the ceiling is higher still."""
        rows, best = np.arange(len(self._counts)), self.estimate.argmax(axis=1)
        rising = self.ceiling[rows, best] > max(threshold or 0, 0)
        yield from self._refit(rows[rising], best[rising])
        found = self.scans.q[rows, best]
        to_beat = found + self._scanner.tolerance
        if threshold is not None:
            to_beat = np.where(found >= threshold, np.inf, threshold)
        rivals = self.ceiling > to_beat[:, None]
        rivals[rows, best] = False
        yield from self._refit(*np.nonzero(rivals))

    def _refit(self, rows: Indices, positions: Indices) -> Iterator[float]:
        size = self._scanner.batch_rows
        for first in range(0, len(rows), size):
            row, position = rows[first : first + size], positions[first : first + size]
            fits = self.fit_signal(row, position)
            with np.errstate(invalid="ignore"):
                q = np.nan_to_num(self.null.deviance[row] - fits.deviance, nan=-1, posinf=-1)
            # With the signal free, a fit can only improve. One that is worse found no minimum.
            lost = fits.failed | (q < -0.01)
            self.scans.q[row, position] = np.where((fits.parameters[:, -1] > 0) & (q > 0), q, 0.0)
            self.evaluations += fits.evaluations
            self.scans.retried[row[fits.retried]] = True
            self.scans.failed[row[lost]] = True
            self.lost_positions.extend(position[lost])
            yield first / len(rows)

    def fit_signal(self, rows: Indices, positions: Indices) -> Fits:
        scanner = self._scanner
        amplitude = self._amplitude[rows, positions, None]
        return fit(
            scanner.model,
            self._counts[rows],
            scanner.directions.templates.rows(positions),
            start=np.hstack([self.null.parameters[rows], np.zeros_like(amplitude)]),
            first_step=np.hstack([-amplitude * scanner.directions.absorbed[positions], amplitude]),
            start_deviance=self.null.deviance[rows] + scanner.tolerance + 1e-3,
            tolerance=scanner.tolerance,
        )
