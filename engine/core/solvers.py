"""Roots and maxima of many problems at once. `rows` says which problems a function is asked for."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats, Indices
from engine.core.quadrature import Batched

LARGEST_COUNT = 1e15  # integers are exact up to here
_ZOOM = np.linspace(0, 1, 13)


@np.errstate(all="ignore")
def rising_root(
    value_and_slope: Callable[..., tuple[Floats, Floats]],
    start: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    *parameters: ArrayLike,
    tolerance: float = 1e-7,
) -> Floats:
    """Where a rising function of (x, *parameters) is zero, or else the nearer of low and high.

    Newton's method, bisecting when it leaves the bracket. It takes one more step once the value is
    within `tolerance`, which squares the error.
    """
    arrays = np.broadcast_arrays(start, low, high, *parameters)
    x, floor, ceiling, *given = (np.ravel(array) for array in arrays)
    x = np.minimum(np.maximum(x, floor), ceiling)
    roots, rows = np.empty(x.size), np.arange(x.size)
    below, above = floor - 1e-9 * (1 + np.abs(floor)), ceiling + 1e-9 * (1 + np.abs(ceiling))
    for _ in range(100):
        value, slope = value_and_slope(x, *given)
        is_under = value < 0
        below, above = np.where(is_under, x, below), np.where(is_under, above, x)
        newton = np.minimum(np.maximum(x - value / slope, floor), ceiling)
        done = (np.abs(value) < tolerance) | (np.abs(newton - x) <= 1e-14 * np.abs(x))
        inside = (newton > below) & (newton < above)
        roots[rows] = x = np.where(inside, newton, np.where(done, x, (below + above) / 2))
        if (finished := np.count_nonzero(done)) == x.size:
            break
        if finished > 200:
            rows, x, floor, ceiling, below, above, *given = (
                array[~done] for array in (rows, x, floor, ceiling, below, above, *given)
            )
    return roots.reshape(arrays[0].shape)


class CountSearch:
    """Finds the first integer k ≥ 0 at which a rising score is ≥ 0, by secants kept in a bracket.

    The caller computes the scores, and so can pause between rounds:

    >>> search = CountSearch(guess=np.array([3.0]), slope=np.array([1.0]))
    >>> while search.rows.size:
    ...     search.tell(search.trial**2 - 50)
    >>> np.ceil(search.crossing)
    array([8.])
    """

    def __init__(self, guess: Floats, slope: Floats, tolerance: float = 0.0) -> None:
        """Above 10,000 a score within `tolerance` of zero is taken as the crossing."""
        self.rows: Indices = np.arange(guess.size)
        self.trial: Floats = np.clip(np.ceil(guess), 0, LARGEST_COUNT)
        self.crossing: Floats = np.empty(guess.size)  # interpolated between the two integers
        self._tolerance, self._rounds = tolerance, 0
        infinite, unknown = np.full(guess.size, np.inf), np.full(guess.size, np.nan)
        ends = np.full(guess.size, -1.0), np.full(guess.size, LARGEST_COUNT + 1)
        self._state = np.array([*ends, -infinite, infinite, unknown, unknown, slope])

    @np.errstate(all="ignore")
    def tell(self, score: Floats) -> None:
        """Take the scores at `trial`, and move on to the next trials of the rows still open."""
        low, high, at_low, at_high, previous, at_previous, slope = self._state
        k, passed = self.trial, score >= 0
        low, at_low = np.where(passed, low, k), np.where(passed, at_low, score)
        high, at_high = np.where(passed, k, high), np.where(passed, score, at_high)
        if self._rounds:
            slope = (score - at_previous) / (k - previous)
        self._rounds += 1

        secant = k - score / slope
        trusted = (slope > 0) & (slope < np.inf) & (secant > low - 1) & (secant <= high)
        trusted &= self._rounds < 6 or self._rounds % 2 == 1
        middle = np.sqrt((low + 2) * (high + 2)) - 2
        fallback = np.where(high > LARGEST_COUNT, (k + 1) * 2.0**self._rounds, middle)
        trial = np.where(trusted, np.minimum(secant, 100 * (k + 1)), fallback)

        share = np.nan_to_num(at_high / (at_high - at_low))
        close = (k > 1e4) & (np.abs(score) < self._tolerance)
        self.crossing[self.rows] = np.where(close, k, high - np.minimum(share, 0.999))
        keep = (high - low > 1) & ~close
        self.rows, self.trial = self.rows[keep], np.clip(np.ceil(trial), low + 1, high - 1)[keep]
        self._state = np.array([low, high, at_low, at_high, k, score, slope])[:, keep]


@np.errstate(all="ignore")
def maximum(f: Batched, grid: Floats, tolerance: float, at_least: float = -np.inf) -> Floats:
    """The largest value of f along each sorted line of `grid`, within about `tolerance`.

    Every local maximum of the scan that might be the highest is zoomed in on.
    """
    best = np.full(len(grid), at_least)
    rows = np.arange(len(grid))
    for depth in range(30):
        values = f(grid, rows[:, None])
        np.maximum.at(best, rows, values.max(axis=1))
        beside = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
        is_peak = (values > beside[:, :-2]) & (values >= beside[:, 2:])
        if depth > 1:  # by now, further peaks are rounding noise
            is_peak &= values == values.max(axis=1, keepdims=True)
        lines, at = np.nonzero(is_peak)
        # Between three points, a concave function tops the highest by less than their bend.
        last = grid.shape[1] - 1
        centre = np.clip(at, 1, last - 1)
        left, middle, right = (values[lines, centre + step] for step in (-1, 0, 1))
        gain = np.abs(2 * middle - left - right)
        if depth:
            # At an end it tops it only if it turns within the last step.
            falls_away = np.abs(right - left) / 2 > 2 * gain
            gain[(at != centre) & falls_away] = 0
        else:
            gain = 2 * values[lines, at] - left - right
        hopeful = ~(values[lines, at] + gain <= best[rows[lines]] + tolerance)
        lines, at = lines[hopeful], at[hopeful]
        if not lines.size:
            break
        low, high = grid[lines, np.maximum(at - 1, 0)], grid[lines, np.minimum(at + 1, last)]
        rows, grid = rows[lines], low[:, None] + (high - low)[:, None] * _ZOOM
    return best
