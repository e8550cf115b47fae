"""Long calculations are generators. Between results they yield Progress, and can be stopped."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

R = TypeVar("R")

HEARTBEAT_SECONDS = 0.03  # generators yield at least every 50 ms


@dataclass(frozen=True)
class Progress:
    label: str
    fraction: float


def final(steps: Iterable[R | Progress]) -> R:
    """Run a calculation to its end, and return its last result."""
    last = None
    for step in steps:
        if not isinstance(step, Progress):
            last = step
    if last is None:
        raise RuntimeError("the calculation gave no result")
    return last
