"""A text table, as people save or paste it, split into named columns. Every reader starts here."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from engine.core.errors import InputError
from engine.data.column import MISSING, SAMPLED, Column, quoted, spread
from engine.data.labels import is_unit
from engine.data.numerals import Mark, evident_mark, is_number
from engine.data.separators import ANY_SPACE, SPACES, find_separator, split_line
from engine.data.text_file import check_size

MOST_CELLS = 2_500_000
MOST_COLUMNS = 200
MOST_LINE_LENGTH = 100_000
_SPARE_LINES = 10_000  # for titles and comments, beyond the limit on rows

# A spreadsheet's "#N/A", "#DIV/0!" or "####" at the start of a row does not make it a comment.
_COMMENT = re.compile(r'\s*"?(?!#N/A|#[A-Z/0]+[!?]|#{3,}[,;\t ]+[-\d])(#+:?|%|//)')
_END_COMMENT = re.compile(r"(?<=\d)\s+#\s.*")
_DECORATION = re.compile(r'(?:[\s,;|"]*|[\s|:+]*[-=`]{3}[-=`\s|:+]*|sep=.)\Z')
_TOTAL = re.compile(r"(grand )?(totals?|totale|sum|summe?|gesamt|Σ):?", re.IGNORECASE)
_THREE_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}([., ])\d{3}")
# Meant as a number, whether or not it reads as one: "<0.001", "−0.4σ", "1.2.3". Dates are not.
_FIGURE = re.compile(
    r"(?!\d+[-/:]\d|\d+\.\d+\.\d{4})[<>≤≥~≈ ]*[+\-−]?\.?\d(?:[^A-Za-z]|[eE](?=[-+−\d]))*(sigma)?"
)
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"[^"]*$')


class _Line(NamedTuple):
    number: int
    text: str
    cells: list[str]

    @property
    def has_number(self) -> bool:
        """Whether the line has a number, or nothing but marks for missing ones."""
        return any(map(is_number, self.cells)) or {*map(str.lower, self.cells)} <= MISSING

    @property
    def has_figure(self) -> bool:
        return self.has_number or any(map(_FIGURE.fullmatch, self.cells))

    @property
    def has_lone_quote(self) -> bool:
        return self.text.count('"') % 2 == 1


def split_table(
    text: str,
    *,
    most_rows: int,
    one_column: bool = False,
    is_name: Callable[[str], bool] = lambda _: False,
) -> list[Column]:
    """The columns that hold anything. Titles, comments, blank rows and a total are left out.

    A line of names that `is_name` knows is surely the header, so no row below it passes for one.
    """
    texts, comments = _sort_lines(text, most_rows)
    sampled = spread(list(texts.values()))
    separator = find_separator(sampled, one_column=one_column)
    if len(texts) * fmean(len(split_line(line, separator)) for line in sampled) > MOST_CELLS:
        raise InputError(f"the table has more than {MOST_CELLS:,} cells, which is the limit")
    lines = [_Line(number, line, split_line(line, separator)) for number, line in texts.items()]
    headings, rows = _find_rows(lines, is_name)
    _check_quotes(headings, rows)
    if any(len(line.cells) > 1 and all(map(is_number, line.cells[:2])) for line in headings):
        raise _text_among_rows(headings[-1])
    if len(rows) > most_rows:
        raise _too_many_rows(most_rows)
    one_line = one_column and len(rows) == 1
    if not one_line and max(len(row.cells) for row in rows) > MOST_COLUMNS:
        raise InputError(f"the table has more than {MOST_COLUMNS} columns, which is the limit")
    width = _usual_width(rows)
    above = [comment for number, comment in comments.items() if number < rows[0].number]
    names = _names(headings, above, rows, width, separator)
    _check_rows(rows, max(width, len(names)), separator)

    numbers = [row.number for row in rows]
    cells = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    shared_mark = evident_mark(cell for column in cells for cell in spread(column))
    columns = []
    for place, (name, column) in enumerate(zip_longest(names, cells, fillvalue="")):
        if name or any(column):
            mark = evident_mark(spread(column)) or shared_mark
            doubtful = _doubtful_row(column, separator, marked=bool(mark), named=bool(name))
            filled = column or [""] * len(rows)
            columns.append(Column(place, str(name), filled, numbers, mark or Mark.POINT, doubtful))
    return columns


def _too_many_rows(most_rows: int) -> InputError:
    return InputError(f"the table has more than {most_rows:,} rows, which is the limit")


def _text_among_rows(line: _Line) -> InputError:
    return InputError(
        f"line {line.number} ({quoted(line.text)}) is text among the rows; give it its numbers or"
        " remove it, and if there are several tables, as HEPData writes, keep only one"
    )


def _sort_lines(text: str, most_rows: int) -> tuple[dict[int, str], dict[int, str]]:
    """The lines of the table, and the comments, each by its line number."""
    check_size(len(text))
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > 2 * most_rows + _SPARE_LINES:
        raise _too_many_rows(most_rows)
    texts, comments = {}, {}
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MOST_LINE_LENGTH:
            raise InputError(f"line {number} is over {MOST_LINE_LENGTH:,} characters, the limit")
        if marker := _COMMENT.match(line):
            comments[number] = line[marker.end() :]
        elif not _DECORATION.match(line):
            texts[number] = _END_COMMENT.sub("", line) if "#" in line else line
    if not texts:
        raise InputError("there are only comments" if comments else "it is empty")
    return texts, comments


def _usual_width(rows: Sequence[_Line]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _find_rows(
    lines: list[_Line], is_name: Callable[[str], bool]
) -> tuple[list[_Line], list[_Line]]:
    """The lines above the data, and the rows of data."""
    sampled = [line for line in lines[:: len(lines) // SAMPLED + 1] if line.has_number]
    if not sampled:
        if (start := _below_known_header(lines, is_name)) < len(lines):
            return lines[:start], lines[start:]  # the fields may read what is no plain number: "3σ"
        raise InputError(f"there are no rows of numbers; it begins {quoted(lines[0].text)}")
    shapes = Counter(tuple(map(is_number, line.cells)) for line in sampled)
    shape = max(shapes, key=lambda each: (shapes[each], sum(each)))
    start = next(i for i, line in enumerate(lines) if _has_shape(line, shape))
    # A damaged first row is still a row: it must be reported, and not pass for a title.
    damaged = start
    while damaged and lines[damaged - 1].has_number:
        damaged -= 1
    if damaged and len(lines[damaged - 1].cells) >= len(shape) > 1:
        start = damaged
    while start > damaged and _resembles_row(lines[start - 1], len(shape)):
        start -= 1
    while start and _has_figures(lines[start - 1], shape):
        start -= 1
    start = _below_known_header(lines[:start], is_name)
    if start == 0 and _is_numbered_header(lines):
        return [], lines[1:]

    end = len(lines)
    while _is_footnote(lines[end - 1], shape):
        end -= 1
    if end - start > 1 and any(map(_TOTAL.fullmatch, lines[end - 1].cells[:2])):
        end -= 1
    return lines[:start], lines[start:end]


def _has_shape(line: _Line, shape: tuple[bool, ...]) -> bool:
    """Whether the line has numbers wherever most rows do."""
    cells = zip_longest(line.cells[: len(shape)], shape, fillvalue="")
    return all(is_number(str(cell)) for cell, numeric in cells if numeric)


def _resembles_row(line: _Line, width: int) -> bool:
    return len(line.cells) == width or 2 * sum(map(is_number, line.cells)) > len(line.cells)


def _has_figures(line: _Line, shape: tuple[bool, ...]) -> bool:
    """Whether the line tries to give a number wherever most rows have one."""
    cells = [cell for cell, numeric in zip(line.cells, shape, strict=False) if numeric]
    return len(line.cells) == len(shape) and bool(cells) and all(map(_FIGURE.fullmatch, cells))


def _below_known_header(headings: list[_Line], is_name: Callable[[str], bool]) -> int:
    """Where the rows start: after the last line of known names and any units, or after all."""
    for place, line in reversed(list(enumerate(headings))):
        if 2 * sum(map(is_name, line.cells)) > len(line.cells) > 1:
            below = [cell for each in headings[place + 1 :] for cell in each.cells if cell]
            return len(headings) if all(map(is_unit, below)) else place + 1
    return len(headings)


def _is_footnote(line: _Line, shape: tuple[bool, ...]) -> bool:
    is_named_row = len(line.cells) == len(shape) and not shape[0]
    is_row = line.has_number or line.text.lstrip()[0].isdigit() or is_named_row
    return len(shape) > 1 and not (is_row or _has_figures(line, shape))


def _is_numbered_header(lines: list[_Line]) -> bool:
    """pandas heads unnamed columns ",0,1", or "0,1" where that breaks the step of the rows."""
    first = lines[0].cells
    names = first if first[0] else first[1:]
    if len(first) < 2 or len(lines) < 4 or names != [str(place) for place in range(len(names))]:
        return False
    if not first[0]:
        return True
    x = [float(Mark.POINT.plain(line.cells[0].rstrip("%")) or "nan") for line in lines[1:4]]
    return abs(x[0]) > 3 * abs(x[1] - x[0]) > 0


def _names(
    headings: list[_Line], comments: list[str], rows: list[_Line], width: int, separator: str
) -> list[str]:
    """The column names, from the header or else from the nearest comment that has enough."""
    if headings:
        last = headings[-1]
        names = last.cells
        units = [cell for cell in names if cell]
        if len(headings) > 1 and 2 * sum(map(is_unit, units)) >= len(units):
            upper = _split_names(headings[-2].text, width, separator)
            if upper and (len(names) == width or separator != SPACES):
                pairs = zip_longest(upper, (unit.strip("[]()") for unit in names), fillvalue="")
                return [f"{name} [{unit}]" if unit else name for name, unit in pairs]
        delimited = separator not in {SPACES, ANY_SPACE}
        if len(names) == width or (delimited and len(names) > width):
            return names
        if found := _split_names(last.text, width, separator):
            return found
        if len(names) == width - 1 and _has_row_names(rows):  # as R writes
            return ["", *names]
        if delimited and len(names) > 1:
            raise InputError(
                f"line {last.number} names {len(names)} columns, but the rows have {width} cells;"
                " is the separator also used inside numbers?"
            )
    for comment in reversed(comments[-5:]):
        listed = re.sub(r"(?i)^\s*(columns?|fields|format)\s*[:=]", "", comment)
        if not re.match(r"\s*[\w ]+:\s", listed) and (
            found := _split_names(listed, width, separator)
        ):
            return found
    return []


def _split_names(text: str, width: int, separator: str) -> list[str]:
    """Names may have spaces in them, and need not be separated as the numbers are."""
    ways = [split_line(text, each) for each in (separator, "\t", "|", ";", ",") if each in text]
    ways.append(re.split(r"\s{2,}", text.strip()))
    ways.append(re.findall(r"(?:\$[^$]*\$|\S)+(?:\s+(?:\[[^]]*\]|\([^)]*\)))?", text))
    fitting = (names for names in ways if len(names) == width and not any(map(is_number, names)))
    return [name.strip(",;") for name in next(fitting, [])]


def _has_row_names(rows: list[_Line]) -> bool:
    return all(row.cells[0] == str(count) for count, row in enumerate(rows, 1))


def _check_quotes(headings: list[_Line], rows: list[_Line]) -> None:
    """A title may hold a stray quote or a line break; the header and the rows may not."""
    header = [line for line in headings[-1:] if len(line.cells) > 1]
    is_continued = any(line.has_lone_quote for line in (*header, rows[0]))
    for line in (*headings, *rows) if is_continued else rows:
        if line.has_lone_quote and _OPEN_QUOTE.search(line.text):
            raise InputError(f"line {line.number} ends inside a quoted cell; remove the line break")


def _check_rows(rows: list[_Line], width: int, separator: str) -> None:
    spaced = separator in {SPACES, ANY_SPACE}
    for row in rows:
        if width > 1 and not row.has_figure:
            raise _text_among_rows(row)
        # Between spaces, an empty cell would shift its neighbours into the wrong columns.
        if any(map(is_number, row.cells[width:])) or (spaced and len(row.cells) < width):
            raise InputError(
                f"line {row.number} ({quoted(row.text)}) has {len(row.cells)}"
                f" cell{'s' * (len(row.cells) != 1)}, but the other rows have {width}"
            )


def _doubtful_row(cells: Sequence[str], separator: str, *, marked: bool, named: bool) -> int | None:
    """The first cell, like "1,204", whose reading nothing else in the table settles."""
    if marked and (named or separator != "\t"):
        return None
    matches = enumerate(map(_THREE_DECIMALS.fullmatch, cells))
    row, match = next(((row, match) for row, match in matches if match), (0, None))
    if match is None:
        return None
    # Fixed decimals show in every cell, but thousands only in the large ones.
    some_bare = any(cell.isdigit() for cell in cells)
    if match[1] == " ":
        doubtful = separator == "\t" and not named and not some_bare  # or two columns?
    elif marked:
        doubtful = False
    elif match[1] == ",":
        doubtful = not (separator == "," and some_bare)
    else:
        doubtful = separator == ";" or (separator != "," and some_bare)
    return row if doubtful else None
