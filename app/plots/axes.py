"""A plot's axis, in the style of a journal: ticks inward, and the title at the far end."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetrics

from app.plots.scales import Range, ticks
from app.report import Axis
from app.theme import Colours

MOST_CATEGORY_PIXELS = 190
LEAST_TICK_PIXELS = 3.5


class AxisLine(pg.AxisItem):  # type: ignore[misc]
    """pyqtgraph's own log mode is not used: coordinates are log10 already, on a linear view."""

    def __init__(self, orientation: str) -> None:
        self._axis = Axis("")
        self._labels: dict[float, str] = {}
        self._look: object = None
        self.twin: AxisLine = self  # the labelled axis whose ticks this one repeats
        self.crowded_ends = (False, False)  # whether another pane adjoins, below and above
        super().__init__(orientation, maxTickLength=-6)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickAlpha=255, tickTextOffset=4, hideOverlappingLabels=False, maxTextLevel=0)
        self.setStyle(textFillLimits=[(0, 1.0)])

    @property
    def _is_vertical(self) -> bool:
        return self.orientation in ("left", "right")

    @property
    def _metrics(self) -> QFontMetrics:
        return QFontMetrics(self.font())

    def describe(self, axis: Axis, colours: Colours, *, labelled: bool) -> None:
        look = axis.label, axis.log, axis.categories, colours, labelled
        if look == self._look:
            return
        self._axis, self._look = axis, look
        self.setPen(colours.muted)
        self.setTextPen(colours.text)
        self.setStyle(showValues=labelled)
        self.setLabel(html.escape(axis.label) if labelled else "", color=colours.text)
        self.showLabel(labelled and bool(axis.label))
        line = self._metrics.height()
        if not self._is_vertical:
            self.setHeight((line + 5 + line * bool(axis.label)) if labelled else 0)
        elif not labelled:
            self.setWidth(0)
        self.resizeEvent()
        self.update()

    def width_needed(self, view: Range, pixels: float) -> int:
        """For a left axis: room for its tick labels over that view, and for its title."""
        labels = self._ticks(view, pixels)[1]
        widest = max(map(self._metrics.horizontalAdvance, labels), default=0)
        title = self._metrics.height() + 4 if self._axis.label else 0
        return 8 * -(-(widest + title + 8) // 8)  # in steps, so that a live plot does not jitter

    def _ticks(self, view: Range, pixels: float) -> tuple[list[float], list[str], list[float]]:
        line, axis = self._metrics.height(), self._axis
        if not axis.categories:
            return ticks(axis, view, pixels / (line * (1.8 if self._is_vertical else 4.2)))
        widest = min(
            max(map(self._metrics.horizontalAdvance, axis.categories)), MOST_CATEGORY_PIXELS
        )
        major, labels, _ = ticks(
            axis, view, pixels / (line - 2 if self._is_vertical else widest + 8)
        )
        elide = self._metrics.elidedText
        return major, [elide(text, Qt.TextElideMode.ElideRight, widest + 2) for text in labels], []

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[int, list[float]]]:
        if not low < high:
            return []
        twin, line = self.twin, self._metrics.height()
        # A label at the very edge would run into the adjoining pane's.
        clearance = (high - low) * 0.4 * line / size
        first = low + clearance if twin.crowded_ends[0] else -math.inf
        last = high - clearance if twin.crowded_ends[1] else math.inf
        for density in (1, 2):
            major, labels, minor = twin._ticks((low, high), max(size, 4 * line) * density)
            pairs = zip(major, labels, strict=True)
            self._labels = {at: text for at, text in pairs if first < at < last}
            if len(self._labels) > 1:
                break
        return [(1, major), (0, minor if len(minor) * LEAST_TICK_PIXELS < size else [])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._labels.get(value, "") for value in values]

    def resizeEvent(self, event: Any = None) -> None:
        self.picture = None
        if self.label is None:  # the axis is being torn down
            return
        title, size = self.label.boundingRect(), self.size()
        if self._is_vertical:
            spare = size.height() - title.width()
            self.label.setPos(QPointF(-4, title.width() + min(spare / 2, -4)))
        else:
            corner = QPointF(size.width() - title.width(), size.height() - title.height())
            self.label.setPos(corner + QPointF(4, 4))
