"""Where a plot's axes run, where their ticks fall, and how coordinates are written."""

import math
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from app.report import Axis, Band, Bars, Curve, Handle, Layer, Note, Points, Rule
from engine.core.arrays import Floats
from engine.core.probability import power_of_ten_text, superscript

Range = tuple[float, float]
Ticks = tuple[list[float], list[str], list[float]]  # major, their labels, minor


def _coordinates(layer: Layer, vertical: bool, log: bool) -> Iterator[Floats]:
    """Those that the view must hold."""
    match layer:
        case Curve():
            yield layer.y if vertical else layer.x
        case Points():
            yield layer.y if vertical else layer.x
            yield from (layer.y_bars if vertical else layer.x_bars) or ()
        case Bars():
            yield from (
                (layer.y, np.zeros(0 if log else 1)) if vertical else (layer.lows, layer.highs)
            )
        case Band():
            yield from (layer.lower, layer.upper) if vertical else (layer.x,)
        case Note():
            yield np.array([layer.y if vertical else layer.x])
        case Handle() if not vertical:
            yield np.array(layer.at)


def fitted_range(axis: Axis, layers: Iterable[Layer], *, vertical: bool) -> Range:
    """The view that Reset returns to."""
    if axis.limits and axis.limits[0] < axis.limits[1] and np.isfinite(axis.limits).all():
        return axis.limits
    if axis.categories:
        has_captions = vertical and any(isinstance(each, Rule) and each.label for each in layers)
        return -0.6, len(axis.categories) + (0.5 if has_captions else -0.4)
    arrays = [array for layer in layers for array in _coordinates(layer, vertical, axis.log)]
    values = np.concatenate([np.zeros(0), *arrays])
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-12 * abs(high):
        margin = 1.0 if axis.log else max(0.1 * abs(high), float(high == 0))
    else:
        margin = (high - low) * (0.02 if not vertical and values.size > 30 else 0.07)
    rests_on_zero = vertical and low == 0 and not axis.log
    return low if rests_on_zero else low - margin, high + margin


def _round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is no less."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= least * (1 - 1e-9))


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [number * step for number in range(first, last + 1)]


def _written(value: float, step: float) -> str:
    """A value to the decimal place of the step."""
    place = math.floor(math.log10(step) + 1e-9)
    if abs(value) < 10.0**place / 2:
        return "0"
    exponent = math.floor(math.log10(abs(value)) + 1e-9)
    if place >= 5 or (exponent < -3 and place < -4):
        text = f"{round(value / 10.0**exponent, exponent - place):.12g}×10{superscript(exponent)}"
    else:
        text = f"{value:.{max(-place, 0)}f}"
    return text.replace("-", "−")


def _linear_ticks(low: float, high: float, most: float) -> Ticks:
    step = _round_step((high - low) / most)
    while len(major := _multiples(step, low, high)) < 2:
        step = _round_step(step / 2.6)
    parts = 4 if f"{step:e}".startswith("2") else 5
    return major, [_written(value, step) for value in major], _multiples(step / parts, low, high)


def _power(exponent: int, digit: int = 1) -> str:
    if 0 <= exponent <= 1:
        return str(digit * 10**exponent)
    return f"{digit}×" * (digit > 1) + f"10{superscript(exponent)}"


def _log_ticks(low: float, high: float, most: float) -> Ticks:
    decades = range(math.floor(low), math.floor(high) + 1)
    if high - low < 0.8:  # too short for decades: round numbers, in units of the lowest decade
        unit = 0 if -4 < low < 6 else decades[0]
        major, labels, minor = _linear_ticks(10 ** (low - unit), 10 ** (high - unit), most)
        suffix = f"×10{superscript(unit)}" if unit else ""
        return (
            [unit + math.log10(value) for value in major],
            [text + suffix for text in labels],
            [unit + math.log10(value) for value in minor],
        )

    def at(digits: Iterable[int]) -> dict[float, str]:
        places = ((n + math.log10(digit), n, digit) for digit in digits for n in decades)
        return {x: _power(n, digit) for x, n, digit in sorted(places) if low <= x <= high}

    step = max(_round_step((high - low) / most), 1.0)
    if len(major := _multiples(step, low, high)) < 2 and step > 1:
        major = _multiples(step := max(_round_step(step / 2.6), 1.0), low, high)
    if len(major) < 2:
        labelled = at((1, 2, 5))
        return list(labelled), list(labelled.values()), list(at(range(1, 10)))
    if step == 1 and high - low < 9:
        minor = list(at(range(2, 10)))
    else:
        minor = _multiples(max(step / (2 if f"{step:e}".startswith("2") else 5), 1.0), low, high)
    return major, [_power(round(exponent)) for exponent in major], minor


def ticks(axis: Axis, view: Range, most: float) -> Ticks:
    """About `most` labelled ticks or fewer, but at least two."""
    low, high = view
    if axis.categories:
        shown = [place for place in range(len(axis.categories)) if low <= place <= high]
        stride = next(stride for stride in count(1) if len(shown) <= stride * max(most, 1))
        shown = shown[::stride]
        return [float(place) for place in shown], [axis.categories[place] for place in shown], []
    return (_log_ticks if axis.log else _linear_ticks)(low, high, max(most, 2))


def coordinate_text(axis: Axis, value: float) -> str:
    if axis.categories:
        return axis.categories[min(max(round(value), 0), len(axis.categories) - 1)]
    if axis.log:
        return f"{10**value:.6g}" if 0 <= value < 6 else power_of_ten_text(value, 3)
    if value and not 1e-3 <= abs(value) < 1e6:
        return "−" * (value < 0) + power_of_ten_text(math.log10(abs(value)), 4)
    return f"{value:.{6 if abs(value) >= 10 else 4}g}".replace("-", "−")


def dragged_value(axis: Axis, coordinate: float, per_pixel: float) -> float:
    """The value at a coordinate, with no more digits than the mouse can tell apart."""
    value = 10 ** min(max(coordinate, -300), 300) if axis.log else coordinate
    resolution = per_pixel * (value * math.log(10) if axis.log else 1)
    return round(value, -math.floor(math.log10(3 * resolution)))


def thinned(x: Floats, y: Floats, view: Range, columns: int) -> slice | np.ndarray:
    """The points worth drawing: those in view, and of those that share a column of pixels only
    the highest and the lowest. So a spike in one of 10,000 bins is never lost."""
    if x.size <= 2 * columns or not (np.diff(x) >= 0).all():
        return slice(None)
    start, stop = np.searchsorted(x, view)
    seen = np.arange(max(start - 1, 0), min(stop + 1, x.size))
    if seen.size <= 2 * columns:
        return seen
    pixel = np.floor((x[seen] - view[0]) / (view[1] - view[0]) * columns)
    starts = np.flatnonzero(np.diff(pixel, prepend=-np.inf))
    column = np.repeat(np.arange(starts.size), np.diff(starts, append=seen.size))
    kept = [np.array([0, seen.size - 1])]
    for extreme in (np.fmin, np.fmax):
        hits = np.flatnonzero(y[seen] == extreme.reduceat(y[seen], starts)[column])
        kept.append(hits[np.diff(column[hits], prepend=-1) > 0])
    return np.asarray(seen[np.unique(np.concatenate(kept))])
