"""Dims a result that does not belong to the inputs in the form."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.theme import colours

DIM_AFTER_MS = 100  # a result that is replaced sooner does not flicker


class Veil(QWidget):
    """Lies over the whole of its parent."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.is_down = False
        self._covered = parent
        self._delay = QTimer(self, singleShot=True, interval=DIM_AFTER_MS)
        self._delay.timeout.connect(self._cover)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def set_down(self, is_down: bool) -> None:
        if is_down and not self.is_down:
            self._delay.start()
        elif self.is_down and not is_down:
            self._delay.stop()
            self._covered.removeEventFilter(self)
            self.hide()
        self.is_down = is_down

    def _cover(self) -> None:
        self._covered.installEventFilter(self)
        self.resize(self._covered.size())
        self.raise_()
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize:
            self.resize(self._covered.size())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(colours().window)
        colour.setAlpha(165)
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), colour)
