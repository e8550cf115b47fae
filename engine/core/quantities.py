"""Numbers as people type them: "1e-7", "5 %", "105:160". Each prints back as text that parses."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError

FROM_SUPERSCRIPT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# A dash separates two numbers only where it cannot be a sign or part of an exponent.
_SEPARATOR = re.compile(r"\s*(?::|–|\.\.|\bto\b|(?<=[\d.])-|(?<=[\d.])\s+-\s)\s*")


def parse_number(text: str) -> float:
    """A finite number. Commas are refused, since "1,204" has two readings."""
    plain = text.strip().replace("−", "-")
    if not plain:
        raise InputError("a number is needed")
    if not _NUMBER.fullmatch(plain):
        hint = "; write decimals with a point, and no thousands separator" if "," in plain else ""
        raise InputError(f"{text.strip()!r} is not a number{hint}")
    if math.isinf(value := float(plain)):
        raise InputError(f"{plain} is too large")
    return value


def parse_whole_number(text: str) -> int:
    """A whole number, which may be written as "1e6" or "12.0"."""
    value = parse_number(text)
    if not value.is_integer():
        raise InputError(f"{text.strip()} is not a whole number")
    return int(value)


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(value)).removesuffix(".0"))


def _split(text: str, form: str) -> list[str]:
    pieces = _SEPARATOR.split(text.strip())
    if len(pieces) != form.count(":") + 1:
        raise InputError(f"{text.strip()!r} is not of the form {form}")
    return pieces


@dataclass(frozen=True)
class Amount:
    """A size that is absolute ("1.7") or a percentage of something else ("3%")."""

    value: float
    percent: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        return cls(parse_number(text.removesuffix("%")), text.endswith("%"))

    def __str__(self) -> str:
        return number_text(self.value) + "%" * self.percent

    def of(self, reference: float) -> float:
        return self.value * abs(reference) / 100 if self.percent else self.value


@dataclass(frozen=True)
class Span:
    """From low to high: "105:160"."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise InputError(f"the range {self} is empty: its first end must be the lower")

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(parse_number, _split(text, "low:high")))

    def __str__(self) -> str:
        return f"{number_text(self.low)}:{number_text(self.high)}"


@dataclass(frozen=True)
class Grid:
    """Evenly spaced points, both ends included: "110:150:81"."""

    first: float
    last: float
    count: int

    def __post_init__(self) -> None:
        if self.count < 1:
            raise InputError("the count of points must be at least 1")
        if self.count == 1 and self.first != self.last:
            raise InputError("a single point needs the same first and last value")
        if self.count > 1 and not self.first < self.last:
            raise InputError("the first point must be below the last")

    @classmethod
    def parse(cls, text: str) -> Self:
        first, last, count = _split(text, "first:last:count")
        return cls(parse_number(first), parse_number(last), parse_whole_number(count))

    def __str__(self) -> str:
        return f"{number_text(self.first)}:{number_text(self.last)}:{self.count}"

    def points(self) -> Floats:
        return np.linspace(self.first, self.last, self.count)
