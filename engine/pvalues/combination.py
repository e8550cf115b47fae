"""A list of p-values or signed significances: corrected for their number, or combined."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from engine.core.analysis import Analysis, Part, Results, Slot
from engine.core.arrays import Floats
from engine.core.check import Check, Verdict
from engine.core.errors import InputError
from engine.core.poisson import ln_lower_tail
from engine.core.probability import Probability, Sides
from engine.core.progress import Progress
from engine.core.spec import Input, Number, Spec
from engine.pvalues.multiplicity import Corrected, Level, Looks, check_looks, corrected
from engine.pvalues.typed import PValue, Sigma

MOST_FINDINGS = 10_000
AGREEMENT_LEVEL = 0.01
_ROWS_AT_ONCE = 250


def fisher(ln_p: ArrayLike) -> Probability:
    """−2 Σ ln p is χ² with 2k degrees of freedom, if the k p-values are independent.

    >>> fisher(np.log([0.05, 0.05])).text()
    '0.017'
    """
    return _chi_square_tail(-2 * float(np.sum(ln_p)), 2 * np.size(ln_p))


def stouffer(z: ArrayLike, weights: ArrayLike = 1.0) -> float:
    """Z = Σ wᵢZᵢ / √Σ wᵢ², for independent signed one-sided significances.

    >>> stouffer([5, -1], [4, 3])
    3.4
    """
    z, weights = np.broadcast_arrays(z, weights)
    return float(weights @ z / np.linalg.norm(weights))


def _chi_square_tail(value: float, freedom: int) -> Probability:
    return Probability(float(ln_lower_tail(freedom / 2 - 1, value / 2)))


class Finding(Spec):
    name: Annotated[str | None, Input("Name", "What the result is called.", blank="unnamed")] = None
    p: Annotated[
        PValue | None, Input("p-value", "One-sided. Leave it empty if Z is given.", option="pval")
    ] = None
    z: Annotated[
        Sigma | None,
        Input("Signed Z", "The one-sided significance, negative for a deficit.", option="sigma"),
    ] = None
    weight: Annotated[
        Annotated[Number, Field(ge=1e-30, le=1e30)] | None,
        Input(
            "Weight",
            "For Stouffer's method: the expected significance, or √(sample size).",
            blank="equal",
        ),
    ] = None

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if self.p is None and self.z is None:
            raise InputError("a p-value or a signed Z is needed", "p")
        if self.p is not None and self.z is not None:
            raise InputError("give a p-value or a signed Z, not both", "z")
        return self


@dataclass(frozen=True, eq=False)
class Combination:
    ln_p: Floats
    z: Floats
    corrected: Corrected
    fisher: Probability
    stouffer_z: float | None  # undefined if a p-value of 1 hides how deep a deficit is
    agreement: Probability | None  # of the Z with one effect, in proportion to the weights

    @property
    def stouffer(self) -> Probability | None:
        return None if self.stouffer_z is None else Probability.from_z(self.stouffer_z)


def combination(
    findings: tuple[Finding, ...], looks: int | None, level: float
) -> Iterator[Combination | Progress]:
    ln_p, z = np.full((2, len(findings)), np.nan)
    for row, finding in enumerate(findings):
        if row % _ROWS_AT_ONCE == _ROWS_AT_ONCE - 1:
            yield Progress("Rows", row / len(findings))
        if finding.p:
            ln_p[row] = finding.p.probability.ln
        else:
            z[row] = finding.z
    ln_p, z = np.fmin(ln_p, Sides.ONE.ln_p(z)), np.fmin(z, Sides.ONE.z(ln_p))
    weights = np.array([finding.weight or 1.0 for finding in findings])
    combined = agreement = None
    if np.isfinite(z).all():
        combined = stouffer(z, weights)
        if z.size > 1:
            scatter = np.sum((z - combined * weights / np.linalg.norm(weights)) ** 2)
            agreement = _chi_square_tail(float(scatter), z.size - 1)
    yield Combination(ln_p, z, corrected(ln_p, looks, level), fisher(ln_p), combined, agreement)


class Rule(StrEnum):
    CORRECTED = "corrected"
    FISHER = "fisher"
    STOUFFER = "stouffer"


COMBINATION = Slot[Combination]("combination")


class SeveralPValues(Analysis):
    """What do several p-values say together?"""

    kind: Literal["combine"] = "combine"
    findings: Annotated[
        tuple[Finding, ...],
        Input("Results", "A row for each result: its p-value, or its signed Z."),
    ]
    method: Annotated[
        Rule,
        Input(
            "Answer by",
            "Choose before looking. Combine only independent tests of one hypothesis.",
            choices={
                "corrected": "The best, corrected for their number",
                "fisher": "Fisher's combination",
                "stouffer": "Stouffer's weighted combination",
            },
        ),
    ] = Rule.CORRECTED
    level: Level = 0.05
    looks: Looks = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not 1 <= len(self.findings) <= MOST_FINDINGS:
            raise InputError(f"from 1 to {MOST_FINDINGS:,} results are needed", "findings")
        check_looks(self.looks, len(self.findings))
        weighted = [finding.weight is not None for finding in self.findings]
        if any(weighted) and not all(weighted):
            place = f"findings.{weighted.index(False)}.weight"
            raise InputError("a weight is needed, since other rows have one", place)
        return self

    @property
    def is_complete(self) -> bool:
        """Results that were picked from more cannot be combined."""
        return self.looks in (None, len(self.findings))

    def by_rule(self, results: Results) -> dict[Rule, Probability | None]:
        found = results[COMBINATION]
        return {
            Rule.CORRECTED: found.corrected.p,
            Rule.FISHER: found.fisher if self.is_complete else None,
            Rule.STOUFFER: found.stouffer if self.is_complete else None,
        }

    def why_undefined(self, results: Results) -> str:
        if not self.is_complete:
            return "Results picked from a larger number cannot be combined. List them all."
        row = int(np.argmin(results[COMBINATION].z)) + 1
        return f"Row {row} has p = 1, which is Z = −∞. Enter its signed Z instead."

    def checks(self, results: Results) -> tuple[Check, ...]:
        if self.by_rule(results)[self.method] is None:
            return (Check("defined", Verdict.VOID, "Not defined", self.why_undefined(results)),)
        agreement = results[COMBINATION].agreement
        if self.method is Rule.CORRECTED or agreement is None:
            return ()
        found = f"Their scatter about one common effect has p = {agreement.text()}."
        if agreement.ln >= math.log(AGREEMENT_LEVEL):
            return (Check("agreement", Verdict.PASSED, "Results agree", found),)
        advice = "Check the weights, and whether they all test the same thing."
        return (Check("agreement", Verdict.WARNING, "Results disagree", f"{found} {advice}"),)

    def parts(self, results: Results) -> Iterator[Part]:
        yield Part(COMBINATION, combination, (self.findings, self.looks, self.level))
