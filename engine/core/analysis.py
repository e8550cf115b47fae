"""An analysis is a spec that names its parts. Each part is cached by its own small input."""

import inspect
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from engine.core.monte_carlo import Goal, Sampling, Workers
from engine.core.progress import Progress
from engine.core.spec import Spec

R = TypeVar("R")


@dataclass(frozen=True)
class Slot(Generic[R]):
    """The name of a part, typed by its result."""

    name: str


class Pace(Enum):
    """When the window starts a part."""

    AT_ONCE = auto()
    WHEN_QUIET = auto()  # slow: waits for a pause in the typing
    ON_REQUEST = auto()  # over about 10 s: waits for Run


@dataclass(frozen=True)
class Part:
    """`compute(*inputs)` returns a frozen result, or yields ever better ones and Progress.

    With a `goal` it is a Monte Carlo run, and `compute` also gets a `sampling` keyword.
    """

    slot: Slot[Any]
    compute: Callable[..., Any]
    inputs: tuple[Hashable, ...]
    pace: Pace = Pace.AT_ONCE
    goal: Goal | None = None
    essential: bool = True  # False if the answer and its checks stand without it

    @property
    def key(self) -> Hashable:
        """What the result depends on. The goal is left out, so asking for more continues a run."""
        return (self.compute, self.inputs)

    def steps(self, workers: Workers, earlier: Any = None) -> Generator[Any, None, None]:
        """Results and Progress. `earlier` is the last result under the same key, if any."""
        keywords = {"sampling": Sampling(self.goal, workers, earlier)} if self.goal else {}
        outcome = self.compute(*self.inputs, **keywords)
        if inspect.isgenerator(outcome):
            yield from outcome
        else:
            yield outcome


@dataclass(frozen=True)
class Results:
    """The latest result of each part that has one."""

    latest: Mapping[str, Any] = field(default_factory=dict)
    finished: frozenset[str] = frozenset()

    def get(self, slot: Slot[R]) -> R | None:
        result: R | None = self.latest.get(slot.name)
        return result

    def __getitem__(self, slot: Slot[R]) -> R:
        result: R = self.latest[slot.name]
        return result

    def final(self, slot: Slot[R]) -> R | None:
        return self.get(slot) if slot.name in self.finished else None

    def with_result(self, slot: Slot[R], result: R, *, finished: bool) -> "Results":
        done = self.finished | {slot.name} if finished else self.finished - {slot.name}
        return Results({**self.latest, slot.name: result}, done)


class Analysis(Spec):
    def parts(self, results: Results) -> Iterator[Part]:
        """The parts that can run given the results so far, in the order to run them. Cheap.

        The first needs no other, and a report can be made as soon as it has a result.
        """
        raise NotImplementedError

    def steps(
        self, workers: Workers = Workers(), *, essential_only: bool = False
    ) -> Iterator[Results | Progress]:
        """Run every part in turn, yielding the results as they improve."""
        results = Results()
        while True:
            wanted = (part for part in self.parts(results) if part.essential or not essential_only)
            part = next((part for part in wanted if part.slot.name not in results.finished), None)
            if part is None:
                return
            for step in part.steps(workers):
                if isinstance(step, Progress):
                    yield step
                else:
                    yield (results := results.with_result(part.slot, step, finished=False))
            yield (results := results.with_result(part.slot, results[part.slot], finished=True))
