"""The table of regions, and each region's own answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from engine.core.arrays import Flags, Floats
from engine.core.errors import InputError
from engine.core.progress import Progress
from engine.core.spec import Input, Spec, WholeNumber
from engine.pvalues.counting.backgrounds import Size, Uncertainty
from engine.pvalues.counting.checks import DEEPEST_BACKGROUND_SIGMA
from engine.pvalues.counting.counts import LARGEST, Counts, size_fault
from engine.pvalues.counting.experiment import CountingExperiment
from engine.pvalues.counting.origins import Origin, answer_rule

ORIGINS = {"unknown": "Unknown", "gaussian": "Gaussian", "count": "Count", "factor": "Factor"}
_PLUS_MINUS = re.compile(r"±|\+/?-")


class Region(Spec):
    name: Annotated[
        str | None, Input("Name", "What the region is called.", option="region", blank="unnamed")
    ] = None
    observed: Annotated[
        WholeNumber,
        Field(ge=0, le=LARGEST),
        Input("Observed", "The count in the region.", option="data"),
    ]
    background: Annotated[
        Size, Input("Background", "The count expected with no signal.", option="bkg")
    ]
    uncertainty: Annotated[
        Uncertainty | None,
        Input(
            "Uncertainty",
            "The background's own standard deviation, in events (2) or as a percentage (5%).",
            option="error",
            blank="none",
        ),
    ] = None
    signal: Annotated[
        Annotated[Size, Field(ge=0)] | None,
        Input("Signal", "The signal's expected yield. Only channels of one signal need it."),
    ] = None
    origin: Annotated[
        Origin | None,
        Input(
            "Origin",
            "Where this row's uncertainty comes from, if it differs from the table's.",
            blank="table's",
            choices=ORIGINS,
        ),
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _split_plus_minus(cls, values: object) -> object:
        """Papers print a background and its uncertainty in one cell: "8 ± 1"."""
        if isinstance(values, dict) and not values.get("uncertainty"):
            text = values.get("background")
            if isinstance(text, str) and len(pieces := _PLUS_MINUS.split(text)) == 2:
                return {**values, "background": pieces[0], "uncertainty": pieces[1]}
        return values

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if fault := size_fault(self.s):
            raise InputError(f"in events, it {fault}", "uncertainty")
        if self.background < 0 and self.s == 0:
            raise InputError("a background with no uncertainty cannot be negative", "background")
        return self

    @property
    def s(self) -> float:
        return self.uncertainty.of(self.background) if self.uncertainty else 0.0


@dataclass(frozen=True, eq=False)
class Columns:
    n: Floats
    x: Floats
    s: Floats
    signal: Floats
    origins: NDArray[np.str_]

    @classmethod
    def of(cls, regions: tuple[Region, ...], origin: Origin) -> Self:
        rows = [(each.observed, each.background, each.s, each.signal or 0) for each in regions]
        n, x, s, signal = np.array(rows, float).T.copy()
        return cls(n, x, s, signal, np.array([str(each.origin or origin) for each in regions]))

    @property
    def is_usable(self) -> Flags:
        """As for one count, only a Gaussian measurement can put a background at or below zero."""
        is_near_zero = (self.s > 0) & (self.x >= -DEEPEST_BACKGROUND_SIGMA * self.s)
        return np.asarray((self.x > 0) | (is_near_zero & (self.origins == Origin.GAUSSIAN)))

    def alone(self, row: int) -> CountingExperiment:
        background = {"value": self.x[row], "uncertainty": self.s[row], "origin": self.origins[row]}
        values = {"observed": int(self.n[row]), "background": {"kind": "measured", **background}}
        return CountingExperiment.of(values)


@dataclass(frozen=True, eq=False)
class Singly:
    columns: Columns
    ln_p: Floats  # the counting experiment's answer; NaN where it gives none


def singly(
    regions: tuple[Region, ...], origin: Origin, shared: float = 0.0
) -> Iterator[Singly | Progress]:
    """A `shared` relative systematic is added to each region's uncertainty in quadrature."""
    columns = Columns.of(regions, origin)
    columns = replace(columns, s=np.hypot(columns.s, shared * columns.x))
    counts, ln_p = Counts.of(columns.n, columns.x, columns.s), np.full(len(regions), np.nan)
    done = 0
    for each in Origin:
        rule = answer_rule(each)
        rows = np.flatnonzero(columns.is_usable & (columns.origins == each))
        for start in range(0, rows.size, rule.batch):
            batch = rows[start : start + rule.batch]
            yield Progress("Regions", done / len(regions))
            ln_p[batch] = rule.ln_p(counts[batch])
            done += batch.size
    yield Singly(columns, ln_p)
