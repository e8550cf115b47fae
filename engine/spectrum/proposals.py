"""Importance sampling: toys drawn where the tail is, and weighted back to the null.

There is one proposal spectrum λⱼ for each position. It is a signal plus a background, has the
observed q, and its own background-only fit is the null μ. That makes it the likeliest way for the
null to give that q there, and the weights nearly equal. The obvious choice, μ plus a signal, also
moves the background's fit; its weights are heavy-tailed, and it fails quietly.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.logspace import ln_total
from engine.core.progress import Progress
from engine.spectrum.backgrounds import Background, LinearBackground, pairs
from engine.spectrum.banded import Banded
from engine.spectrum.directions import Directions
from engine.spectrum.scanner import BATCH_NUMBERS

_SETTLED = 0.03  # in σ


@dataclass(frozen=True, eq=False)
class Proposals:
    """ln(λⱼ/μ) is a tilt along the background's slopes, plus a part near the signal."""

    background: Background
    usable: Indices  # the positions that have a proposal
    tilts: Floats  # [position, parameter]
    nearby: Banded
    added_events: Floats  # [position]: Σ(λⱼ − μ)

    def draw(self, generator: np.random.Generator, toys: int) -> tuple[Floats, Floats]:
        """Counts y [toy, bin], and ln w: 1/w = meanⱼ exp(y · ln(λⱼ/μ) − Σ(λⱼ − μ))."""
        slopes = self.background.slopes
        chosen = generator.choice(self.usable, toys)
        ln_ratios = self.tilts[chosen] @ slopes.T + self.nearby.rows(chosen)
        counts = generator.poisson(self.background.means * np.exp(ln_ratios)).astype(float)
        exponents = self.nearby.dot(counts) + (counts @ slopes) @ self.tilts.T - self.added_events
        return counts, np.log(len(self.usable)) - ln_total(exponents[:, self.usable])


def build_proposals(directions: Directions, q: float) -> Generator[Progress, None, Proposals]:
    background, templates = directions.background, directions.templates
    means, slopes = background.means, background.slopes
    positions = len(directions.defined)
    tilts, added_events = np.zeros((positions, background.size)), np.zeros(positions)
    blocks = [np.zeros_like(block) for block in templates.blocks]
    batch = max(BATCH_NUMBERS // len(means), 1)
    for (rows, window, _), block in zip(templates, blocks, strict=True):
        outside = np.ones(len(means), dtype=bool)
        outside[window] = False
        usable = rows.start + np.flatnonzero(directions.defined[rows])
        for first in range(0, len(usable), batch):
            chosen = usable[first : first + batch]
            shifts, ln_ratios = _solve(background, templates.rows(chosen), q)
            if isinstance(background, LinearBackground):  # the nearest tilt to its shift
                shifts = (np.log(np.maximum(1 + shifts @ slopes.T, 1e-3)) * means) @ slopes
            # Far from the signal a tilt stands in for λ, unless that would raise an empty tail.
            tilted = shifts @ slopes.T
            faithful = (tilted - ln_ratios)[:, outside].max(axis=1, initial=0) < 5
            tilts[chosen], tilted = shifts * faithful[:, None], tilted * faithful[:, None]
            block[chosen - rows.start] = (ln_ratios - tilted)[:, window]
            added_events[chosen] = np.expm1(np.where(outside, tilted, ln_ratios)) @ means
            yield Progress("Proposals", chosen[-1] / positions)
    usable = np.flatnonzero(directions.defined)
    return Proposals(background, usable, tilts, templates.with_blocks(blocks), added_events)


def _deviance(means: Floats, proposed: Floats) -> tuple[Floats, Floats]:
    """Of the null from each proposal, and ln(λ/μ)."""
    ln_ratios = np.log(proposed / means)
    return 2 * (np.vecdot(proposed, ln_ratios) - (proposed - means).sum(axis=1)), ln_ratios


def _plain_amplitudes(means: Floats, templates: Floats, q: float) -> Floats:
    """The a at which μ + a · template has the deviance q. Newton's method, from above."""
    amplitudes = np.sqrt(q / (templates**2 @ (1 / means))) + q / templates.sum(axis=1)
    for _ in range(30):
        deviance, ln_ratios = _deviance(means, means + amplitudes[:, None] * templates)
        if np.abs(deviance / q - 1).max() < 0.02:
            break
        amplitudes = amplitudes - (deviance - q) / (2 * np.vecdot(templates, ln_ratios))
    return np.asarray(amplitudes)


@np.errstate(all="ignore")
def _solve(background: Background, templates: Floats, q: float) -> tuple[Floats, Floats]:
    """For each template, the background's shift and ln(λ/μ), with λ = background + a · template.

    From μ + a · template, Newton's method drives the null's score Σ slopes · (λ − μ) to 0 while
    it keeps the deviance of μ from λ at q. With few events there may be no such λ. Any λ gives an
    unbiased estimate, so each row keeps the nearest that it found.
    """
    means, slopes, size = background.means, background.slopes, background.size
    linear, products = isinstance(background, LinearBackground), background.slope_products()
    amplitudes = _plain_amplitudes(means, templates, q)
    shifts, absorbed = np.zeros((len(templates), size)), templates @ slopes
    best_shifts, best_ratios = np.zeros_like(shifts), np.zeros_like(templates)
    least_miss, rows = np.full(len(templates), np.inf), np.arange(len(templates))
    for _ in range(25):
        tilt = shifts @ slopes.T
        smooth = means * (1 + tilt if linear else np.exp(tilt))
        proposed = np.maximum(smooth + amplitudes[:, None] * templates, 1e-3 * means)
        deviance, ln_ratios = _deviance(means, proposed)
        score = (proposed - means) @ slopes
        shortfall = np.sqrt(q) - np.sqrt(deviance)
        miss = np.hypot(3 * shortfall, np.linalg.norm(score, axis=1))
        closer = miss < least_miss[rows]
        least_miss[rows[closer]] = miss[closer]
        best_shifts[rows[closer]], best_ratios[rows[closer]] = shifts[closer], ln_ratios[closer]
        going = np.isfinite(miss) & (miss > _SETTLED)
        if not going.any():
            break
        response = np.broadcast_to(means, smooth.shape) if linear else smooth
        hessian = np.empty((len(rows), size, size))
        first, second = pairs(size)
        hessian[:, first, second] = hessian[:, second, first] = response @ products
        hessian[~going] = 0
        hessian += 1e-3 * np.eye(size)
        correction, per_event = -np.linalg.solve(hessian, np.stack([score, absorbed], 2)).T.mT
        by_shift = 2 * (response * ln_ratios) @ slopes
        by_amplitude = 2 * np.vecdot(templates, ln_ratios) + np.vecdot(by_shift, per_event)
        wanted = 2 * np.sqrt(deviance) * shortfall - np.vecdot(by_shift, correction)
        change = np.clip(wanted / np.abs(by_amplitude), -amplitudes / 2, 3 * amplitudes)
        step = correction + change[:, None] * per_event
        # No step may raise a mean to more than e times itself, or e times one event.
        room = np.inf if linear else 1 - np.log(np.clip(smooth, 1e-300, 1))
        damping = 1 / np.maximum((step @ slopes.T / room).max(axis=1), 1)
        shifts, amplitudes = shifts + damping[:, None] * step, amplitudes + damping * change
        rows, shifts, amplitudes = rows[going], shifts[going], amplitudes[going]
        templates, absorbed = templates[going], absorbed[going]
    return best_shifts, best_ratios
