"""A check on whether an answer can be believed."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    PASSED = "passed"
    WARNING = "warning"
    VOID = "void"  # the answer does not hold


@dataclass(frozen=True)
class Check:
    name: str  # permanent, for scripts
    verdict: Verdict
    title: str  # a few words: "Model fits"
    explanation: str  # what was found and, unless it passed, what to try


def is_trusted(checks: Iterable[Check]) -> bool:
    return all(check.verdict is not Verdict.VOID for check in checks)
