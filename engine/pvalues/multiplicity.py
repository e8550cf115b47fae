"""P-values corrected for their number. All are logarithms."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.logspace import ln_any_of
from engine.core.probability import Probability
from engine.core.spec import Input, Number, WholeNumber

_ROUNDING = 1e-12  # 5 × 0.01 passes at 0.05


class Correction(StrEnum):
    BONFERRONI = "bonferroni"
    SIDAK = "sidak"
    HOLM = "holm"
    BENJAMINI_HOCHBERG = "benjamini_hochberg"


Level = Annotated[
    Number,
    Field(gt=0, lt=1),
    Input("Level", "A row passes if its corrected p-value is at most this."),
]
Looks = Annotated[
    Annotated[WholeNumber, Field(ge=1, le=10**12)] | None,
    Input(
        "Looked at",
        "How many were looked at in all, if the table lists only some of them.",
        blank="the rows listed",
    ),
]


@dataclass(frozen=True, eq=False)
class Corrected:
    ln_p: Mapping[Correction, Floats]
    looks: int
    best: int  # the row of the smallest p-value
    level: float

    @property
    def p(self) -> Probability:
        """The best row's by Holm's rule, which holds however the rows depend on each other."""
        return Probability(self.ln_p[Correction.HOLM][self.best])

    def passing(self, correction: Correction) -> int:
        return int(np.count_nonzero(self.ln_p[correction] <= math.log(self.level) + _ROUNDING))


def check_looks(looks: int | None, rows: int) -> None:
    if looks is not None and looks < rows:
        raise InputError(f"must be at least the {rows} rows listed", "looks")


def corrected(ln_p: ArrayLike, looks: int | None = None, level: float = 0.05) -> Corrected:
    """With m looks and p₍ᵢ₎ the i-th smallest p-value:

    Bonferroni                  m p
    Šidák (1967)                1 − (1 − p)ᵐ
    Holm (1979)                 max over j ≤ i of (m − j + 1) p₍ⱼ₎
    Benjamini-Hochberg (1995)   min over j ≥ i of m p₍ⱼ₎/j

    A look that is not listed, or whose p-value is NaN, counts as p = 1.

    >>> np.exp(corrected(np.log([0.01, 0.04, 0.03])).ln_p[Correction.HOLM]).round(3)
    array([0.03, 0.06, 0.06])
    """
    given = np.asarray(ln_p, float)
    check_looks(looks, given.size)
    m, ln = looks or given.size, np.where(np.isnan(given), 0.0, given)
    order = np.argsort(given, kind="stable")
    ranks, (holm, benjamini_hochberg) = np.arange(1, ln.size + 1), np.empty((2, ln.size))
    holm[order] = np.maximum.accumulate(ln[order] + np.log(m - ranks + 1))
    benjamini_hochberg[order[::-1]] = np.minimum.accumulate((ln[order] + np.log(m / ranks))[::-1])
    each = (ln + math.log(m), ln_any_of(ln, m), holm, benjamini_hochberg)
    capped = (np.where(np.isnan(given), np.nan, np.minimum(values, 0)) for values in each)
    return Corrected(dict(zip(Correction, capped, strict=True)), m, int(order[0]), level)
