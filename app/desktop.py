"""Starts the desktop application, and tunes the interpreter so that its window stays smooth."""

import gc
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from app.version import VERSION
from app.widgets.entries import describe_error
from app.window import MainWindow

# How long a worker may keep the interpreter's lock once the window asks for it.
SWITCH_SECONDS = 0.0005
COLLECT_MS = 1000


class Collector(QObject):
    """Runs Python's cycle collector on the GUI thread alone, where Qt's objects must die.

    Whatever an import leaves is frozen: scanning it would stall the window for 0.2 s each time.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._modules = 0
        self._timer = QTimer(self, interval=COLLECT_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def _collect(self) -> None:
        if len(sys.modules) == self._modules:
            gc.collect()
        else:
            self._modules = len(sys.modules)
            gc.freeze()


class _AfterFirstPaint(QObject):
    def __init__(self, window: MainWindow, file: Path | None) -> None:
        super().__init__(window)
        self._window, self._file = window, file
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            watched.removeEventFilter(self)
            QTimer.singleShot(0, self, lambda: self._window.start(self._file))
        return False


def open_window(application: QApplication, settings: QSettings, file: Path | None) -> MainWindow:
    sys.setswitchinterval(SWITCH_SECONDS)
    Collector(application)
    window = MainWindow(settings)

    def report(kind: type, error: BaseException, trace: TracebackType | None) -> None:
        details = "".join(traceback.format_exception(error))
        print(details, file=sys.stderr)
        cause = f"{describe_error(error)}\nThis is a fault in FiveSigma. Your inputs are kept."
        window.complain("Something went wrong", cause, details)

    sys.excepthook = report
    _AfterFirstPaint(window, file)
    window.show()
    return window


def run(file: Path | None) -> int:
    """Show the window, with a project or a data file if one is given, until it is closed."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("FiveSigma")
    application.setApplicationVersion(VERSION)
    window = open_window(application, QSettings("FiveSigma", "FiveSigma"), file)
    # Ctrl+C in the terminal closes the window in the usual way, with its question on unsaved work.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    return application.exec()
