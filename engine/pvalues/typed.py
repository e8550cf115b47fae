"""A p-value as people write it: "0.05", "5 %", "1e-400" or "2.9 × 10⁻⁷"."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal, InvalidOperation
from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from engine.core.errors import InputError
from engine.core.probability import Probability
from engine.core.quantities import FROM_SUPERSCRIPT, parse_number
from engine.core.spec import AsText, Number

LARGEST_SIGMA = 10**4
_LEAST_EXPONENT = -(10**7)
_DIGITS = Context(prec=20)
_TIMES_TEN = re.compile(r"(?:^|\s*[×x*·]\s*)10(?:\^|\*\*|(?=⁻))\{?([^{}]+)\}?$")


@dataclass(frozen=True)
class TypedP:
    """It keeps its digits, since a float cannot hold a p-value below 1e-308."""

    text: str

    @classmethod
    def parse(cls, text: str) -> Self:
        plain = text.strip()
        if power := _TIMES_TEN.search(plain):
            plain = f"{plain[: power.start()] or 1}e{power[1].translate(FROM_SUPERSCRIPT)}"
        if "σ" in plain or "sigma" in plain.lower():
            raise InputError(f"{plain!r} is a significance, where a p-value is needed")
        number = plain.removesuffix("%").strip().replace("−", "-")
        parse_number(number)
        typed = cls(number + "%" * plain.endswith("%"))
        try:
            value = typed._value
        except InvalidOperation:
            raise InputError(f"the exponent of {plain} is out of range") from None
        if not 0 < value <= 1:
            raise InputError(f"a p-value is above 0 and at most 1, not {plain}")
        if value.adjusted() < _LEAST_EXPONENT:
            raise InputError(f"must be at least 1e{_LEAST_EXPONENT}")
        return typed

    def __str__(self) -> str:
        return self.text

    @property
    def _value(self) -> Decimal:
        sign, digits, exponent = Decimal(self.text.removesuffix("%")).as_tuple()
        return Decimal((sign, digits, int(exponent) - 2 * self.text.endswith("%")))

    @property
    def probability(self) -> Probability:
        return Probability(float(self._value.ln(_DIGITS)))


PValue = Annotated[TypedP, AsText()]
Sigma = Annotated[
    Number,
    BeforeValidator(lambda z: re.sub(r"(σ|sigma)\s*$", "", z) if isinstance(z, str) else z),
    Field(ge=-LARGEST_SIGMA, le=LARGEST_SIGMA),
]
SIDES = {"one-sided": "One-sided", "two-sided": "Two-sided"}
