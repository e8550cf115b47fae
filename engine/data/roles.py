"""Which columns of a table give a spectrum's bins, its contents and their statistical errors."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.data import vocabulary as named
from engine.data.column import Column
from engine.data.labels import words_of
from engine.data.vocabulary import Likeness, has, is_uncertainty, likeness

_MOST_UNNAMED_EDGES = 8  # columns searched for a pair of edges that no name points to
_EVENTS = "if this is a list of events, bin them first"


@dataclass(frozen=True)
class Axis:
    """The columns that place the bins: at least one of the first three."""

    low: Column | None = None
    high: Column | None = None
    centre: Column | None = None
    width: Column | None = None

    @property
    def columns(self) -> list[Column]:
        return [each for each in (self.low, self.high, self.centre, self.width) if each]


@dataclass(frozen=True)
class Roles:
    axis: Axis
    contents: Column
    errors: list[Column]  # none, one, or the two sides


def find_roles(table: list[Column]) -> Roles:
    # A column named as the contents stays even if it has no numbers, so that this is reported.
    columns = [
        each
        for each in table
        if each.is_numeric or (likeness(each) >= Likeness.COUNT and not is_uncertainty(each))
    ]
    if len(columns) < 2:
        raise InputError(
            "a spectrum needs the bins (centres, or low and high edges) and their contents, but"
            f" there is only one column of numbers; {_EVENTS}"
        )
    if any(words_of(each.name) == ["event"] for each in columns):
        raise InputError("this is a list of events, not a binned spectrum; bin the events first")
    errors = [each for each in columns if is_uncertainty(each) or _is_a_root(each, columns)]
    values = [each for each in columns if each not in errors]
    if len(values) > 2:
        values = [
            each for each in values if not (has(each, named.INDEX) or _is_unheaded(each, table))
        ]
    if not values:
        raise InputError("every column is named as an uncertainty")
    axis = _find_axis(values)
    others = [each for each in values if each not in axis.columns and not has(each, named.CENTRE)]
    others = [each for each in others if not _follows_axis(each, axis)] or others
    contents = _find_contents(others, axis)
    unnamed = [each for each in others if not each.name and each.place > contents.place]
    unnamed = [each for each in unnamed if each.values.any()]
    errors = errors or [each for each in unnamed[:1] if _could_be_error(each, contents)]
    return Roles(axis, contents, _statistical(errors, contents, axis, others))


def _is_unheaded(column: Column, table: list[Column]) -> bool:
    """The row labels that pandas and R write before the named columns."""
    return column is table[0] and not column.name and all(each.name for each in table[1:])


def _is_a_root(column: Column, columns: list[Column]) -> bool:
    """Whether a column of unknown role is √ of another, to the digits that people keep."""
    if len(columns) < 3 or likeness(column) is not Likeness.UNKNOWN or column is columns[0]:
        return False
    for other in columns[: 2 * _MOST_UNNAMED_EDGES]:
        large = other.values > 2
        roots = np.sqrt(other.values[large])
        if roots.size > 1 and np.allclose(np.abs(column.values[large]), roots, 0.01, 0.051):
            return True
    return False


def _find_axis(values: list[Column]) -> Axis:
    unknown = (each for each in values if likeness(each) is Likeness.UNKNOWN)
    width = next((each for each in unknown if has(each, named.WIDTH)), None)
    values = [each for each in values if each is not width] or values
    lows = [each for each in values if has(each, named.LOW)]
    highs = [each for each in values if has(each, named.HIGH)]
    if pairs := [(low, high) for low in lows for high in highs if low is not high]:
        return Axis(*max(pairs, key=lambda pair: _interleaving(*pair)))
    free = [each for each in values if likeness(each) is Likeness.UNKNOWN][:_MOST_UNNAMED_EDGES]
    # Of equally good pairs the last wins, as a row number comes before the edges.
    pairs = list(permutations((each for each in free if not has(each, named.CENTRE)), 2))
    best = max(reversed(pairs), key=lambda pair: _interleaving(*pair), default=None)
    # Contents and their fit can interleave too, but they do not touch, or come first.
    if best and _interleaving(*best) > (0.7 if best[0] is values[0] else 1.3):
        return Axis(*best)

    position = min(values, key=lambda each: (not _is_binned(each), _position_rank(each)))
    if len(values) > 2 and _is_counter(position) and not has(position, named.CENTRE):
        position = next((each for each in free if _calibrates(each, position)), position)
    if not _is_binned(position):
        raise InputError(f"no column runs through the bins in order or in even steps; {_EVENTS}")
    if has(position, named.HIGH):
        return Axis(high=position, width=width)
    if has(position, named.LOW | named.EDGE):
        return Axis(low=position, width=width)
    return Axis(centre=position, width=width)


def _position_rank(column: Column) -> int:
    level = likeness(column)
    if level > Likeness.VALUE or level is Likeness.MODEL:
        return 3
    if has(column, named.CENTRE | named.LOW | named.HIGH | named.EDGE):
        return 0
    return 1 if level is Likeness.UNKNOWN else 2


def _interleaving(low: Column, high: Column) -> float:
    """The share of rows in which `high` lies about one step above `low`, plus those that touch."""
    order = np.argsort(low.values)
    lows, widths = low.values[order], (high.values - low.values)[order][:-1]
    steps = np.diff(lows)
    if not steps.size:
        return 0.0
    # With enough rows, even overlapping bins are told from contents, and can be reported.
    reach = 3.0 if steps.size > 7 else 1.001
    above = (widths > 0) & (widths <= reach * steps)
    return float(above.mean() + (above & np.isclose(widths, steps, rtol=1e-3, atol=0)).mean())


def _is_binned(column: Column) -> bool:
    """Whether the values are mostly in order, or would be evenly spaced if they were."""
    values = column.values[~np.isnan(column.values)]
    if values.size < 2:
        return bool(values.size)
    steps = np.diff(values)
    if max((steps > 0).mean(), (steps < 0).mean()) >= 0.9:
        return True
    steps = np.diff(np.sort(values))
    even = (steps[1:] > 0) & np.isclose(steps[1:], steps[:-1], rtol=0.15, atol=0)
    return bool(even.size and even.mean() >= 0.7)


def _is_counter(column: Column) -> bool:
    return bool((np.abs(np.diff(column.values)) == 1).all() and column.values[0] % 1 == 0)


def _calibrates(column: Column, counter: Column) -> bool:
    """Whether a column gives positions for the row or channel numbers in `counter`."""
    slopes = np.diff(column.values) / np.diff(counter.values)
    if column is counter or slopes.size < 2 or not slopes.all():
        return False
    rising = (slopes > 0).all() and np.allclose(slopes[1:], slopes[:-1], rtol=0.3, atol=0)
    return bool(rising or np.allclose(slopes, slopes[0], rtol=1e-6, atol=0))


def _follows_axis(column: Column, axis: Axis) -> bool:
    """Whether a column only repeats the binning: a row number, a centre or a width."""
    if likeness(column) > Likeness.UNKNOWN:
        return False
    position = axis.columns[0].values
    if axis.low and axis.high:
        widths = axis.high.values - position
        if ((column.values >= position) & (column.values <= axis.high.values)).all():
            return True
    else:
        widths = np.abs(np.gradient(position)) if position.size > 1 else position
    same = (np.allclose(column.values, share * widths, rtol=0.01, atol=0) for share in (0.5, 1))
    # Row numbers stand before the bins.
    return any(same) or (column.place < axis.columns[0].place and _is_counter(column))


def _find_contents(candidates: list[Column], axis: Axis) -> Column:
    if not candidates:
        found = " and ".join(each.title for each in axis.columns)
        raise InputError(f"the bins are given by {found}, but no column holds their contents")
    level = max(map(likeness, candidates))
    best = [each for each in candidates if likeness(each) is level]
    if len(best) > 1 and level >= Likeness.COUNT:  # "counts" beside "counts per second"
        best = [each for each in best if not np.nansum(each.values % 1)] or best
    if len(best) > 1 and best[0].name:
        raise InputError(
            f"the contents could be {best[0].title} or {best[1].title}; name the right one 'data',"
            " or remove the others"
        )
    return best[0]


def _could_be_error(column: Column, contents: Column) -> bool:
    """In a table with no header, the column after the contents is their error, unless a fit."""
    total: Floats = np.nansum(np.abs([column.values, contents.values]), axis=1)
    return bool(total[0] < 0.8 * total[1])


def _statistical(
    errors: list[Column], contents: Column, axis: Axis, values: list[Column]
) -> list[Column]:
    """Of the uncertainties, the statistical one of the contents."""
    own = {*words_of(contents.name), *named.SIDE}
    foreign = {word for each in [*axis.columns, *values] for word in words_of(each.name)}
    foreign = (foreign | named.MODEL | named.SYSTEMATIC | named.OF_POSITION) - own
    foreign -= {"bin", "of", "on"}
    kept = []
    for column in errors:
        words = set(words_of(column.name))
        before = [each for each in values if each.place < column.place]
        after_model = bool(before) and before[-1] is not contents and has(before[-1], named.MODEL)
        unknown_source = column.name.endswith((" +", " -")) and not (
            words & (named.STATISTICAL | named.UNCERTAINTY) or words <= own
        )
        claimed = words & (own - named.SIDE)
        if not (words & foreign or unknown_source or (after_model and not claimed)):
            kept.append(column)
    kept = [each for each in kept if has(each, named.STATISTICAL)] or kept
    kept = [each for each in kept if each.place > contents.place] or kept
    two_sided = all(has(each, named.SIDE) or not each.name for each in kept[:2])
    return kept[: 2 if two_sided else 1]
