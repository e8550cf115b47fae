"""Gaussian signals, and the positions and widths at which they are tried."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.quantities import Amount
from engine.data.histogram import Histogram
from engine.spectrum.banded import BLOCK_ROWS, Banded

MOST_POSITIONS = 100_000
MOST_POSITIONS_TIMES_BINS = 200_000_000

_REACH = 8.0  # in σ; beyond it a Gaussian holds less than 1e-15


def gaussian_shares(lows: Floats, highs: Floats, positions: Floats, sigmas: Floats) -> Floats:
    """[position, bin]: the share of a Gaussian that falls in each bin."""
    below, above = ((edges - positions[:, None]) / sigmas[:, None] for edges in (lows, highs))
    side = np.where(below > 0, -1.0, 1.0)  # subtract in the small tail, never from 1
    shares = side * (ndtr(side * above) - ndtr(side * below))
    return np.where((below < _REACH) & (above > -_REACH), shares, 0.0)


@dataclass(frozen=True, eq=False)
class Signals:
    """A signal of one event at each position of a scan."""

    width: Amount
    positions: Floats
    shares: Banded
    next_shares: Banded  # those of the following position, on the same bins


def gaussian_signals(spectrum: Histogram, width: Amount, positions: Floats | None) -> Signals:
    """With no positions given, scan the range less 2σ at each end, in steps of σ/4 at most."""
    if width.percent and (spectrum.lows[0] if positions is None else positions[0]) <= 0:
        raise InputError("a width in percent needs a range above zero", "width")
    if positions is None:
        positions = _default_positions(spectrum, width)
    sigmas = width.value * (positions / 100 if width.percent else np.ones_like(positions))
    windows, blocks, next_blocks = [], [], []
    for first in range(0, len(positions), BLOCK_ROWS):
        # One row past the block, or the last row twice.
        rows = np.arange(first, min(first + BLOCK_ROWS, len(positions)) + 1)
        rows = np.minimum(rows, len(positions) - 1)
        centres, reach = positions[rows], _REACH * sigmas[rows]
        window = slice(
            np.searchsorted(spectrum.highs, (centres - reach).min()),
            np.searchsorted(spectrum.lows, (centres + reach).max()),
        )
        block = gaussian_shares(
            spectrum.lows[window], spectrum.highs[window], centres, sigmas[rows]
        )
        windows.append(window)
        blocks.append(block[:-1])
        next_blocks.append(block[1:])
    shares = Banded(len(spectrum.lows), tuple(windows), tuple(blocks))
    return Signals(width, positions, shares, shares.with_blocks(next_blocks))


def most_positions(spectrum: Histogram) -> int:
    return min(MOST_POSITIONS, MOST_POSITIONS_TIMES_BINS // len(spectrum.lows))


def _default_positions(spectrum: Histogram, width: Amount) -> Floats:
    low, high = float(spectrum.lows[0]), float(spectrum.highs[-1])
    share = width.value / 100
    if width.percent:
        first, last = low / (1 - 2 * share) if share < 0.5 else math.inf, high / (1 + 2 * share)
    else:
        first, last = low + 2 * width.value, high - 2 * width.value
    if first > last:
        raise InputError(
            f"a signal of width {width} does not fit, with 2σ on each side, in {low:g} to {high:g}",
            "width",
        )
    steps = (
        math.log(last / first) / math.log1p(share / 4)
        if width.percent
        else (last - first) / (width.value / 4)
    )
    if steps + 1 > most_positions(spectrum):
        raise InputError(
            f"a width of {width} needs {steps:.3g} positions, and the limit for these bins is "
            f"{most_positions(spectrum):,}; narrow the range, or give the positions",
            "width",
        )
    spacing = np.geomspace if width.percent else np.linspace
    return spacing(first, last, math.ceil(steps - 1e-9) + 1)


def default_widths(spectrum: Histogram) -> list[Amount]:
    """A twelfth of the range, halved down to half a bin; in ln x if the bins grow with x.

    No single width is safe: a peak much wider than the signal is taken up by the background.
    """
    lows, highs = spectrum.lows, spectrum.highs
    relative = bool(lows[0] > 0 and spectrum.widths[-1] > 2 * spectrum.widths[0])
    if relative:
        lows, highs = 100 * np.log(lows), 100 * np.log(highs)
    extent = float(highs[-1] - lows[0])
    narrowest = max(float(np.median(highs - lows)) / 2, 4.1 * extent / most_positions(spectrum))
    widest = extent / 12
    while relative and widest > 30:  # a Gaussian that wide is no longer a peak in ln x
        widest /= 2
    halvings = max(math.floor(math.log2(widest / narrowest) + 1e-9), 0)
    # Three digits, so that the width shown can be typed to give the same scan.
    return [Amount(float(f"{widest / 2**i:.3g}"), relative) for i in range(halvings + 1)]
