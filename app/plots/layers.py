"""A drawing for each kind of layer. Each keeps its pyqtgraph items, and updates them in place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPathItem

from app.plots.scales import Range, thinned
from app.report import Axis, Band, Bars, Curve, Ink, Note, Points, Rule
from app.theme import Colours
from engine.core.arrays import Floats

# Qt's smoothed, wide lines take time that grows faster than their number of points.
MOST_SMOOTH_POINTS = 600
FILL_ALPHA = 110
BAND_ALPHA = 75


@dataclass(frozen=True)
class Stage:
    """The view that layers are drawn for."""

    x_axis: Axis
    y_axis: Axis
    x: Range
    y: Range
    width: int
    height: int
    colours: Colours
    pixel_ratio: float  # pyqtgraph's pens are measured in the device's own pixels

    def colour(self, ink: Ink, alpha: int = 255) -> QColor:
        colour = QColor(self.colours.inks[ink])
        colour.setAlpha(alpha)
        return colour

    def pen(self, ink: Ink, width: float = 1.0, *, dashed: bool = False) -> QPen:
        pen: QPen = pg.mkPen(self.colour(ink), width=width * self.pixel_ratio)
        if dashed:
            pen.setDashPattern([4, 3])
        return pen

    def clipped_x(self, x: Floats) -> Floats:
        """Ends of bars, infinite ones included, brought to just outside the view."""
        return _clipped(x, self.x)

    def clipped_y(self, y: Floats) -> Floats:
        return _clipped(y, self.y)


def _clipped(values: Floats, view: Range) -> Floats:
    margin = 0.02 * (view[1] - view[0])
    return np.clip(values, view[0] - margin, view[1] + margin)


def _paired(first: Floats, second: Floats) -> Floats:
    return np.column_stack([first, second]).ravel()


class Drawing:
    def __init__(self) -> None:
        self.items: list[Any] = []
        self.caption: pg.TextItem | None = None
        self.gesture: object = None  # set while it is being dragged

    def draw(self, layer: Any, stage: Stage) -> None:
        raise NotImplementedError

    def _write(self, text: str, ink: Ink, at: QPointF, anchor: Range, stage: Stage) -> None:
        assert self.caption
        if self.caption.toPlainText() != text:
            self.caption.setText(text)
        self.caption.setColor(stage.colours.muted if ink is Ink.GREY else stage.colour(ink))
        self.caption.setAnchor(anchor)
        self.caption.setPos(at)
        is_in_view = stage.x[0] <= at.x() <= stage.x[1] and stage.y[0] <= at.y() <= stage.y[1]
        self.caption.setVisible(bool(text and is_in_view))

    def _add_caption(self) -> None:
        self.caption = pg.TextItem()
        self.caption.textItem.document().setDocumentMargin(0)
        self.items.append(self.caption)


class CurveDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self.items = [pg.PlotCurveItem()]

    def draw(self, layer: Curve, stage: Stage) -> None:
        kept = thinned(layer.x, layer.y, stage.x, stage.width)
        x, y = layer.x[kept], layer.y[kept]
        is_smooth = x.size <= MOST_SMOOTH_POINTS
        pen = stage.pen(layer.ink, 1.8, dashed=layer.dashed)
        self.items[0].setSegmentedLineMode("off" if is_smooth or layer.dashed else "on")
        self.items[0].setData(x, y, pen=pen, connect="finite", antialias=is_smooth)


class PointsDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self.items = [pg.PlotCurveItem(), _Dots()]

    def draw(self, layer: Points, stage: Stage) -> None:
        kept = thinned(layer.x, layer.y, stage.x, stage.width)
        x, y = layer.x[kept], layer.y[kept]
        ends = [np.zeros((2, 0))]
        if layer.y_bars:
            lower, upper = (stage.clipped_y(end[kept]) for end in layer.y_bars)
            ends.append(np.array([_paired(x, x), _paired(lower, upper)]))
        if layer.x_bars:
            lower, upper = (stage.clipped_x(end[kept]) for end in layer.x_bars)
            ends.append(np.array([_paired(lower, upper), _paired(y, y)]))
        pairs = np.hstack(ends).reshape(2, -1, 2)
        segments = pairs[:, np.isfinite(pairs).all(axis=(0, 2))].reshape(2, -1)
        bars, dots = self.items
        in_view = (stage.x[0] <= x) & (x <= stage.x[1])
        gaps = np.diff(np.sort(x[in_view])) * stage.width / (stage.x[1] - stage.x[0])
        spacing = float(np.median(gaps)) if gaps.size else stage.width
        # Crowded bars are faint, so that a curve through them can still be seen.
        is_clear = spacing > 3 or bool(stage.y_axis.categories)
        pen = stage.pen(layer.ink) if is_clear else pg.mkPen(stage.colour(layer.ink, 110))
        bars.setData(*segments, pen=pen, connect="pairs")
        shown = in_view & (stage.y[0] <= y) & (y <= stage.y[1])
        size = 8 if stage.y_axis.categories else float(np.clip(1.5 * spacing**0.45, 2, 7))
        dots.set_points(x[shown], y[shown], QPen(stage.colour(layer.ink), size))


class _Dots(pg.GraphicsObject):  # type: ignore[misc]
    """Round markers in one call to Qt. ScatterPlotItem spends Python time on every point."""

    def __init__(self) -> None:
        super().__init__()
        self.points = QPolygonF()
        self._pen = QPen()

    def set_points(self, x: Floats, y: Floats, pen: QPen) -> None:
        self.prepareGeometryChange()
        self.points = pg.functions.arrayToQPolygonF(x, y) if x.size else QPolygonF()
        self._pen = pen
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        self.update()

    def boundingRect(self) -> Any:
        return self.viewRect() or self.points.boundingRect()

    def paint(self, painter: Any, *_: object) -> None:
        in_pixels = painter.transform().map(self.points)
        painter.resetTransform()
        painter.setRenderHint(painter.RenderHint.Antialiasing, self._pen.widthF() > 2)
        painter.setPen(self._pen)
        painter.drawPoints(in_pixels)


class BarsDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self.items = [QGraphicsPathItem(), pg.PlotCurveItem()]
        self.items[0].setPen(QPen(Qt.PenStyle.NoPen))

    def draw(self, layer: Bars, stage: Stage) -> None:
        fill, outline = self.items
        base = float(stage.clipped_y(np.array(-np.inf if stage.y_axis.log else 0.0)))
        kept = thinned((layer.lows + layer.highs) / 2, layer.y, stage.x, stage.width // 2)
        lows, highs = stage.clipped_x(layer.lows[kept]), stage.clipped_x(layer.highs[kept])
        tops = np.nan_to_num(stage.clipped_y(layer.y[kept]), nan=base)
        # The outline comes down to the base only where there is a gap between bins.
        is_next = np.diff(np.arange(layer.y.size)[kept]) == 1
        gap = is_next & (np.abs(lows[1:] - highs[:-1]) > 1e-6 * (stage.x[1] - stage.x[0]))
        x = np.column_stack([lows, lows, highs, highs])
        y = np.column_stack([np.full_like(tops, base), tops, tops, np.full_like(tops, base)])
        corners = np.ones(x.shape, dtype=bool)
        corners[1:, 0] = corners[:-1, 3] = gap
        path = pg.arrayToQPath(x[corners], y[corners])
        fill.setPath(path)
        fill.setBrush(stage.colour(layer.ink, FILL_ALPHA))
        fill.setVisible(layer.filled)
        pen = stage.pen(layer.ink, 1.0 if layer.filled else 2.0)
        if tops.size > MOST_SMOOTH_POINTS / 2:
            pen.setWidth(1)
        outline.setData(x[corners], y[corners], pen=pen)


class BandDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self.items = [QGraphicsPathItem()]
        self.items[0].setPen(QPen(Qt.PenStyle.NoPen))

    def draw(self, layer: Band, stage: Stage) -> None:
        kept = thinned(layer.x, layer.upper, stage.x, stage.width // 2)
        x = layer.x[kept]
        lower, upper = stage.clipped_y(layer.lower[kept]), stage.clipped_y(layer.upper[kept])
        defined = np.concatenate([[False], np.isfinite(x + lower + upper), [False]])
        path = QPainterPath()
        for start, stop in np.flatnonzero(np.diff(defined)).reshape(-1, 2):
            around_x = np.concatenate([x[start:stop], x[start:stop][::-1]])
            around_y = np.concatenate([lower[start:stop], upper[start:stop][::-1]])
            path.addPolygon(pg.functions.arrayToQPolygonF(around_x, around_y))
        self.items[0].setPath(path)
        self.items[0].setBrush(stage.colour(layer.ink, BAND_ALPHA))


class RuleDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self.items = [pg.PlotCurveItem()]
        self._add_caption()

    def draw(self, layer: Rule, stage: Stage) -> None:
        across, along = (stage.x, stage.y) if layer.vertical else (stage.y, stage.x)
        line = self.items[0]
        line.setVisible(bool(across[0] <= layer.value <= across[1]))
        value = layer.value if across[0] <= layer.value <= across[1] else 2 * across[1] - across[0]
        ends = np.full(2, value), np.array(along)
        pen = stage.pen(layer.ink, dashed=bool(layer.label))
        line.setData(*(ends if layer.vertical else ends[::-1]), pen=pen)
        # The caption stands clear of the frame's ticks: beside an upright line, and on a level one.
        pixels = stage.height if layer.vertical else stage.width
        end = along[1] - (along[1] - along[0]) * 8 / pixels
        if layer.vertical:
            room = (across[1] - value) / (across[1] - across[0]) * stage.width
            fits = room > QFontMetrics(QFont()).horizontalAdvance(layer.label) + 12
            at, anchor = QPointF(value, end), (-0.05 if fits else 1.05, 0.0)
        else:
            at, anchor = QPointF(end, value), (1.0, 0.5)
        assert self.caption
        self.caption.fill = pg.mkBrush(None if layer.vertical else stage.colours.card)
        self._write(layer.label, layer.ink, at, anchor, stage)


class NoteDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self._add_caption()

    def draw(self, layer: Note, stage: Stage) -> None:
        across = (layer.x - stage.x[0]) / (stage.x[1] - stage.x[0])
        up = (layer.y - stage.y[0]) / (stage.y[1] - stage.y[0])
        anchor = 1.08 if across > 0.55 else -0.08, 0.0 if up > 0.9 else 1.0 if up < 0.15 else 0.5
        at = QPointF(layer.x, layer.y) if np.isfinite(across + up) else QPointF()
        self._write(layer.text * bool(np.isfinite(across + up)), layer.ink, at, anchor, stage)


DRAWINGS: dict[type, type[Drawing]] = {
    Curve: CurveDrawing,
    Points: PointsDrawing,
    Bars: BarsDrawing,
    Band: BandDrawing,
    Rule: RuleDrawing,
    Note: NoteDrawing,
}
