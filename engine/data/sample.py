"""A list of observed values."""

from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import model_validator

from engine.core.dataset import Array, Dataset
from engine.core.errors import InputError
from engine.data.column import Column
from engine.data.table import split_table
from engine.data.text_file import file_name, read_with
from engine.data.vocabulary import INDEX, has

MOST_VALUES = 1_000_000


class Sample(Dataset):
    values: Array

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.values.ndim != 1 or not self.values.size:
            raise InputError("a sample is a list of at least one value")
        return self

    def describe(self) -> str:
        count = f"{self.values.size:,} value{'s' * (self.values.size > 1)}"
        return f"{count}, {self.values.min():.6g} – {self.values.max():.6g}"


def read_sample(path: Path | str) -> Sample:
    return read_with(partial(parse_sample, name=file_name(Path(path))), Path(path))


def parse_sample(text: str, name: str = "Pasted values") -> Sample:
    """One column of numbers, or numbers on one line.

    >>> parse_sample("1.5, 2, 4e1").values.tolist()
    [1.5, 2.0, 40.0]
    """
    table = split_table(text, most_rows=MOST_VALUES, one_column=True)
    if len(table[0].cells) == 1:
        return Sample(name=name, values=np.concatenate([each.numbers() for each in table]))
    columns = [each for each in table if each.is_numeric] or table
    if len(columns) == 2 and columns[1].name and _numbers_rows(columns[0]):
        del columns[0]
    if len(columns) > 1:
        hint = "" if columns[0].name else "; if the commas are decimal, write points instead"
        raise InputError(
            f"a sample is one column of numbers, but there are {len(columns)}"
            + hint * ("," in text and len(columns) == 2)
        )
    return Sample(name=name, values=columns[0].numbers())


def _numbers_rows(column: Column) -> bool:
    return not column.name or has(column, INDEX)
