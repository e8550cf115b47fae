"""Integrals and sums of one-peaked functions, in logarithms, for many problems at once.

A function is given as `ln_f(points, rows)`: `points` is two-dimensional, and the column `rows` says
which problem each of its lines belongs to, so that `parameter[rows]` broadcasts against it.
The peak need not lie in the range first guessed, and may be far narrower.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats, Indices
from engine.core.logspace import ln_total

Batched: TypeAlias = Callable[[Floats, Indices], Floats]

_NEGLIGIBLE_FALL = 30.0  # in ln f, from the peak
_CELLS = 16
_PROBES = np.linspace(0, 1, _CELLS + 1)
_PANELS = np.linspace(0, 1, 6)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_BLOCK = np.arange(16.0)
_ALWAYS_ADDED = 192  # a sum this short may have a sharp edge, so no term is skipped
_HEAD = 32
_LONGEST_ADDED = 512


def support(
    ln_f: Batched, low: Floats, high: Floats, floor: ArrayLike, *, whole: bool = False
) -> tuple[Floats, Floats]:
    """A close range above `floor` outside which f is negligible; of integers, if `whole`."""
    floor = np.broadcast_to(floor, low.shape)
    low, high = np.maximum(low, floor), np.array(high)
    rows = np.arange(low.size)
    open_below, open_above = low > floor, np.ones(low.size, bool)
    for _ in range(200):
        if not rows.size:
            return low, high
        width = high[rows] - low[rows]
        points = low[rows, None] + width[:, None] * _PROBES
        points = np.rint(points) if whole else points
        values = ln_f(points, rows[:, None])
        peak = values.max(axis=1, keepdims=True)
        matters = values >= peak - _NEGLIGIBLE_FALL
        first, last = matters.argmax(axis=1), _CELLS - matters[:, ::-1].argmax(axis=1)
        alive = np.isfinite(peak[:, 0])
        # An end once found negligible stays so, even if coarser probes make it look the highest.
        grow_down = alive & (first == 0) & open_below[rows]
        open_above[rows] = grow_up = alive & (last == _CELLS) & open_above[rows]
        lines = np.arange(rows.size)
        below = points[lines, np.maximum(first - 1, 0)] - 3 * width * grow_down
        low[rows] = np.maximum(below, floor[rows])
        open_below[rows] = grow_down & (below > floor[rows])
        high[rows] = points[lines, np.minimum(last + 1, _CELLS)] + 3 * width * grow_up
        high[rows[~alive]] = low[rows[~alive]]
        loose = (last - first < 5) & (width > (4 * _CELLS if whole else 0))
        rows = rows[grow_down | grow_up | loose]
    raise ArithmeticError("the peak of an integrand was not found")


def ln_integral(
    ln_f: Batched, low: Floats, high: Floats, floor: ArrayLike, marks: Floats | None = None
) -> Floats:
    """ln ∫ f from `floor` to ∞. `marks` has a line of points for each row, where f turns fast."""
    return _ln_panels(ln_f, *support(ln_f, low, high, floor), marks)


def ln_sum(ln_f: Batched, low: Floats, high: Floats, first: ArrayLike, terms: int = 40) -> Floats:
    """ln Σ f(k) over the integers from `first` up, in a time that does not grow with their number.

    A wide bump is smooth, and every h-th term times h adds up to the same: about `terms` are taken.
    One that is cut off at `first` is integrated instead, so f must take any real k.
    """
    low, high = support(ln_f, np.floor(low), np.ceil(high), first, whole=True)
    width = high - low
    is_cut = low == first
    stride = np.where(is_cut | (width <= _ALWAYS_ADDED), 1.0, np.maximum(width // terms, 1.0))
    is_long = is_cut & (width > _LONGEST_ADDED)
    blocks = (np.where(is_long, _HEAD - 1, width // stride) // _BLOCK.size).astype(np.intp) + 1
    rows = np.repeat(np.arange(low.size), blocks)[:, None]
    block = np.arange(rows.size) - np.repeat(blocks.cumsum() - blocks, blocks)
    counts = low[rows] + stride[rows] * (_BLOCK.size * block[:, None] + _BLOCK)
    total = _ln_total_by_row(ln_f(counts, rows), rows[:, 0], low.size) + np.log(stride)
    if is_long.any():
        long = np.flatnonzero(is_long)
        rest = _ln_rest(lambda k, rows: ln_f(k, long[rows]), low[long] + _HEAD, high[long])
        total[long] = np.logaddexp(total[long], rest)
    return np.asarray(total)


def _ln_rest(ln_f: Batched, start: Floats, end: Floats) -> Floats:
    """Euler-Maclaurin: the sum from a is the integral from a − ½, plus (f(a) − f(a−1))/24."""
    marks = start[:, None] + _HEAD * 4.0 ** np.arange(20)
    integral = _ln_panels(ln_f, start - 0.5, end, marks)
    sides = ln_f(start[:, None] + [-1.0, 0.0], np.arange(start.size)[:, None])
    before, after = np.exp(sides - integral[:, None]).T
    return np.asarray(integral + np.log1p((after - before) / 24))


def _ln_panels(ln_f: Batched, low: Floats, high: Floats, marks: Floats | None) -> Floats:
    """Gauss-Legendre on even panels, split further at the marks."""
    ends = low[:, None] + (high - low)[:, None] * _PANELS
    if marks is not None:
        inside = np.minimum(np.maximum(marks, ends[:, :1]), ends[:, -1:])
        ends = np.sort(np.concatenate([ends, inside], axis=1), axis=1)
    rows, panels = np.nonzero(ends[:, 1:] > ends[:, :-1])
    start = ends[rows, panels][:, None]
    half = (ends[rows, panels + 1][:, None] - start) / 2
    ln_terms = ln_f(start + half * (1 + _NODES), rows[:, None]) + np.log(half * _WEIGHTS)
    return _ln_total_by_row(ln_terms, rows, low.size)


def _ln_total_by_row(ln_terms: Floats, rows: Indices, size: int) -> Floats:
    total = np.full(size, -np.inf)
    np.logaddexp.at(total, rows, ln_total(ln_terms))
    return total
