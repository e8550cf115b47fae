"""One framed set of axes with its layers: a figure's main plot, or the strip below it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt

from app.plots.axes import AxisLine
from app.plots.handles import HandleDrawing, OnDrag
from app.plots.layers import DRAWINGS, Drawing, Stage
from app.plots.scales import Range, coordinate_text
from app.report import Axis, Bars, Curve, Handle, Layer, Points
from app.theme import Colours

OnZoom = Callable[["Pane", Range | None, Range | None], None]
HOVER_PIXELS = 14
THIN_DRAG_PIXELS = 12  # a box thinner than this zooms along its length alone


def _key(layer: Layer) -> tuple[str, type, int]:
    return layer.id, type(layer), len(layer.at) if isinstance(layer, Handle) else 0


class _View(pg.ViewBox):  # type: ignore[misc]
    """Turns the mouse into requests for a range. It never changes its range by itself."""

    def __init__(self, on_zoom: Callable[[Range | None, Range | None], None]) -> None:
        super().__init__(enableMenu=False)
        self._on_zoom = on_zoom
        self.disableAutoRange()

    def scale(self, factor: float, centre: QPointF, *, vertical: bool = True) -> None:
        x, y = (
            (middle + (low - middle) * factor, middle + (high - middle) * factor)
            for (low, high), middle in zip(self.viewRange(), (centre.x(), centre.y()), strict=True)
        )
        self._on_zoom(x, y if vertical else None)

    def shift(self, by: QPointF) -> None:
        (left, right), (bottom, top) = self.viewRange()
        self._on_zoom(
            (left + by.x(), right + by.x()) if by.x() else None,
            (bottom + by.y(), top + by.y()) if by.y() else None,
        )

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        self.scale(0.998 ** event.delta(), self.mapSceneToView(event.scenePos()))
        event.accept()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        here = self.mapSceneToView(event.scenePos())
        is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.button() != Qt.MouseButton.LeftButton or is_shifted or axis is not None:
            self.rbScaleBox.hide()
            self.shift(self.mapSceneToView(event.lastScenePos()) - here)
        elif not event.isFinish():
            self.updateScaleBox(event.buttonDownPos(), event.pos())
        else:
            self.rbScaleBox.hide()
            box = QRectF(self.mapSceneToView(event.buttonDownScenePos()), here).normalized()
            pixels = event.scenePos() - event.buttonDownScenePos()
            self._on_zoom(
                (box.left(), box.right()) if abs(pixels.x()) > THIN_DRAG_PIXELS else None,
                (box.top(), box.bottom()) if abs(pixels.y()) > THIN_DRAG_PIXELS else None,
            )


class Pane(pg.GraphicsWidget):  # type: ignore[misc]
    """Not a PlotItem, whose hidden menus and control panel take longer to build than all else."""

    def __init__(self, on_zoom: OnZoom, on_drag: OnDrag) -> None:
        super().__init__()
        self._on_drag = on_drag
        self.view = _View(lambda x, y: on_zoom(self, x, y))
        self.view.setParentItem(self)
        self.axes = {side: AxisLine(side) for side in ("left", "bottom", "right", "top")}
        self.axes["right"].twin, self.axes["top"].twin = self.axes["left"], self.axes["bottom"]
        for axis in self.axes.values():
            axis.setParentItem(self)
            axis.linkToView(self.view)
        self.drawings: dict[tuple[str, type, int], Drawing] = {}
        self.layers: tuple[Layer, ...] = ()
        self.stage: Stage | None = None

    @property
    def is_dragging(self) -> bool:
        return any(drawing.gesture for drawing in self.drawings.values())

    def describe(self, x: Axis, y: Axis, colours: Colours, *, is_lowest: bool) -> None:
        self.axes["left"].describe(y, colours, labelled=True)
        self.axes["bottom"].describe(x, colours, labelled=is_lowest)
        self.axes["right"].describe(y, colours, labelled=False)
        self.axes["top"].describe(x, colours, labelled=False)

    def place(self, frame: QRectF, left: float, below: float) -> None:
        """Put the frame here, with so much room for the axes' labels outside it."""
        self.view.setGeometry(frame)
        self.axes["left"].setWidth(left)
        for side, rect in (
            ("left", QRectF(frame.left() - left, frame.top(), left, frame.height())),
            ("bottom", QRectF(frame.left(), frame.bottom(), frame.width(), below)),
            ("right", QRectF(frame.right(), frame.top(), 0, frame.height())),
            ("top", QRectF(frame.left(), frame.top(), frame.width(), 0)),
        ):
            self.axes[side].setGeometry(rect)

    def draw(self, layers: tuple[Layer, ...], stage: Stage) -> None:
        if self.stage is None or (stage.x, stage.y) != (self.stage.x, self.stage.y):
            self.view.setRange(xRange=stage.x, yRange=stage.y, padding=0)
        self.view.rbScaleBox.setPen(pg.mkPen(stage.colours.accent))
        self.view.rbScaleBox.setBrush(pg.mkBrush(stage.colours.accent + "30"))
        keys = [_key(layer) for layer in layers]
        for key in self.drawings.keys() - keys:
            if not self.drawings[key].gesture:  # never taken from under the mouse
                for item in self.drawings.pop(key).items:
                    self.view.removeItem(item)
        for depth, (key, layer) in enumerate(zip(keys, layers, strict=True)):
            if key not in self.drawings:
                self.drawings[key] = self._new_drawing(layer)
            drawing = self.drawings[key]
            drawing.draw(layer, stage)
            for item in drawing.items:
                is_on_top = item is drawing.caption or isinstance(layer, Handle)
                item.setZValue(depth + len(layers) * is_on_top)
        self.layers, self.stage = layers, stage
        self._hide_crowded_captions(stage)

    def read_out(self, scene_position: QPointF) -> str:
        """The values of the point under the mouse, or else the mouse's own coordinates."""
        if not (stage := self.stage) or not self.view.geometry().contains(scene_position):
            return ""
        mouse = self.view.mapSceneToView(scene_position)
        x, y, name, nearest = mouse.x(), mouse.y(), "", float(HOVER_PIXELS)
        for layer in self.layers:
            if isinstance(layer, Curve | Points | Bars) and layer.y.size:
                xs = (layer.lows + layer.highs) / 2 if isinstance(layer, Bars) else layer.x
                across = (xs - mouse.x()) * stage.width / (stage.x[1] - stage.x[0])
                up = (layer.y - mouse.y()) * stage.height / (stage.y[1] - stage.y[0])
                distances = np.nan_to_num(np.hypot(across, up), nan=np.inf)
                if distances[index := int(distances.argmin())] < nearest:
                    x, y, name, nearest = xs[index], layer.y[index], layer.label, distances[index]
        lines = [
            f"{axis.label}: {coordinate_text(axis, float(value))}".removeprefix(": ")
            for axis, value in ((stage.x_axis, x), (stage.y_axis, y))
        ]
        return "\n".join([name, *lines] if name else lines)

    def _new_drawing(self, layer: Layer) -> Drawing:
        if isinstance(layer, Handle):
            drawing: Drawing = HandleDrawing(len(layer.at), self._on_drag)
        else:
            drawing = DRAWINGS[type(layer)]()
        for item in drawing.items:
            self.view.addItem(item, ignoreBounds=True)
        return drawing

    def _hide_crowded_captions(self, stage: Stage) -> None:
        """Where two would overlap, as for 1σ and 2σ on a deep log axis, the later layer's stays."""
        taken: list[QRectF] = []
        for drawing in (self.drawings[_key(layer)] for layer in reversed(self.layers)):
            if (caption := drawing.caption) and caption.isVisible():
                size, at = caption.textItem.boundingRect().size(), caption.pos()
                x = (at.x() - stage.x[0]) / (stage.x[1] - stage.x[0]) * stage.width
                y = (stage.y[1] - at.y()) / (stage.y[1] - stage.y[0]) * stage.height
                corner = QPointF(
                    x - caption.anchor.x() * size.width(), y - caption.anchor.y() * size.height()
                )
                place = QRectF(corner, size).adjusted(0, 1, 0, -1)
                if any(place.intersects(other) for other in taken):
                    caption.hide()
                else:
                    taken.append(place)
