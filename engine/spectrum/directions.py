"""The direction D in which a signal moves the spectrum, once the background is refitted.

For each position, D is the unit vector along the signal's share/√μ with the background's own
directions projected out. To first order √q = D · Z, where Z = (n − μ)/√μ (Demortier, PHYSTAT 2007,
eq. 29). That gives the Davies bound, the Gaussian process, and a screen for the exact fits.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from engine.core.arrays import Flags, Floats
from engine.core.probability import Probability
from engine.spectrum.backgrounds import Background
from engine.spectrum.banded import Banded
from engine.spectrum.signals import Signals

# In units of `bending`. Exact fits pass the estimate by at most about 1; the tests hold this.
_MARGIN = 2.0


@dataclass(frozen=True, eq=False)
class Directions:
    """A signal's amplitude is counted in units of its own error, so that it is near √q."""

    background: Background
    signals: Signals
    events_per_unit: Floats  # [position]; 0 where the background can imitate the signal
    absorbed: Floats  # [position, parameter]: how far one unit moves the background-only fit

    @classmethod
    def of(cls, background: Background, signals: Signals) -> "Directions":
        absorbed = signals.shares.dot(background.slopes.T).T
        whole = np.concatenate(
            [block**2 @ (1 / background.means[window]) for _, window, block in signals.shares]
        )
        left = whole - (absorbed**2).sum(axis=1)
        defined = left > 1e-10 * whole
        errors = np.where(defined, np.where(defined, left, 1.0) ** -0.5, 0.0)
        return cls(background, signals, errors, absorbed * errors[:, None])

    @property
    def defined(self) -> Flags:
        return self.events_per_unit > 0

    @cached_property
    def templates(self) -> Banded:
        """The events that one unit of signal puts in each bin."""
        shares = self.signals.shares
        return shares.with_blocks(
            [block * self.events_per_unit[rows, None] for rows, _, block in shares]
        )

    def project(self, pulls: Floats) -> Floats:
        """D · Z at every position, for Z [row, bin]."""
        root = np.sqrt(self.background.means)
        absorbed = (pulls @ (root[:, None] * self.background.slopes)) @ self.absorbed.T
        return self.templates.dot(pulls / root) - absorbed

    @cached_property
    def path_length(self) -> float:
        """K: the length of the path that D traces on the unit sphere, through the scan's points."""
        overlaps = np.concatenate(
            [
                (block * following) @ (1 / self.background.means[window])
                for (_, window, block), following in zip(
                    self.templates, self.signals.next_shares.blocks, strict=True
                )
            ]
        )
        cosines = overlaps[:-1] * self.events_per_unit[1:]
        cosines -= np.vecdot(self.absorbed[:-1], self.absorbed[1:])
        touched = self.defined[:-1] | self.defined[1:]
        return float(np.arccos(np.clip(cosines[touched], -1, 1)).sum())

    def estimate(self, counts: Floats, means: Floats) -> tuple[Floats, Floats, Floats]:
        """Without a fit, for each [row, position]: the amplitude, q, and a ceiling on q.

        `means` are each row's own background-only fit. Along D the log-likelihood has the slope U
        and the next derivatives −V and 2W. One Poisson count with the same three gives an upper
        bound on it (by Jensen's inequality): q ≤ (U²/V) (1 + ⅔ x/(1 − x)), with x = UW/V².
        The ceiling adds a margin for the best fit's path curving away from D.
        """
        (squares, cubes, outside), bending = self._powers, self.bending
        with np.errstate(all="ignore"):
            inverse = 1 / means
            ratio = counts * inverse
            slope = np.maximum(self.templates.dot(ratio - 1), 0.0)
            ratio *= inverse
            curvature = squares.dot(ratio)
            curvature += outside
            ratio *= inverse
            amplitude = slope / curvature
            skew = cubes.dot(ratio)
            skew *= amplitude
            skew /= curvature
            stretch = 1 / np.maximum(1 - skew, 1e-6)
            q = slope * amplitude
            q *= (1 + 2 * stretch) / 3
            amplitude *= stretch
            ceiling = q * (_MARGIN * bending**2)
            ceiling += 1 + _MARGIN * bending + (_MARGIN * bending) ** 2
            ceiling *= q
        return amplitude, q, ceiling

    @cached_property
    def bending(self) -> Floats:
        """[position]: how far the best fit's path may curve away from D, relative to its length.

        It is the fitted background's relative error, under the signal and where the background
        gives way to it, times the factor by which the background inflates the signal's error.
        """
        means, slopes = self.background.means, self.background.slopes
        variance = self.background.spread**2
        under_signal = np.concatenate(
            [block**2 @ (variance / means)[window] for _, window, block in self.templates]
        )
        giving_way = self.absorbed @ (slopes.T @ (slopes * (means * variance)[:, None]))
        inflation = 1 + np.vecdot(self.absorbed, self.absorbed)
        return np.asarray(
            np.sqrt((under_signal + np.vecdot(giving_way, self.absorbed)) * inflation)
        )

    @cached_property
    def _powers(self) -> tuple[Banded, Banded, Floats]:
        """(√μ D)² and (√μ D)³ in the bins near the signal, and ΣD² over the rest."""
        means, slopes = self.background.means, self.background.slopes
        squares, cubes, outside = [], [], []
        for rows, window, template in self.templates:
            change = template - (self.absorbed[rows] @ slopes[window].T) * means[window]
            squares.append(change * change)
            cubes.append(squares[-1] * change)
            outside.append(np.maximum(1 - squares[-1] @ (1 / means[window]), 1e-30))
        banded = self.templates.with_blocks
        return banded(squares), banded(cubes), np.concatenate(outside)


def ln_davies_bound(q: Floats | float, path_length: float) -> Floats:
    """ln[Φ(−√q) + (K/2π) e^(−q/2)], which may pass 0 (Davies, Biometrika 74 (1987) 33)."""
    crossings = math.log(path_length / (2 * math.pi)) if path_length > 0 else -math.inf
    return np.asarray(np.logaddexp(log_ndtr(-np.sqrt(q)), crossings - q / 2))


def local_p(q: float) -> Probability:
    """Φ(−√q), and 1 where there is no excess at all (Demortier, PHYSTAT 2007, eq. 15)."""
    return Probability.from_z(math.sqrt(q)) if q > 0 else Probability(0.0)
