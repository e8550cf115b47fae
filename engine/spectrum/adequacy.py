"""Does the model describe the data, and is the best peak a peak at all?"""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from engine.core.arrays import Floats
from engine.core.poisson import half_deviance, ln_lower_tail, ln_pmf, ln_upper_tail
from engine.core.probability import Sides
from engine.core.progress import Progress
from engine.data.histogram import Histogram
from engine.spectrum.backgrounds import Background
from engine.spectrum.fitter import TOY_TOLERANCE, fit
from engine.spectrum.signals import gaussian_shares

WIDTH_FREEDOM = 1.5
_EDGES_REFITTED = 6
_CHECKING = Progress("Checks", 0.5)


@dataclass(frozen=True, eq=False)
class FittedPeak:
    """A signal and the background, fitted together."""

    model: Background
    parameters: Floats  # the background's, then the signal's events
    position: float
    sigma: float
    shares: Floats  # of the signal, in each bin

    @property
    def events(self) -> float:
        return float(self.parameters[-1])

    @property
    def means(self) -> Floats:
        return np.asarray(self.model.at(self.parameters[None, :-1])[0] + self.events * self.shares)


@dataclass(frozen=True)
class Goodness:
    deviance: float
    expected: float  # the deviance of a true model with as many parameters
    p: float


def bin_significances(counts: Floats, means: Floats) -> Floats:
    """Each bin's Poisson tail as a signed, one-sided Z; 0 where that tail holds over half.

    Choudalakis and Casadei, Eur. Phys. J. Plus 127 (2012) 25.
    """
    ln_p = np.where(counts > means, ln_upper_tail(counts, means), ln_lower_tail(counts, means))
    return np.asarray(np.sign(counts - means) * np.maximum(Sides.ONE.z(ln_p), 0))


def deviance_moments(means: Floats) -> tuple[Floats, Floats]:
    """The exact mean and variance of each bin's Poisson deviance; by series above 40 events."""
    inverse = 1 / np.maximum(means, 40)
    mean = 1 + inverse / 6 + inverse**2 / 6
    variance = 2 + 2 * inverse / 3 + 4 * inverse**2 / 3
    small = means < 40
    first, second = np.zeros((2, small.sum()))
    for counts in np.arange(100.0).reshape(5, -1, 1):
        chance = np.exp(ln_pmf(counts, means[small]))
        deviance = 2 * half_deviance(counts, means[small])
        first += (chance * deviance).sum(axis=0)
        second += (chance * deviance**2).sum(axis=0)
    mean[small], variance[small] = first, second - first**2
    return mean, variance


def goodness_of_fit(counts: Floats, means: Floats, parameters: int) -> Goodness:
    """Refer the deviance D to the scaled χ² that has its mean E and variance V.

    That is, 2ED/V has 2E²/V degrees of freedom. Unlike plain χ², this holds in sparse bins.
    """
    deviance = float(2 * half_deviance(counts, means).sum())
    mean, variance = (float(moment.sum()) for moment in deviance_moments(means))
    left = max(1 - parameters / mean, 0.05)
    scale = 2 * mean / variance
    return Goodness(deviance, mean * left, float(chdtrc(scale * mean * left, scale * deviance)))


def goodness_with_free_peak(
    spectrum: Histogram, peak: FittedPeak
) -> Generator[Progress, None, Goodness]:
    """Goodness of fit with the peak's position and width refined on ever finer grids.

    A large peak must not be voided because its width was given a little wrong.
    """
    counts, model, start = spectrum.contents, peak.model, peak.parameters
    shifts, stretches = (grid.ravel() for grid in np.mgrid[-1:2, -1:2])
    shift, stretch, spacing = 0.0, 0.0, 0.5  # in σ, and in powers of WIDTH_FREEDOM
    for _ in range(40):
        tried_shifts = np.clip(shift + spacing * shifts, -2, 2)
        tried_stretches = np.clip(stretch + spacing * stretches, -1, 1)
        shares = gaussian_shares(
            spectrum.lows,
            spectrum.highs,
            peak.position + peak.sigma * tried_shifts,
            peak.sigma * WIDTH_FREEDOM**tried_stretches,
        )
        starts = np.tile(start, (len(shares), 1))
        fits = fit(model, np.tile(counts, (len(shares), 1)), shares, start=starts, tolerance=1e-4)
        deviance = np.nan_to_num(fits.deviance, nan=np.inf)
        centre = len(shares) // 2
        best = int(deviance.argmin()) if deviance.min() < deviance[centre] - 0.01 else centre
        shift, stretch, start = tried_shifts[best], tried_stretches[best], fits.parameters[best]
        if best == centre:
            if deviance.max() - deviance[centre] < 1:
                break
            spacing /= 2
        yield _CHECKING
    means = replace(peak, parameters=start, shares=shares[best]).means
    return goodness_of_fit(counts, np.maximum(means, 1e-100), model.size + 3)


@dataclass(frozen=True)
class Edge:
    position: float
    gain: float  # the fall in deviance, to compare with the peak's q


def best_edge(spectrum: Histogram, model: Background) -> Generator[Progress, None, Edge | None]:
    """Fit a step and a change of slope in place of the signal, at the likeliest bin edges."""
    counts, bins = spectrum.contents, len(spectrum.contents)
    if bins < model.size + 4:
        return None
    x = (spectrum.centres - spectrum.highs[-1]) / (spectrum.highs[-1] - spectrum.lows[0])
    null_deviance = 2 * half_deviance(counts, model.means).sum()
    gains = _edge_scores(counts, model, x)
    best = None
    for first in np.argsort(-gains)[:_EDGES_REFITTED]:
        if gains[first] > 0:
            after = np.arange(bins) >= first
            bent = model.extended(np.column_stack([after, after * (x - x[first])]))
            gain = null_deviance - fit(bent, counts[None], tolerance=TOY_TOLERANCE).deviance[0]
            if np.isfinite(gain) and (best is None or gain > best.gain):
                best = Edge(float(spectrum.lows[first]), float(gain))
            yield _CHECKING
    return best


def _edge_scores(counts: Floats, model: Background, x: Floats) -> Floats:
    """The score test for scaling the background by a + bx from each bin onwards."""

    def onwards(values: Floats) -> Floats:
        return np.cumsum(values[::-1], axis=0)[::-1]

    means, terms = model.means, np.column_stack([np.ones_like(x), x])
    score = onwards(terms * (counts - means)[:, None])
    whole = onwards(np.einsum("b,bi,bj->bij", means, terms, terms))
    absorbed = onwards(np.einsum("b,bi,bp->bip", means, terms, model.slopes))
    information = whole - absorbed @ absorbed.transpose(0, 2, 1)
    # At least two bins on each side, and half an event expected, or the fit is not defined.
    usable = np.minimum(whole[:, 0, 0], means.sum() - whole[:, 0, 0]) > 0.5
    usable[:2] = usable[-1] = False
    usable &= np.linalg.det(information) > 1e-12 * whole[:, 0, 0] * whole[:, 1, 1]
    gains = np.zeros(len(x))
    steps = np.linalg.solve(information[usable], score[usable, :, None])[..., 0]
    gains[usable] = np.vecdot(score[usable], steps)
    return gains
