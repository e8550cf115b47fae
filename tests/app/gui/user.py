"""Drives a window with real key and mouse events."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

PATIENCE_MS = 60_000
CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.document = qtbot, window, window.document

    @property
    def page(self):
        return self.window.page

    @property
    def spec(self):
        return self.document.draft(self.page.item_id).spec

    @property
    def headline(self):
        return self.page.view.answer.headline.text()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def open(self, kind):
        self.window.show_item(next(item.id for item in self.document.items if item.kind == kind))
        self.window.start()
        return self.wait_for_answer()

    def wait_for_answer(self):
        """Until the report is of the inputs in the form. Slow parts may still be running."""
        view = self.page.view
        self.wait(lambda: view.report and view.is_drawn and not view.is_stale)
        return self.page

    def settle(self):
        self.wait(lambda: self.page.is_settled)

    def editor(self, path):
        return self.page.form.editors[path]

    def type(self, path, text):
        """Replace what a field holds."""
        line = self.editor(path).line
        if not line.isVisible():
            QTest.mouseClick(self.page.form.more, LEFT)
        line.setFocus()
        line.selectAll()
        QTest.keyClicks(line, text) if text else QTest.keyClick(line, Qt.Key.Key_Delete)

    def press(self, key, modifiers=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifiers)

    def undo(self):
        self.press(Qt.Key.Key_Z, CONTROL)

    def pick(self, path, title):
        combo = self.editor(path).control
        combo.setFocus()
        while (distance := combo.findText(title) - combo.currentIndex()) != 0:
            self.press(Qt.Key.Key_Down if distance > 0 else Qt.Key.Key_Up)

    def drop(self, file, onto=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(file)])
        onto = onto or self.window
        where = QPointF(onto.mapTo(self.window, onto.rect().center()))
        how = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
        for event in (QDragEnterEvent(where, *how), QDropEvent(where, *how)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    def drag(self, canvas, *stops):
        """Through points given in the main plot's coordinates."""
        view, surface = canvas.panes[0].view, canvas.viewport()
        first, *rest = (canvas.mapFromScene(view.mapViewToScene(QPointF(*at))) for at in stops)
        QTest.mouseMove(surface, first)
        QTest.mousePress(surface, LEFT, pos=first)
        for point in rest:
            QTest.mouseMove(surface, point)
            self.qtbot.wait(50)
        QTest.mouseRelease(surface, LEFT, pos=rest[-1])
        self.settle()
