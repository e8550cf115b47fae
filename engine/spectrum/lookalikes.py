"""What else could have made the best peak: an edge, a dip, or the background's own bump."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.core.arrays import Floats
from engine.core.poisson import half_deviance
from engine.core.progress import Progress
from engine.data.histogram import Histogram
from engine.spectrum.backgrounds import Background
from engine.spectrum.directions import Directions
from engine.spectrum.fitter import TOY_TOLERANCE, fit

_EDGES_REFITTED = 6
_FEWEST_EVENTS_IN_A_BUMP = 5


@dataclass(frozen=True)
class Lookalike:
    kind: Literal["edge", "dip"]
    position: float
    gain: float  # the fall in deviance, to compare with the peak's q


def narrow_bump(spectrum: Histogram, means: Floats, sigma: float) -> float | None:
    """Where fitted means have a peak of their own, if it halves within 1.8σ on both sides.

    A Gaussian does that if it is under 1.5 times as wide as the signal.
    """
    x, density = spectrum.centres, means / spectrum.widths
    reach = np.maximum(1.8 * sigma, 1.5 * spectrum.widths)
    left, right = (np.interp(x + side * reach, x, density, np.inf, np.inf) for side in (-1, 1))
    narrow = (np.maximum(left, right) < density / 2) & (density * reach > _FEWEST_EVENTS_IN_A_BUMP)
    return float(x[np.argmax(density * narrow)]) if narrow.any() else None


def best_lookalike(
    spectrum: Histogram, directions: Directions, sigma: float
) -> Generator[Progress, None, Lookalike | None]:
    """Fit each in place of the signal, and keep the one that gains most."""
    model, counts = directions.background, spectrum.contents
    if len(counts) < model.size + 4:
        return None
    null_deviance = 2 * half_deviance(counts, model.means).sum()
    best = None
    for kind, position, slopes in _trials(spectrum, directions):
        bent = model.extended(slopes)
        fits = fit(bent, counts[None], tolerance=TOY_TOLERANCE)
        gain = float(null_deviance - fits.deviance[0])
        # A step up and a steep slope down again is itself a peak, and so no rival to one.
        is_rival = gain > 0 and narrow_bump(spectrum, bent.at(fits.parameters)[0], sigma) is None
        if is_rival and (best is None or gain > best.gain):
            best = Lookalike(kind, position, gain)
        yield Progress("Checks", 0.5)
    return best


def _trials(
    spectrum: Histogram, directions: Directions
) -> Iterator[tuple[Literal["edge", "dip"], float, Floats]]:
    """The likeliest places for each, and ∂ ln mean / ∂ parameter for its parameters."""
    model, counts, signals = directions.background, spectrum.contents, directions.signals
    x = (spectrum.centres - spectrum.highs[-1]) / (spectrum.highs[-1] - spectrum.lows[0])
    gains = _edge_scores(counts, model, x)
    for first in np.argsort(-gains)[:_EDGES_REFITTED]:
        if gains[first] > 0:  # a step, and a change of slope
            after = np.arange(len(x)) >= first
            yield (
                "edge",
                float(spectrum.lows[first]),
                np.column_stack([after, after * (x - x[first])]),
            )
    z = directions.project(((counts - model.means) / np.sqrt(model.means))[None])[0]
    if z.min() < 0:
        shares = signals.shares.rows(np.array([z.argmin()]))[0] / spectrum.widths
        yield "dip", float(signals.positions[z.argmin()]), (shares / shares.max())[:, None]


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
