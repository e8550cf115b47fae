"""What the application needs to know about one analysis."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from app.report import Convention, Report
from engine.core.analysis import Analysis, Results
from engine.core.probability import Probability

A = TypeVar("A", bound=Analysis)


@dataclass(frozen=True)
class Form(Generic[A]):
    """The spec's fields in the order shown. An alternative brings its own fields with it."""

    main: tuple[str, ...]
    more: tuple[str, ...] = ()
    # Which fields matter for a given spec (the rest are hidden), and the unit that a field takes
    # from the data.
    applies: Callable[[A, str], bool] = lambda _spec, _field: True
    unit: Callable[[A, str], str] = lambda _spec, _field: ""

    def shows(self, spec: A, path: str) -> bool:
        """Whether a field applies. An alternative's own field needs the alternative to apply."""
        return all(self.applies(spec, each) for each in {path, path.partition(".")[0]})


@dataclass(frozen=True)
class Panel(Generic[A]):
    """`report` and `summary` need the first part's result; later ones may be partial or absent."""

    spec_type: type[A]
    form: Form[A]
    examples: Mapping[str, Callable[[], A]]  # by title; the analysis opens on the first
    report: Callable[[A, Results, Convention], Report]
    summary: Callable[[A, Results], dict[str, object]]  # what `--json` prints


def json_number(value: float) -> float | str:
    """JSON has no infinities, so they are written "inf" and "-inf"."""
    return value if math.isfinite(value) else str(value)


def json_significance(p: Probability | None) -> dict[str, object]:
    """log10 p and the one-sided Z; both null where a method is undefined."""
    if p is None:
        return {"log10_p": None, "z": None}
    return {"log10_p": json_number(p.log10), "z": json_number(p.z())}
