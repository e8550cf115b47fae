"""Lines on a plot that can be dragged to edit a field."""

from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import Qt

from app.plots.layers import Drawing, Stage
from app.plots.scales import dragged_value
from app.report import Handle
from app.widgets.basics import tooltip
from engine.core.quantities import number_text

OnDrag = Callable[[str, str, object], None]  # the field, its new text, and the gesture


class HandleDrawing(Drawing):
    def __init__(self, ends: int, on_drag: OnDrag) -> None:
        super().__init__()
        self._on_drag = on_drag
        self._values: list[float] = []
        for _ in range(ends):
            line = pg.InfiniteLine(movable=True)
            line.addMarker("<|>", position=0.88, size=9)
            line.setCursor(Qt.CursorShape.SizeHorCursor)
            line.sigDragged.connect(self._dragged)
            line.sigPositionChangeFinished.connect(self._released)
            self.items.append(line)

    def draw(self, layer: Handle, stage: Stage) -> None:
        self._field, self._stage = layer.field, stage
        if self.gesture:  # the mouse, not a result that lags behind it, says where the line is
            return
        self._values = [float(f"{10**at if stage.x_axis.log else at:.12g}") for at in layer.at]
        for line, at in zip(self.items, layer.at, strict=True):
            line.setPen(stage.colours.accent, width=stage.pixel_ratio)
            line.setHoverPen(stage.colours.accent, width=3 * stage.pixel_ratio)
            line.setToolTip(tooltip(f"{layer.label or 'Handle'}: drag to change"))
            line.setPos(at)

    def _dragged(self, line: pg.InfiniteLine) -> None:
        self.gesture = self.gesture or object()
        stage = self._stage
        per_pixel = (stage.x[1] - stage.x[0]) / stage.width
        line.setPos(min(max(line.value(), stage.x[0]), stage.x[1]))
        self._values[self.items.index(line)] = dragged_value(stage.x_axis, line.value(), per_pixel)
        self._send()

    def _send(self) -> None:
        if len(set(self._values)) == len(self._values):
            text = ":".join(map(number_text, sorted(self._values)))
            self._on_drag(self._field, text, self.gesture)

    def _released(self) -> None:
        if self.gesture:
            self._send()
        self.gesture = None
