"""The edges of bins that a table gives only by their centres."""

import math

import numpy as np

from engine.core.arrays import Floats

Bins = tuple[Floats, Floats]  # low and high edges

_SINGLE_PRECISION = 1.2e-7


def bins_from_centres(centres: Floats) -> Bins | None:
    """The bins with these rising centres; None if the centres do not settle them.

    A wrong width makes a false bump, so edges are not simply put half-way between centres.
    """
    if centres.size < 2:
        return None
    rounding = _rounding(centres)
    places = np.arange(centres.size, dtype=np.float64)
    regular = _equal(centres, places, rounding) or _logarithmic(centres, rounding)
    if regular:
        return regular
    touching, gapped = _touching(centres, rounding), _equal_with_gaps(centres, rounding)
    if touching and gapped:
        return None
    return gapped or touching or _slowly_changing(centres, rounding)


def tidy(values: Floats, scale: float) -> Floats:
    """Without the last bits of arithmetic, so that an edge is 150.05 and not 150.04999999999998."""
    decimals = 13 - math.ceil(math.log10(scale))
    return np.array([round(value, decimals) + 0.0 for value in values.tolist()])


def _rounding(centres: Floats) -> Floats:
    """The unit of each centre's last digit, whether decimals or significant digits were fixed."""
    sampled = centres[:: centres.size // 300 + 1]
    parts = [f"{abs(centre):.12e}".split("e") for centre in sampled if centre]
    digits = [len(mantissa.rstrip("0")) - 1 for mantissa, _ in parts]
    finest = min(int(power) - count + 1 for (_, power), count in zip(parts, digits, strict=True))
    powers = np.floor(np.log10(np.abs(centres) + 10.0**finest / 10))
    return np.asarray(10.0 ** np.maximum(powers - max(digits) + 1, finest))


def _line(places: Floats, values: Floats) -> tuple[float, float]:
    """The least-squares intercept and slope."""
    offsets = places - places.mean()
    slope = float(offsets @ (values - values.mean()) / (offsets @ offsets))
    return float(values.mean() - slope * places.mean()), slope


def _tolerance(centres: Floats, fitted: Floats, rounding: Floats, widths: Floats) -> Floats | None:
    """How closely a binning must give back the centres; None if even the best one does not."""
    misses = np.abs(fitted - centres)
    largest = np.abs(centres).max()
    exact = np.full_like(centres, 1e-12 * largest)
    single = np.full_like(centres, _SINGLE_PRECISION * largest)
    for tolerance, room in ((exact, 1.0), (single, 1.0), (0.501 * rounding, 1.6)):
        if (misses <= np.minimum(room * tolerance, 0.25 * widths)).all():
            return tolerance
    return None


def _equal(centres: Floats, places: Floats, rounding: Floats) -> Bins | None:
    first, width = _line(places, centres)
    tolerance = _tolerance(centres, first + width * places, rounding, np.full_like(centres, width))
    if tolerance is None:
        return None
    count = places[-1] + 1
    start, end = first - width / 2, first + width * (count - 0.5)
    # Take the roundest ends that give back the centres: those are what somebody chose.
    coarsest = -math.ceil(math.log10(width))
    for decimals in range(coarsest, coarsest + 12):
        low, high = round(start, decimals), round(end, decimals)
        if (np.abs(low + (high - low) * (places + 0.5) / count - centres) <= tolerance).all():
            start, end = low, high
            break
    step, scale = (end - start) / count, max(abs(start), abs(end))
    return tidy(start + step * places, scale), tidy(start + step * (places + 1), scale)


def _equal_with_gaps(centres: Floats, rounding: Floats) -> Bins | None:
    steps = np.diff(centres)
    single = steps < 1.5 * steps.min()
    multiples = np.round(steps / steps[single].mean())
    # A run of equal long steps is a stretch of wider bins.
    alike = (multiples[:-2] == multiples[1:-1]) & (multiples[1:-1] == multiples[2:])
    if single.mean() < 0.5 or (alike & ~single[2:]).any():
        return None
    return _equal(centres, np.concatenate([[0.0], np.cumsum(multiples)]), rounding)


def _logarithmic(centres: Floats, rounding: Floats) -> Bins | None:
    if centres[0] <= 0:
        return None
    count = centres.size
    places = np.arange(count, dtype=np.float64)
    slope, first = np.polyfit(places, np.log(centres), 1, w=centres / rounding)
    fitted = np.exp(first + slope * places)
    tolerance = _tolerance(centres, fitted, rounding, fitted * slope)
    if tolerance is None:
        return None
    # The centres may be geometric or arithmetic means of the edges: round ends tell which.
    geometric = np.exp(first + slope * np.array([-0.5, count - 0.5]))
    for digits in range(6):
        for arithmetic in (False, True):
            ends = geometric / (math.cosh(slope / 2) if arithmetic else 1.0)
            low, high = (float(f"{end:.{digits}e}") for end in ends)
            edges = np.geomspace(low, high, count + 1)
            lows, highs = edges[:-1], edges[1:]
            means = (lows + highs) / 2 if arithmetic else np.sqrt(lows) * np.sqrt(highs)
            if (np.abs(means - centres) <= tolerance).all():
                return lows, highs
    edges = np.geomspace(geometric[0], geometric[1], count + 1)
    return edges[:-1], edges[1:]


def _touching(centres: Floats, rounding: Floats) -> Bins | None:
    """Unequal bins with no gaps, from e[i+1] = 2 c[i] − e[i].

    Any first edge solves that, but a wrong one makes the widths zigzag.
    """
    signs = (-1.0) ** np.arange(centres.size + 1)
    steps = np.diff(centres, prepend=centres[0])
    offsets = signs[:-1] * np.cumsum(signs[:-1] * steps)  # half-widths, if the first were 0
    # The first edge is the one that makes most neighbours equal, or else the widths smoothest.
    equalising = np.diff(offsets) * signs[: centres.size - 1] / 2
    choices, votes = np.unique(tidy(equalising, 1e3 * np.abs(centres).max()), return_counts=True)
    smoothing = -np.diff(offsets, 2) * signs[: centres.size - 2] / 4
    start = centres[0] - (choices[votes.argmax()] if votes.max() > 1 else np.median(smoothing))
    # Exact centres of round edges have at most one digit more than the edges.
    digit = float(rounding.min())
    doubled = 2 * centres / (10 * digit)
    unit = 10 * digit if np.allclose(doubled, np.round(doubled), rtol=0, atol=1e-6) else digit
    if unit < 0.1 * steps[1]:
        start = round(start / unit) * unit
    half_widths = offsets + signs[:-1] * (centres[0] - start)
    if (half_widths <= 0).any():
        return None
    changes = np.diff(2 * half_widths)
    zigzag = (changes[:-2] * changes[1:-1] < 0) & (changes[1:-1] * changes[2:] < 0)
    allowed = np.clip(1.01 * unit, 2e-4 * half_widths[1:-2], 0.1 * half_widths[1:-2])
    smallest = np.min(np.abs([changes[:-2], changes[1:-1], changes[2:]]), axis=0)
    if (zigzag & (smallest > allowed)).any():
        return None
    edges = tidy(np.append(start, centres + half_widths), float(np.abs(centres).max()))
    return edges[:-1], edges[1:]


def _slowly_changing(centres: Floats, rounding: Floats) -> Bins | None:
    """Rounded centres of bins whose width drifts, as after an energy calibration."""
    steps = np.diff(centres)
    allowed = np.minimum(0.01 * steps[1:-1] + 4 * rounding[3:], 0.15 * steps[1:-1])
    if centres.size < 5 or (np.abs(np.diff(steps, 2)) > allowed).any():
        return None
    before, after = 2 * steps[0] - steps[1], 2 * steps[-1] - steps[-2]
    padded = np.concatenate([[centres[0] - before], centres, [centres[-1] + after]])
    edges = (padded[:-1] + padded[1:]) / 2
    return (edges[:-1], edges[1:]) if min(before, after) > 0 else None
