"""Keeps one analysis's results in step with its spec, by running the parts that are missing."""

from collections.abc import Hashable
from enum import Enum, auto

from PySide6.QtCore import QObject, QTimer, Signal

from app.jobs import Runner, Task
from engine.core.analysis import Analysis, Pace, Part, Results

QUIET_MS = 300


class Status(Enum):
    DONE = auto()
    WORKING = auto()
    STOPPED = auto()
    NEEDS_RUN = auto()  # what is left is slow, and waits to be asked for
    FAILED = auto()


def _identity(part: Part) -> Hashable:
    return part.slot, part.key, part.goal


def _with(results: Results, task: Task) -> Results:
    if task.result is None:
        return results
    return results.with_result(task.part.slot, task.result, finished=task.finished)


def _state(results: Results, task: Task) -> tuple[int, bool]:
    return id(results.get(task.part.slot)), task.part.slot.name in results.finished


class Calculation(QObject):
    """`results` always belong to `spec`: every edit looks them up afresh."""

    changed = Signal()

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._runner = runner
        self.spec: Analysis | None = None
        self.results = Results()
        self.status = Status.DONE
        self.error: Exception | None = None
        self.active: Task | None = None  # the first task that is running
        self.tasks: list[Task] = []  # in the order of the spec's parts
        self._looked_up: Analysis | None = None  # the spec that the tasks belong to
        self._claimed: set[Task] = set()
        self._stopped = False
        self._requested = False
        self._quiet = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._quiet.timeout.connect(self._update)

    @property
    def can_report(self) -> bool:
        return bool(self.tasks) and self.tasks[0].result is not None

    @property
    def is_settling(self) -> bool:
        """Whether a quick part is running, so that a fuller report is about to be possible."""
        return self.active is not None and self.active.part.pace is Pace.AT_ONCE

    def set_spec(self, spec: Analysis) -> None:
        if spec == self.spec:
            return
        if self.spec is not None:
            self._quiet.start()
        self.spec = spec
        self._stopped = self._requested = False
        self._update()

    def run(self) -> None:
        """Start what waits for Run, continue what was stopped, and try again what failed."""
        self._stopped, self._requested = False, True
        self._quiet.stop()
        for task in self.tasks:
            task.error = None
        self._update()

    def stop(self) -> None:
        if self.status is Status.WORKING:
            self._stopped = True
            self._quiet.stop()
            self._claim_only(set())
            self._update()

    def _update(self) -> None:
        self.error = None
        try:
            self._look_up()
        except Exception as error:  # from the spec's own `parts`
            self.error = error
        self.error = next((task.error for task in self.tasks if task.error), self.error)
        unfinished = [task for task in self.tasks if not (task.finished or task.error)]
        allowed = [task for task in unfinished if self._is_allowed(task)]
        # Parts run in turn, but one that is under way and still wanted is left to run.
        wanted = {task for task in unfinished if task in self._claimed}
        if allowed and (allowed[0].part.pace is Pace.AT_ONCE or not self._quiet.isActive()):
            wanted.add(allowed[0])
        self._claim_only(wanted)
        self.active = next((task for task in self.tasks if task in wanted), None)
        if wanted or allowed:
            self.status = Status.WORKING
        elif self.error:
            self.status = Status.FAILED
        elif unfinished:
            self.status = Status.STOPPED if self._stopped else Status.NEEDS_RUN
        else:
            self.status = Status.DONE
        self.changed.emit()

    def _is_allowed(self, task: Task) -> bool:
        return not self._stopped and (self._requested or task.part.pace is not Pace.ON_REQUEST)

    def _look_up(self) -> None:
        """Gather what is known of each part. A result may change the parts that follow it."""
        kept: list[Task] = []
        results = Results()
        for task in self.tasks if self._looked_up is self.spec else ():
            kept.append(task)
            results = _with(results, task)
            if _state(results, task) != _state(self.results, task):
                break
        else:
            if kept:  # there is news of progress alone
                return
        held: dict[Hashable, Task] = {_identity(task.part): task for task in self.tasks}
        self.tasks, self.results, self._looked_up = kept, results, None
        while self._add_tasks(held):
            pass
        self._looked_up = self.spec

    def _add_tasks(self, held: dict[Hashable, Task]) -> bool:
        """Add the next parts, up to one that has a result. Returns whether there was one."""
        known = {task.part.slot for task in self.tasks}
        for part in self.spec.parts(self.results) if self.spec else ():
            if part.slot not in known:
                task = held.get(_identity(part)) or self._runner.task(part)
                task.part = part  # the same calculation, though its pace may differ
                self.tasks.append(task)
                if task.result is not None:
                    self.results = _with(self.results, task)
                    return True
        return False

    def _claim_only(self, wanted: set[Task]) -> None:
        for task in self._claimed - wanted:
            self._runner.release(task, self._update)
        for task in wanted:
            self._runner.claim(task, self._update)
        self._claimed = wanted
