"""Progress, time left, and Stop or Run, for the analysis on show."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QWidget

from app.calculation import Status
from app.widgets.basics import button, label, restyle, row
from app.widgets.page import Page

SHOW_AFTER_MS = 150  # work that ends sooner shows no progress
BAR_STEPS = 80  # the bar repaints at once at each step
_AT_REST = {
    Status.STOPPED: ("Stopped. The result is partial.", "Continue"),
    Status.NEEDS_RUN: ("The rest takes a while, and waits for you to start it.", "Run"),
    Status.FAILED: ("The calculation did not finish.", "Try again"),
}


def time_left_text(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(round(seconds), 1)} s left"
    if seconds < 5400:
        return f"about {seconds / 60:.0f} min left"
    return f"about {seconds / 3600:,.0f} h left"


class RunBar(QWidget):
    def __init__(self, run: QAction, stop: QAction) -> None:
        super().__init__()
        self._run, self._stop = run, stop
        self._page: Page | None = None
        self._is_working = False
        self._patience = QTimer(self, singleShot=True, interval=SHOW_AFTER_MS)
        self._patience.timeout.connect(self._show)
        self.bar = QProgressBar(maximum=BAR_STEPS, textVisible=False)
        self.bar.setFixedWidth(160)
        self.words = label()
        self.button = button("Stop", lambda: (stop if stop.isEnabled() else run).trigger())
        self.button.setMinimumWidth(self.fontMetrics().horizontalAdvance("Try again") + 28)
        layout = row(self.button, self.bar, self.words, None, gap=10)
        layout.setContentsMargins(6, 0, 0, 0)
        self.setLayout(layout)
        self.setFixedHeight(self.fontMetrics().height() + 8)
        self._show()

    def follow(self, page: Page | None) -> None:
        self._page = page
        status = page.calculation.status if page else Status.DONE
        is_working = status is Status.WORKING or bool(page and page.entries.reading)
        if is_working and not self._is_working and self.button.isHidden():
            self._patience.start()
        self._is_working = is_working
        self._stop.setEnabled(is_working)
        self._run.setEnabled(status in _AT_REST)
        self._show()

    def _show(self) -> None:
        page, words, action = self._page, "", ""
        is_working = self._is_working and not self._patience.isActive()
        if page and is_working:
            words, action = self._progress(page), "Stop"
        elif page and page.has_refused_input:
            words = "Correct the marked input to update the result."
        elif page:
            words, action = _AT_REST.get(page.calculation.status, ("", ""))
        self.bar.setVisible(is_working)
        self.words.setText(words)
        restyle(self.words, "role", "muted" if is_working else "caution")
        self.button.setText(action)
        self.button.setVisible(bool(action))

    def _progress(self, page: Page) -> str:
        task = page.calculation.active
        progress = task.progress if task else None
        self.bar.setValue(int(BAR_STEPS * progress.fraction) if progress else 0)
        if page.entries.reading:
            return f"Reading {next(iter(page.entries.reading.values()))[0]}…"
        if not (task and progress):
            return "Calculating…"
        left = "" if task.seconds_left is None else f", {time_left_text(task.seconds_left)}"
        return f"{progress.label}: {progress.fraction:.0%}{left}"
