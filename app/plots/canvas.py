"""Draws one figure, and keeps the user's zoom from one report to the next."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from app.plots.handles import OnDrag
from app.plots.layers import Stage
from app.plots.pane import Pane
from app.plots.scales import Range, fitted_range
from app.report import Axis, Figure, Layer
from app.theme import colours
from app.widgets.basics import label

STRIP_SHARE = 0.26
TOP_PIXELS, RIGHT_PIXELS = 7, 16  # room for the tick labels at the corners
_PANS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Down: (0, -1),
    Qt.Key.Key_Up: (0, 1),
}
_ZOOMS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}

# Qt already merges mouse moves. pyqtgraph's own limit can drop the last one of a drag.
pg.setConfigOption("mouseRateLimit", 0)


def _is_usable(view: Range) -> bool:
    return 1e-10 * max(map(abs, view)) < view[1] - view[0] < 1e300


def _overlap(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _is_same(one: Any, other: Any) -> bool:
    """Equality of figures and their pieces, arrays included."""
    if type(one) is not type(other):
        return False
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other, equal_nan=True)
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(_is_same, one, other))
    if is_dataclass(one):
        return all(map(_is_same, vars(one).values(), vars(other).values()))
    return bool(one == other)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    zoom_changed = Signal()

    def __init__(self, on_drag: OnDrag) -> None:
        self.figure: Figure | None = None
        super().__init__(background=None)
        self._tell_of_drag = on_drag
        self._has_loose_handle = False  # left where the mouse put it, not where the report does
        self.panes: list[Pane] = []
        self._x_zoom: Range | None = None
        self._y_zooms: dict[Pane, Range] = {}
        self.readout = label(role="readout")
        self.readout.setParent(self)
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.hide()
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @property
    def is_zoomed(self) -> bool:
        return bool(self._x_zoom or self._y_zooms)

    def show_figure(self, figure: Figure) -> None:
        def frame(each: Figure) -> list[Axis]:
            return [replace(axis, limits=None) for axis in (each.x, each.y)]

        if _is_same(figure, self.figure):  # as the data and the fit are, all through the toys
            self.place_handles()
            return
        if self.figure and frame(figure) != frame(self.figure):
            self._x_zoom, self._y_zooms = None, {}
        self.figure = figure
        while len(self.panes) < len(self._contents()):
            self.panes.append(Pane(self._zoom, self._on_drag))
            self.scene().addItem(self.panes[-1])
        if self._x_zoom and not _overlap(self._x_zoom, self._fitted_x()):
            self._x_zoom, self._y_zooms = None, {}
        self._has_loose_handle = any(pane.is_dragging for pane in self.panes)
        self.redraw()
        self.zoom_changed.emit()

    def place_handles(self) -> None:
        if self._has_loose_handle and not any(pane.is_dragging for pane in self.panes):
            self._has_loose_handle = False
            self.redraw()

    def reset_zoom(self) -> None:
        if self.is_zoomed:
            self._x_zoom, self._y_zooms = None, {}
            self.redraw()
            self.zoom_changed.emit()

    def redraw(self) -> None:
        if not self.figure or not self.panes:
            return
        figure, contents, palette = self.figure, self._contents(), colours()
        if self.backgroundBrush().color().name() != palette.card or not self.panes[0].stage:
            self.setBackground(palette.card)
        x = self._x_zoom or self._fitted_x()
        # A view that moved under a drag would move the handle, and so itself.
        if self.panes[0].stage and any(pane.is_dragging for pane in self.panes):
            x = self.panes[0].stage.x
        for number, pane in enumerate(self.panes):
            pane.setVisible(number < len(contents))
        shown = list(zip(self.panes, contents, strict=False))
        for pane, (axis, _) in shown:
            pane.describe(figure.x, axis, palette, is_lowest=pane is shown[-1][0])
        ys = [
            self._y_zooms.get(pane) or fitted_range(axis, layers, vertical=True)
            for pane, (axis, layers) in shown
        ]
        below = shown[-1][0].axes["bottom"].minimumHeight()
        height = max(self.height() - TOP_PIXELS - below - 2 * (len(shown) - 1), 20)
        heights = (
            [height] if len(shown) == 1 else [height - (low := round(height * STRIP_SHARE)), low]
        )
        left = max(
            pane.axes["left"].width_needed(y, tall)
            for pane, y, tall in zip(self.panes, ys, heights, strict=False)
        )
        width, top = max(self.width() - left - RIGHT_PIXELS, 20), TOP_PIXELS
        ratio = self.devicePixelRatioF()
        for (pane, (axis, layers)), y, tall in zip(shown, ys, heights, strict=True):
            pane.place(QRectF(left, top, width, tall), left, below if pane is shown[-1][0] else 0)
            pane.axes["left"].crowded_ends = (pane is not shown[-1][0], pane is not shown[0][0])
            pane.draw(layers, Stage(figure.x, axis, x, y, int(width), int(tall), palette, ratio))
            top += tall + 2  # pyqtgraph draws each frame a pixel outside its view

    def _contents(self) -> list[tuple[Axis, tuple[Layer, ...]]]:
        assert self.figure
        strip = [(self.figure.strip.y, self.figure.strip.layers)] if self.figure.strip else []
        return [(self.figure.y, self.figure.layers), *strip]

    def _fitted_x(self) -> Range:
        assert self.figure
        layers = [layer for _, layers in self._contents() for layer in layers]
        return fitted_range(self.figure.x, layers, vertical=False)

    def _on_drag(self, field: str, text: str, gesture: object) -> None:
        self._has_loose_handle = True
        self._tell_of_drag(field, text, gesture)

    def _zoom(self, pane: Pane, x: Range | None, y: Range | None) -> None:
        if x and _is_usable(x):
            self._x_zoom = x
        if y and _is_usable(y):
            self._y_zooms[pane] = y
        self.redraw()
        self.zoom_changed.emit()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.redraw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            event.accept()
        else:
            event.ignore()  # it scrolls the page

    def keyPressEvent(self, event: QKeyEvent) -> None:
        view, key = self.panes[0].view, Qt.Key(event.key())
        seen = view.viewRect()
        if key in _ZOOMS:
            view.scale(_ZOOMS[key], seen.center())
        elif key in _PANS and self.is_zoomed:
            view.shift(QPointF(_PANS[key][0] * seen.width(), _PANS[key][1] * seen.height()) / 8)
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.reset_zoom()
        else:
            event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        mouse = event.position().toPoint()
        texts = (pane.read_out(self.mapToScene(mouse)) for pane in self.panes if pane.isVisible())
        text = "" if event.buttons() else "".join(texts)
        self.readout.setVisible(bool(text))
        self.readout.setText(text)
        self.readout.adjustSize()
        size = self.readout.size()
        fits = mouse.x() + 16 + size.width() < self.width()
        x = mouse.x() + 16 if fits else mouse.x() - 12 - size.width()
        self.readout.move(max(x, 0), min(mouse.y() + 12, self.height() - size.height()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.readout.hide()
