"""The Monte Carlo driver: seeded chunks of toys, run until a goal is met.

A chunk depends on the task, the seed and its index alone, and chunks are merged in index order.
So a seed gives the same digits with any number of workers, and whether or not a run was paused.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from engine.core.progress import HEARTBEAT_SECONDS, Progress


class Tally(Protocol):
    """What is kept of some toys. Its size does not grow with their number."""

    @property
    def toys(self) -> int: ...

    @property
    def relative_error(self) -> float: ...

    def __add__(self, other: Self) -> Self: ...


T = TypeVar("T", bound=Tally)
Task = TypeVar("Task")


@dataclass(frozen=True)
class Goal:
    """Stop at `most_toys`, or earlier at this relative error once `least_toys` have run."""

    most_toys: int
    precision: float = 0.0
    least_toys: int = 0

    def fraction_done(self, tally: Tally) -> float:
        by_precision = 0.0
        if self.precision > 0:
            error = max(tally.relative_error, self.precision)
            by_precision = min((self.precision / error) ** 2, tally.toys / max(self.least_toys, 1))
        return min(max(tally.toys / self.most_toys, by_precision), 1.0)

    def extends(self, earlier: "Goal") -> bool:
        """Whether a run to this goal passes through every state of a run to the earlier one."""
        return (
            self.most_toys >= earlier.most_toys
            and self.precision <= earlier.precision
            and (self.precision == 0 or self.least_toys >= earlier.least_toys)
        )


@dataclass(frozen=True)
class Run(Generic[T]):
    """A Monte Carlo run so far."""

    tally: T
    seed: int
    goal: Goal
    whole_chunks: T | None  # the tally without a last chunk cut short: where a longer run resumes

    @property
    def finished(self) -> bool:
        return self.goal.fraction_done(self.tally) >= 1


@dataclass(frozen=True)
class Workers:
    """Where chunks run. Without an executor they run in the caller's thread."""

    executor: Executor | None = None
    count: int = 1


@dataclass(frozen=True)
class Sampling:
    """How far to run and where: all that a Monte Carlo result is not cached by."""

    goal: Goal
    workers: Workers = Workers()
    earlier: Run[Any] | None = None  # of the same task and seed, continued where possible


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_toys(
    draw: Callable[[Task, np.random.Generator, int], T],
    task: Task,
    *,
    seed: int,
    chunk_toys: int,
    sampling: Sampling,
    label: str = "Toys",
) -> Iterator[Run[T] | Progress]:
    """Add up `draw(task, generator, toys)` over chunks, yielding the run after each.

    `draw` is a module-level function, and `chunk_toys` depends on the task alone.
    """
    goal, earlier = sampling.goal, sampling.earlier
    whole: T | None = earlier.whole_chunks if earlier and goal.extends(earlier.goal) else None
    fraction = 0.0
    if whole is not None:
        yield Run(whole, seed, goal, whole)
        if (fraction := goal.fraction_done(whole)) >= 1:
            return
    chunks = (
        (draw, task, seed, start // chunk_toys, min(chunk_toys, goal.most_toys - start))
        for start in range(whole.toys if whole else 0, goal.most_toys, chunk_toys)
    )
    for chunk in _in_order(chunks, sampling.workers):
        if chunk is not None:
            tally = chunk if whole is None else whole + chunk
            whole = tally if chunk.toys == chunk_toys else whole
            fraction = goal.fraction_done(tally)
            yield Run(tally, seed, goal, whole)
            if fraction >= 1:
                return
        yield Progress(label, fraction)


def _run_chunk(
    draw: Callable[[Task, np.random.Generator, int], T],
    task: Task,
    seed: int,
    index: int,
    toys: int,
) -> T:
    stream = np.random.SeedSequence(seed, spawn_key=(index,))
    return draw(task, np.random.Generator(np.random.SFC64(stream)), toys)


def _in_order(chunks: Iterator[tuple[Any, ...]], workers: Workers) -> Iterator[Any]:
    """Each chunk's tally in turn, with a None at every heartbeat spent waiting."""
    if workers.executor is None:
        yield from (_run_chunk(*chunk) for chunk in chunks)
        return
    pending: deque[Future[Any]] = deque()
    try:
        while True:
            # One more than the workers, so that none idles while a tally is merged.
            while len(pending) <= workers.count and (chunk := next(chunks, None)):
                pending.append(workers.executor.submit(_run_chunk, *chunk))
            if not pending:
                return
            ready = wait([pending[0]], HEARTBEAT_SECONDS).done
            yield pending.popleft().result() if ready else None
    finally:
        for future in pending:
            future.cancel()
