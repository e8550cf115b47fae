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


class Calculation(QObject):
    """`results` always belong to `spec`: they are looked up afresh from it after every change."""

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
        """Gather what is known of each part. Each result may bring further parts to light."""
        held: dict[Hashable, Task] = {(task.part.key, task.part.goal): task for task in self.tasks}
        self.tasks, self.results = [], Results()
        found: set[str] = set()
        while part := self._next_part(found):
            task = held.get((part.key, part.goal)) or self._runner.task(part)
            task.part = part  # the same calculation, though its pace may differ
            found.add(part.slot.name)
            self.tasks.append(task)
            if task.result is not None:
                self.results = self.results.with_result(
                    part.slot, task.result, finished=task.finished
                )

    def _next_part(self, found: set[str]) -> Part | None:
        parts = self.spec.parts(self.results) if self.spec else ()
        return next((part for part in parts if part.slot.name not in found), None)

    def _claim_only(self, wanted: set[Task]) -> None:
        for task in self._claimed - wanted:
            self._runner.release(task, self._update)
        for task in wanted:
            self._runner.claim(task, self._update)
        self._claimed = wanted
