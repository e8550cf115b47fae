"""A figure's card: its title and legend above the plot, where they hide no data."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from app.plots.canvas import Canvas
from app.plots.handles import OnDrag
from app.plots.layers import BAND_ALPHA, FILL_ALPHA
from app.report import Band, Bars, Curve, Figure, Ink, Points
from app.theme import colours
from app.widgets.basics import button, clear, column, emphasised, label, tooltip
from app.widgets.flow import FlowLayout
from app.widgets.veil import Veil

HINT = (
    "Drag a box to zoom, or hold Ctrl and turn the wheel. Shift-drag pans. Double-click resets.\n"
    "From the keyboard: + and − zoom, the arrows pan, and 0 resets."
)
SWATCH_PIXELS = 22
Key = tuple[str, Ink, str]  # a legend entry's text, ink and shape


def _legend(figure: Figure) -> list[Key]:
    keys = []
    for layer in (*figure.layers, *(figure.strip.layers if figure.strip else ())):
        if isinstance(layer, Curve | Points | Bars | Band) and layer.label:
            shape = type(layer).__name__
            if isinstance(layer, Bars) and not layer.filled:
                shape = Curve.__name__
            elif isinstance(layer, Curve) and layer.dashed:
                shape = "Dashes"
            keys.append((layer.label, layer.ink, shape))
    return list(dict.fromkeys(keys))


class _LegendEntry(QWidget):
    def __init__(self, key: Key) -> None:
        super().__init__()
        self._text, self._ink, self._shape = key

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(SWATCH_PIXELS + metrics.horizontalAdvance(self._text) + 1, metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, middle = QColor(colours().inks[self._ink]), self.height() / 2
        with QPainter(self) as painter:
            painter.setPen(QColor(colours().muted))
            text_place = self.rect().adjusted(SWATCH_PIXELS, 0, 0, 0)
            painter.drawText(text_place, Qt.AlignmentFlag.AlignVCenter, self._text)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._shape == Points.__name__:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(ink)
                painter.drawEllipse(QPointF(12, middle), 3, 3)
            elif self._shape in (Bars.__name__, Band.__name__):
                ink.setAlpha(FILL_ALPHA if self._shape == Bars.__name__ else BAND_ALPHA)
                painter.fillRect(QRectF(3, middle - 4.5, 14, 9), ink)
            else:
                pen = QPen(ink, 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
                if self._shape == "Dashes":
                    pen.setDashPattern([2.25, 1.25])
                painter.setPen(pen)
                painter.drawLine(QPointF(1, middle), QPointF(17, middle))


class FigureView(QFrame):
    def __init__(self, on_drag: OnDrag) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.canvas = Canvas(on_drag)
        self._heading: tuple[str, list[Key]] | None = None
        self._header = FlowLayout(gap=12)
        layout = column(self._header, self.canvas, gap=0)
        layout.setContentsMargins(10, 7, 4, 4)
        layout.setStretchFactor(self.canvas, 1)
        self.setLayout(layout)
        self.veil = Veil(self)
        self.reset = button("Reset zoom", self.canvas.reset_zoom)
        self.reset.setParent(self.canvas)
        self.reset.hide()
        self.canvas.zoom_changed.connect(self._place_reset)

    def show_figure(self, figure: Figure) -> None:
        if (heading := (figure.title, _legend(figure))) != self._heading:
            self._heading = heading
            clear(self._header)
            title = emphasised(label(figure.title))
            title.setToolTip(tooltip(HINT))
            for widget in (title, *map(_LegendEntry, heading[1])):
                self._header.addWidget(widget)
            self.canvas.setAccessibleName(figure.title)
        self.canvas.show_figure(figure)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() is QEvent.Type.Resize:
            self._place_reset()
        return handled

    def _place_reset(self) -> None:
        self.reset.setVisible(self.canvas.is_zoomed)
        if self.canvas.is_zoomed:
            self.reset.adjustSize()
            self.reset.move(self.canvas.width() - self.reset.width() - 26, 16)
