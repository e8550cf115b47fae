"""A binned spectrum."""

from typing import Self

import numpy as np
from pydantic import model_validator

from engine.core.arrays import Floats
from engine.core.dataset import Array, Dataset
from engine.core.errors import InputError
from engine.core.quantities import Span


class Histogram(Dataset):
    """Bins in rising order, which may be unequal and may leave gaps, and their contents."""

    lows: Array
    highs: Array
    contents: Array
    # The quoted statistical error of each bin, if the file has one: the mean of its two sides.
    errors: Array | None = None
    quantity: str = "x"
    unit: str = ""

    @model_validator(mode="after")
    def _check_bins(self) -> Self:
        columns = [self.lows, self.highs, self.contents]
        columns += [] if self.errors is None else [self.errors]
        if {column.shape for column in columns} != {(self.lows.size,)} or not self.lows.size:
            raise InputError("a histogram needs at least one bin, and one content for each")
        if (self.highs <= self.lows).any() or (self.lows[1:] < self.highs[:-1]).any():
            raise InputError("bins must have a width, be in rising order, and not overlap")
        return self

    @classmethod
    def from_edges(cls, edges: Floats, contents: Floats, **labels: str) -> Self:
        return cls.model_validate(
            {"lows": edges[:-1], "highs": edges[1:], "contents": contents, **labels}
        )

    @property
    def centres(self) -> Floats:
        return (self.lows + self.highs) / 2

    @property
    def widths(self) -> Floats:
        return self.highs - self.lows

    def describe(self) -> str:
        extent = f"{self.lows[0]:.6g} – {self.highs[-1]:.6g} {self.unit}".strip()
        return f"{self.lows.size:,} bins, {extent}"

    def within(self, span: Span) -> Self:
        """The bins that lie wholly inside a range."""
        slack = 1e-6 * self.widths  # edges worked out from centres are rounded
        kept = np.flatnonzero((self.lows >= span.low - slack) & (self.highs <= span.high + slack))
        if not kept.size:
            raise InputError(f"no whole bin lies in {span}; the data have {self.describe()}")
        columns = {name: value[kept] for name, value in self if isinstance(value, np.ndarray)}
        return self.model_validate({**dict(self), **columns})
