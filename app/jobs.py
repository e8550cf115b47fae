"""The job runner: worker threads for all tabs, and a cache of what they have computed.

A worker only ever writes to its own `_Job`. The GUI thread copies from there into the `Task`, so
a job that was stopped or overtaken has no way to change what is shown.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Generator, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.core.analysis import Part
from engine.core.monte_carlo import Goal, Workers, available_cores
from engine.core.progress import Progress

POLL_MS = 40
CACHE_KEYS = 256
CACHE_BYTES = 150_000_000
NEGLIGIBLE_BYTES = 50_000  # a cache full of such results is far below its limit
CLOSING_SECONDS = 2.0


def smooth_worker_count() -> int:
    """All of one or two cores; on a larger machine, one is left to the window."""
    cores = available_cores()
    return cores if cores <= 2 else cores - 1


@dataclass(eq=False)
class Task:
    """The state of one part's calculation, shared by all the analyses that need it."""

    part: Part
    result: Any = None
    finished: bool = False
    error: Exception | None = None
    progress: Progress | None = None
    seconds_left: float | None = None
    size: int = 0  # bytes of arrays that the cache keeps alive for it
    job: "_Job | None" = None
    claims: set[Callable[[], None]] = field(default_factory=set)  # each is told of any news


class _Job(threading.Thread):
    def __init__(self, steps: Generator[Any, None, None], on_end: Callable[["_Job"], None]) -> None:
        super().__init__(name="job", daemon=True)
        self._steps, self._on_end = steps, on_end
        self.stopping = False
        self.ended = False
        self.result: Any = None
        self.error: Exception | None = None
        self.progress: Progress | None = None
        self.seconds_left: float | None = None
        self._stage: tuple[Progress, float] | None = None  # its first progress, and when

    def run(self) -> None:
        try:
            with closing(self._steps) as steps:
                for step in steps:
                    if self.stopping:
                        return
                    if isinstance(step, Progress):
                        self._advance(step)
                    else:
                        self.result = step
        except Exception as error:
            self.error = error
        self.ended = True
        if not self.stopping:
            self._on_end(self)

    def _advance(self, progress: Progress) -> None:
        now = time.monotonic()
        if self._stage is None or self._stage[0].label != progress.label:
            self._stage = progress, now
        first, since = self._stage
        gained, elapsed = progress.fraction - first.fraction, now - since
        is_known = gained > 0 and elapsed > 0.3
        self.seconds_left = elapsed * (1 - progress.fraction) / gained if is_known else None
        self.progress = progress


class Runner(QObject):
    # One long-lived sender: signals of short-lived objects are lost if they die first.
    _ended = Signal(object)

    def __init__(self, parent: QObject | None = None, workers: int | None = None) -> None:
        super().__init__(parent)
        count = workers or smooth_worker_count()
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="toys")
        self._workers = Workers(self._pool, count)
        self._cache: OrderedDict[Hashable, dict[Goal | None, Task]] = OrderedDict()
        self._running: set[Task] = set()
        self._calls: dict[_Job, Callable[[Any, Exception | None], None]] = {}
        self._threads: list[_Job] = []
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._collect)
        self._ended.connect(self._on_ended, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        """Whether every thread has ended, stopped ones included."""
        return not (self._running or self._calls or any(job.is_alive() for job in self._threads))

    def task(self, part: Part) -> Task:
        """The part's task: cached, running, or new and not started."""
        key = part.slot, part.key
        by_goal = self._cache.setdefault(key, {})
        self._cache.move_to_end(key)
        while len(self._cache) > CACHE_KEYS:
            self._cache.popitem(last=False)
        if part.goal not in by_goal:
            # A run that is asked for more shows what it has, until it has gone further.
            by_goal[part.goal] = Task(part, self._lesser_run(part.goal, by_goal))
        return by_goal[part.goal]

    def claim(self, task: Task, on_news: Callable[[], None]) -> None:
        """Start the task, unless it is running already."""
        task.claims.add(on_news)
        if task.job is None:
            task.error = task.progress = task.seconds_left = None
            task.job = self._start(task.part.steps(self._workers, task.result))
            self._running.add(task)
            if not self._poll.isActive():
                self._poll.start()

    def release(self, task: Task, on_news: Callable[[], None]) -> None:
        """Stop the task if nothing else claims it. It keeps the result that it had."""
        task.claims.discard(on_news)
        if not task.claims and (job := task.job):
            self._copy_news(task, job)
            job.stopping = True
            self._retire(task)

    def call(
        self, work: Callable[[], object], on_done: Callable[[Any, Exception | None], None]
    ) -> None:
        """Do uncached work, such as reading a file, and hand back its result or its error."""

        def steps() -> Generator[object, None, None]:
            yield work()

        self._calls[self._start(steps())] = on_done

    def close(self) -> None:
        for job in self._threads:
            job.stopping = True
        for task in list(self._running):
            self._retire(task)
        self._calls.clear()
        deadline = time.monotonic() + CLOSING_SECONDS
        for job in self._threads:
            job.join(max(deadline - time.monotonic(), 0))
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _start(self, steps: Generator[Any, None, None]) -> _Job:
        job = _Job(steps, self._ended.emit)
        self._threads = [*(thread for thread in self._threads if thread.is_alive()), job]
        job.start()
        return job

    @staticmethod
    def _lesser_run(goal: Goal | None, others: dict[Goal | None, Task]) -> Any:
        """The result of the latest run that this goal extends."""
        usable = (
            other.result
            for lesser, other in reversed(others.items())
            if goal and lesser and goal.extends(lesser)
        )
        return next((result for result in usable if result is not None), None)

    def _on_ended(self, job: _Job) -> None:
        if on_done := self._calls.pop(job, None):
            on_done(job.result, job.error)
        else:
            self._collect()

    def _collect(self) -> None:
        listeners: set[Callable[[], None]] = set()
        for task in list(self._running):
            if task.job and self._copy_news(task, task.job):
                listeners |= task.claims
                if task.finished or task.error:
                    self._retire(task)
        for on_news in listeners:
            on_news()

    @staticmethod
    def _copy_news(task: Task, job: _Job) -> bool:
        ended = job.ended  # read first: if it is set, the result below is the last
        result, progress = job.result, job.progress
        is_news = ended or progress is not task.progress
        if result is not None and result is not task.result:
            task.result, is_news = result, True
        task.progress, task.seconds_left = progress, job.seconds_left
        if ended:
            task.finished, task.error = job.error is None, job.error
        return is_news

    def _retire(self, task: Task) -> None:
        task.job = None
        task.claims.clear()
        task.size = _array_bytes((task.result, task.part.inputs), set())
        self._running.discard(task)
        if not self._running:
            self._poll.stop()
        if task.size > NEGLIGIBLE_BYTES:
            self._trim()

    def _trim(self) -> None:
        """Forget the least recently used. An analysis holds on to the tasks that it shows."""
        size = sum(task.size for by_goal in self._cache.values() for task in by_goal.values())
        while size > CACHE_BYTES:
            size -= sum(task.size for task in self._cache.popitem(last=False)[1].values())


def _array_bytes(value: object, seen: set[int]) -> int:
    """Roughly the memory that a result holds. Long collections are judged by their first items."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, BaseModel) or is_dataclass(value):
        value = getattr(value, "__dict__", {})
    if isinstance(value, Mapping):
        items = list(value.values())
    elif isinstance(value, tuple | list):
        items = list(value)
    else:
        return 0
    sample = items[:30]
    return sum(_array_bytes(item, seen) for item in sample) * len(items) // max(len(sample), 1)
