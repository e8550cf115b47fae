"""One analysis on screen: its form beside its report, both following the document."""

import time
import traceback

from PySide6.QtCore import QObject, QTimer, Signal

from app.calculation import Calculation, Status
from app.document import Document
from app.draft import Draft
from app.jobs import Runner
from app.report import FollowUp
from app.widgets.entries import DocumentEntries, describe_error
from app.widgets.form import FormView
from app.widgets.report_view import ReportView
from engine.core.analysis import Pace
from engine.core.check import Verdict
from engine.core.dataset import Dataset
from engine.core.errors import InputError

SETTLE_MS = 70  # how long a report waits for quick parts, so that it appears whole
LIVE_MS = 200  # between redraws of a result that is sharpening
DRAG_MS = 30
DRAG_PATIENCE_SECONDS = 0.3


def _datasets(draft: Draft) -> list[Dataset]:
    values = (draft.value(path) for path, _ in draft.fields())
    return [value for value in values if isinstance(value, Dataset)]


class Page(QObject):
    """Owns `form` and `view`, which its tab lays out."""

    status_changed = Signal()

    def __init__(self, document: Document, runner: Runner, item_id: int, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self.item_id = document, item_id
        self.panel = document.item(item_id).entry.panel
        self.entries = DocumentEntries(document, runner, item_id, self)
        self.calculation = Calculation(runner, self)
        self.form = FormView(self.panel, self.entries)
        self.view = ReportView(self._on_drag, self._follow)
        self._draft: Draft | None = None
        self.is_visible = False  # a hidden page goes on calculating, but draws nothing
        self._reported: tuple[object, ...] = (None, None, None, None)  # what the view was made of
        self._report_error: Exception | None = None
        self._drag: tuple[str, str, object] | None = None
        self._dragged_at = 0.0
        self._redraw = QTimer(self, singleShot=True)
        self._redraw.timeout.connect(self._report)
        self._drag_timer = QTimer(self, singleShot=True, interval=DRAG_MS)
        self._drag_timer.timeout.connect(self._apply_drag)
        self.calculation.changed.connect(self._on_results)
        self.entries.noticed.connect(self._show_state)

    @property
    def is_settled(self) -> bool:
        """Whether the screen shows all that it is going to."""
        is_busy = self.calculation.status is Status.WORKING or self._redraw.isActive()
        return not (is_busy or self.entries.reading or self._drag) and self.view.is_drawn

    @property
    def has_refused_input(self) -> bool:
        is_refused = isinstance(self.calculation.error, InputError)
        return is_refused or bool(self._draft and self._draft.pending)

    def refresh(self) -> None:
        """Follow the document."""
        earlier, draft = self._draft, self._document.draft(self.item_id)
        if draft is not earlier:
            self._draft = draft
            self.entries.notices.clear()
            self.form.show_draft(draft)
            if earlier and _datasets(earlier) != _datasets(draft):
                self.view.reset_zoom()
        if draft.spec != self.calculation.spec:
            self._redraw.stop()
            self.calculation.set_spec(draft.spec)
        else:
            self._on_results()

    def stop(self) -> None:
        self.entries.abandon_reading()
        self.calculation.stop()
        self._show_state()

    def close(self) -> None:
        self.is_visible = False
        self.blockSignals(True)
        self._drag = None
        self.stop()
        for part in (self.form, self.view, self):
            part.deleteLater()

    def _ingredients(self) -> tuple[object, ...]:
        results = self.calculation.results
        # Results may hold arrays, so they are told apart by identity. The tuple keeps them alive.
        versions = [id(result) for result in results.latest.values()], results.finished
        return self.calculation.spec, self._document.convention, versions, results

    def _on_results(self) -> None:
        calculation, ingredients = self.calculation, self._ingredients()
        if self.is_visible and calculation.can_report and ingredients[:3] != self._reported[:3]:
            if ingredients[:2] != self._reported[:2]:
                wait = SETTLE_MS if calculation.is_settling else 0
            else:
                wait = LIVE_MS if calculation.active else 0
            if not self._redraw.isActive() or wait < self._redraw.remainingTime():
                self._redraw.start(wait)
        self._show_state()

    def _report(self) -> None:
        calculation = self.calculation
        if self.is_visible and calculation.can_report:
            self._reported, self._report_error = self._ingredients(), None
            try:
                convention = self._document.convention
                self.view.show_report(
                    self.panel.report(calculation.spec, calculation.results, convention)
                )
            except Exception as error:
                self._report_error = error
        self._show_state()

    def _show_state(self) -> None:
        if self._draft is None:
            return
        calculation = self.calculation
        is_current = self._ingredients()[:2] == self._reported[:2]
        error = calculation.error or (self._report_error if is_current else None)
        errors = {**self._draft.errors, **self.entries.notices}
        if isinstance(error, InputError) and not self._draft.pending:
            errors.setdefault(error.field, str(error))
        homeless = self.form.mark(errors)
        if error and not isinstance(error, InputError):
            body = f"{describe_error(error)}\nThis is a fault in FiveSigma. Your inputs are kept."
            details = "".join(traceback.format_exception(error))
            self.view.problem.tell(Verdict.VOID, "The calculation failed", body, details)
        elif homeless:
            self.view.problem.tell(Verdict.VOID, "These inputs cannot be used", "\n".join(homeless))
        else:
            self.view.problem.hide()
        has_failed = self._report_error is not None or any(
            task.error and task.part.essential for task in calculation.tasks
        )
        self.view.set_stale(bool(self._draft.pending or self._drag) or has_failed or not is_current)
        if calculation.status is not Status.WORKING and not self._redraw.isActive():
            self.view.drop_awaited()
        self.view.answer.mark_partial(self._incompleteness())
        self.status_changed.emit()

    def _incompleteness(self) -> str:
        calculation = self.calculation
        missing = [task for task in calculation.tasks if task.part.essential and not task.finished]
        if not missing or calculation.status is Status.FAILED:
            return ""
        if calculation.status is Status.WORKING:
            is_slow = any(task.progress or task.part.pace is not Pace.AT_ONCE for task in missing)
            return "Provisional" if is_slow else ""
        return "Partial: stopped" if calculation.status is Status.STOPPED else "Partial: not run"

    def _on_drag(self, field: str, text: str, gesture: object) -> None:
        if self._drag and self._drag[2] is not gesture:
            self.entries.enter(*self._drag)
        self._drag = field, text, gesture
        if not self._drag_timer.isActive():
            self._drag_timer.start()

    def _apply_drag(self) -> None:
        """Let each position's quick parts finish, or a steady drag would never show a result."""
        is_busy = self.calculation.is_settling or self._redraw.isActive() or not self.view.is_drawn
        if is_busy and time.monotonic() - self._dragged_at < DRAG_PATIENCE_SECONDS:
            self._drag_timer.start()
        elif drag := self._drag:
            self._drag, self._dragged_at = None, time.monotonic()
            self.entries.enter(*drag)

    def _follow(self, follow_up: FollowUp) -> None:
        self._document.add(follow_up.spec, follow_up.label)
