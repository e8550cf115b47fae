"""Reading a binned spectrum from a text table: CSV, TSV, columns between spaces, HEPData CSV."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.errors import InputError
from engine.core.quantities import number_text
from engine.data import vocabulary as named
from engine.data.column import Column
from engine.data.edges import Bins, bins_from_centres, tidy
from engine.data.histogram import Histogram
from engine.data.labels import plain_text, plain_unit, split_unit, words_of
from engine.data.roles import Axis, Roles, find_roles
from engine.data.table import split_table
from engine.data.text_file import file_name, read_with

MOST_BINS = 100_000
LARGEST_VALUE = 1e100  # so that squares and products stay finite

_PER_UNIT = re.compile(r"(/|\bper\b)[\s\d.(\[]*[kmgt]?ev\b|\bdn\s*/\s*d", re.IGNORECASE)
_ROLE_WORDS = named.LOW | named.HIGH | named.EDGE | named.CENTRE | {"bin", "bins"}


def read_histogram(path: Path | str) -> Histogram:
    """The spectrum in a file, or an InputError that names the line and the cause."""
    return read_with(partial(parse_histogram, name=file_name(Path(path))), Path(path))


def parse_histogram(text: str, name: str = "Pasted table") -> Histogram:
    """The spectrum in a table. Its contents are taken as they stand, whatever the header says.

    >>> parse_histogram("mass [GeV];events\\n100,5;12\\n101,5;9").describe()
    '2 bins, 100 – 102 GeV'
    """
    table = split_table(text, most_rows=MOST_BINS)
    table[0] = _first_column(table[0])
    for column in table:
        if (large := np.abs(column.values) > LARGEST_VALUE).any():
            raise column.error(int(large.argmax()), f"the limit on a value is {LARGEST_VALUE:g}")
    roles, closing_edge = _without_closing_edge(find_roles(table))
    order = np.argsort(roles.axis.columns[0].numbers(), kind="stable")
    lows, highs = _checked(_bins(roles.axis, order, closing_edge), roles.axis.columns[0], order)
    contents = roles.contents.numbers()
    errors = _errors(roles.errors, contents)
    # In equal bins such a header is often loose wording, and errors settle what the contents are.
    if (
        errors is None
        and np.ptp(highs - lows) > 0.05 * np.min(highs - lows)
        and _PER_UNIT.search(roles.contents.name)
    ):
        raise InputError(
            f"{roles.contents.title} is per unit, and the bins are unequal. Multiply each content "
            "by its bin's width or, if they are counts already, name the column 'count'"
        )
    quantity, unit = _axis_label(roles.axis)
    return Histogram(
        name=name,
        lows=lows,
        highs=highs,
        contents=contents[order],
        errors=None if errors is None else errors[order],
        quantity=quantity,
        unit=unit,
    )


def _first_column(column: Column) -> Column:
    """Bins at 150.025, 150.075, … are not at a hundred and fifty thousand."""
    decimals = column.as_decimals()
    is_axis = named.likeness(column) is named.Likeness.UNKNOWN
    return (
        decimals
        if is_axis and ((decimals.values >= 100) & (decimals.values % 1 > 0)).all()
        else column
    )


def _without_closing_edge(roles: Roles) -> tuple[Roles, float | None]:
    """A column of low edges may end with one more edge, in a row with no content."""
    low, contents = roles.axis.low, roles.contents
    if roles.axis.columns != [low] or low is None or len(low.cells) < 2 or contents.cells[-1]:
        return roles, None
    if (edges := low.numbers())[-1] <= edges[:-1].max():
        return roles, None

    def shortened(column: Column) -> Column:
        return replace(column, cells=column.cells[:-1])

    errors = [shortened(column) for column in roles.errors]
    return Roles(Axis(shortened(low)), shortened(contents), errors), float(edges[-1])


def _bins(axis: Axis, order: Indices, closing_edge: float | None) -> Bins:
    column = axis.columns[0]
    positions = column.numbers()[order]
    if (tiny := np.flatnonzero((positions != 0) & (np.abs(positions) < 1 / LARGEST_VALUE))).size:
        raise column.error(order[tiny[0]], f"a position must be 0 or over {1 / LARGEST_VALUE:g}")
    if (repeated := np.flatnonzero(np.diff(positions) == 0)).size:
        first, second = order[repeated[0]], order[repeated[0] + 1]
        cause = f"the bin at {column.cells[first]} is also on line {column.lines[first]}"
        raise column.error(second, f"{cause}; a spectrum has one row for each bin")
    if axis.low and axis.high:
        return positions, axis.high.numbers()[order]
    if axis.width:
        widths = axis.width.numbers()[order] * (2 if "half" in axis.width.name.lower() else 1)
        lows = positions - widths * (0.0 if axis.low else 1.0 if axis.high else 0.5)
        scale = float(np.abs([lows, lows + widths]).max()) or 1.0
        return tidy(lows, scale), tidy(lows + widths, scale)
    if closing_edge is not None:
        return positions, np.append(positions[1:], closing_edge)
    if positions.size < 2:
        raise InputError("one bin alone has no width; give its low and high edges")
    if axis.low:
        return positions, np.append(positions[1:], _next_edge(positions))
    if axis.high:
        return np.append(_next_edge(positions[::-1]), positions[:-1]), positions
    return bins_from_centres(positions) or _refuse_centres(column, positions, order)


def _next_edge(edges: Floats) -> float:
    """The edge after the last: at the same ratio for logarithmic bins, else the same step."""
    last = edges[-4:]
    steps = np.diff(last)
    if last.size == 4 and (last > 0).all() and not np.isclose(steps[0], steps[-1], 1e-3, 0):
        ratios = last[1:] / last[:-1]
        if np.allclose(np.log(ratios), np.log(ratios[-1]), rtol=0.01, atol=0):
            return float(f"{last[-1] * ratios[-1]:.13g}")
    return float(tidy(last[-1:] + steps[-1], float(np.abs(last).max()))[0])


def _refuse_centres(column: Column, centres: Floats, order: Indices) -> Bins:
    steps = np.diff(centres)
    worst = int(np.abs(np.diff(np.log(steps), prepend=np.log(np.median(steps)))).argmax())
    raise column.error(
        order[worst + 1],
        "the centres are unevenly spaced in a way that does not settle the bins' widths; give a"
        " low and a high edge for each bin (or, if this is a list of events, bin them first)",
    )


def _checked(bins: Bins, column: Column, order: Indices) -> Bins:
    lows, highs = bins[0], bins[1].copy()
    if (empty := np.flatnonzero(highs <= lows)).size:
        low, high = number_text(lows[empty[0]]), number_text(highs[empty[0]])
        raise column.error(order[empty[0]], f"the bin from {low} to {high} has no width")
    # One edge, written twice after different arithmetic, may differ in its last digits.
    widths = highs - lows
    narrower = np.minimum(widths[:-1], widths[1:])
    slack = np.clip(2e-7 * np.abs(lows[1:]), 1e-6 * narrower, 1e-2 * narrower)
    highs[:-1] = np.where(np.abs(highs[:-1] - lows[1:]) <= slack, lows[1:], highs[:-1])
    if (overlaps := np.flatnonzero(highs[:-1] > lows[1:])).size:
        line, end = column.lines[order[overlaps[0]]], number_text(highs[overlaps[0]])
        cause = f"this bin overlaps the one on line {line}, which ends at {end}"
        raise column.error(order[overlaps[0] + 1], cause)
    return lows, highs


def _errors(columns: list[Column], contents: Floats) -> Floats | None:
    """The mean of the two sides. Only an empty bin may lack its error."""
    sides = []
    # Errors in the thousands go with contents in the millions, which leave no doubt about the mark.
    for column in map(Column.as_decimals, columns):
        sizes = np.abs(column.numbers(may_lack=contents == 0, percent_allowed=True))
        percent = column.percent | ("%" in column.name or "percent" in column.name.lower())
        fraction = np.abs(contents) if named.has(column, named.RELATIVE) else 1.0
        sizes = np.sqrt(sizes) if named.has(column, named.VARIANCE) else sizes
        sides.append(sizes * np.where(percent, np.abs(contents) / 100, fraction))
    # Zero throughout is how many programs write that there are no errors.
    return np.mean(sides, axis=0) if np.any(sides) else None


def _axis_label(axis: Axis) -> tuple[str, str]:
    """The quantity and its unit, from the names of the columns that place the bins."""
    name, unit = split_unit(axis.columns[0].name)
    pieces = re.split(r"([\s_.-]+|(?<=[a-z])(?=[A-Z][a-z]))", name)
    while pieces and _is_role(pieces[-1]):
        del pieces[-2:]
    while pieces and _is_role(pieces[0]):
        del pieces[:2]
    return plain_text("".join(pieces)) or "x", plain_unit(unit)


def _is_role(piece: str) -> bool:
    return not piece or (piece.strip("()").isalpha() and set(words_of(piece)) <= _ROLE_WORDS)
