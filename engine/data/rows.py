"""A table whose rows are specs, such as the regions of a search."""

from functools import partial
from pathlib import Path

from engine.core.errors import InputError
from engine.core.spec import Field, Spec
from engine.data.column import Column
from engine.data.labels import split_unit
from engine.data.table import split_table
from engine.data.text_file import read_with

MOST_ROWS = 100_000


def read_rows(path: Path | str, row_type: type[Spec]) -> list[dict[str, str]]:
    return read_with(partial(parse_rows, row_type=row_type), Path(path))


def parse_rows(text: str, row_type: type[Spec]) -> list[dict[str, str]]:
    """Each row's text by field, still to be validated. A field with no column is left out.

    Columns are matched by the fields' names or labels or, if the header has none of them, in order.
    """
    fields = list(row_type.inputs())
    known = set().union(*map(_keys, fields))
    table = split_table(
        text,
        most_rows=MOST_ROWS,
        one_column=len(fields) == 1,
        is_name=lambda name: _key(name) in known,
    )
    matched = _by_name(table, fields) or _in_order(table, fields)
    if absent := [each for each in fields if each.required and each.name not in matched]:
        raise InputError(f"no column gives {absent[0].input.label!r}; {_expected(fields)}")
    texts = {each.name: _texts(matched[each.name], each) for each in fields if each.name in matched}
    return [dict(zip(texts, cells, strict=True)) for cells in zip(*texts.values(), strict=True)]


def _texts(column: Column, field: Field) -> list[str]:
    if choices := field.input.choices:  # by value or by label, in any case
        values = {_key(text): value for value, label in choices.items() for text in (label, value)}
        return [values.get(_key(cell), cell) for cell in column.cells]
    return list(column.cells) if _is_text(field) else column.texts()


def _offers(field: Field, column: Column) -> bool:
    """Whether some cell is one of the field's choices."""
    return any(text in field.input.choices for text in _texts(column, field))


def _is_text(field: Field) -> bool:
    return field.annotation in (str, str | None) and not field.input.choices


def _takes_words(field: Field) -> bool:
    return _is_text(field) or bool(field.input.choices)


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, split_unit(name)[0].casefold()))


def _keys(field: Field) -> set[str]:
    return {_key(name) for name in (field.name, field.input.label, field.input.option)} - {""}


def _expected(fields: list[Field]) -> str:
    return "the columns are " + ", ".join(each.input.label for each in fields)


def _abbreviates(key: str, field: Field, fields: list[Field]) -> bool:
    """Whether a name such as "obs" begins this field's name, and no other's."""
    begun = [each for each in fields if _key(each.name).startswith(key)]
    return len(key) > 2 and begun == [field]


def _by_name(table: list[Column], fields: list[Field]) -> dict[str, Column]:
    matched: dict[str, Column] = {}
    for field in fields:
        found = [column for column in table if _key(column.name) in _keys(field)]
        found = found or [each for each in table if _abbreviates(_key(each.name), field, fields)]
        if len(found) > 1:
            raise InputError(f"two columns are named {found[0].name!r}")
        if found:
            matched[field.name] = found[0]
    if not matched:
        return {}
    for column in [each for each in table if each not in matched.values()]:
        unfilled = [each for each in fields if each.name not in matched]
        fitting = [each for each in unfilled if _takes_words(each) != column.is_numeric]
        fitting = [each for each in fitting if not each.input.choices or _offers(each, column)]
        if len(fitting) == 1 and _is_text(fitting[0]):
            matched[fitting[0].name] = column
        # Passing over it would leave a field at its default, when the user has given a value.
        elif fitting and column.name:
            raise InputError(f"{column.title} is not known; {_expected(fields)}")
    return matched


def _in_order(table: list[Column], fields: list[Field]) -> dict[str, Column]:
    if len(table) > len(fields):
        raise InputError(f"the table has {len(table)} columns, but {_expected(fields)}")
    matched, waiting = {}, list(table)
    for place, field in enumerate(fields):
        # A short table may have left out a name or a choice, rather than its last column.
        optional_words = not field.required and _takes_words(field)
        short = len(waiting) < len(fields) - place
        if waiting and not (optional_words and short and waiting[0].is_numeric):
            matched[field.name] = waiting.pop(0)
    return matched
