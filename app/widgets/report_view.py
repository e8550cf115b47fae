"""A report on screen, in reading order. Its widgets are kept by id and updated in place."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from app.report import Figure, FollowUp, Report, Table
from app.widgets.answer import AnswerView, Notice
from app.widgets.basics import GAP, button, clear, column
from app.widgets.flow import FlowLayout
from app.widgets.table import TableView
from app.widgets.veil import Veil

if TYPE_CHECKING:
    from app.plots.figure import FigureView

# The height of a row of figures is its share of what the answer leaves, within these bounds.
ANSWER_PIXELS = 112
ROW_PIXELS = (215, 380)
STRIP_WEIGHT = 1.25
CATEGORY_PIXELS = 19
SCROLL_BAR_PIXELS = 10
Piece = TypeVar("Piece", Figure, Table)


def _with_awaited(new: tuple[Piece, ...], earlier: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """The new figures or tables, with the earlier ones that they lack left in their places."""
    pieces, place = list(new), 0
    for piece in earlier:
        ids = [each.id for each in pieces]
        if piece.id in ids:
            place = ids.index(piece.id)
        else:
            pieces.insert(place, piece)
        place += 1
    return tuple(pieces)


def _rows(figures: tuple[Figure, ...]) -> list[list[Figure]]:
    rows: list[list[Figure]] = []
    for figure in figures:
        if rows and len(rows[-1]) == 1 and not (figure.wide or rows[-1][0].wide):
            rows[-1].append(figure)
        else:
            rows.append([figure])
    return rows


class ReportView(QWidget):
    def __init__(
        self,
        on_drag: Callable[[str, str, object], None],
        on_follow_up: Callable[[FollowUp], None],
    ) -> None:
        super().__init__()
        self._on_drag, self._on_follow_up = on_drag, on_follow_up
        self.report: Report | None = None
        self._laid_out: tuple[tuple[Figure, ...], tuple[Table, ...]] = (), ()
        self.figures: dict[str, FigureView] = {}
        self.tables: dict[str, TableView] = {}
        self._arrangement: object = None
        self._undrawn: dict[str, Figure] = {}
        self.problem = Notice()
        self.answer = AnswerView()
        self.problem.hide()
        self.answer.hide()
        self._figure_grid = QGridLayout()
        self._figure_grid.setSpacing(GAP)
        for place in range(2):
            self._figure_grid.setColumnStretch(place, 1)
        self._table_column = column()
        self.follow_ups = FlowLayout(GAP)
        self._content = QWidget()
        self._content.setLayout(
            column(self.answer, self._figure_grid, self._table_column, self.follow_ups, None)
        )
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setWidget(self._content)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        above = column(self.problem)
        above.setContentsMargins(0, 0, SCROLL_BAR_PIXELS, 0)
        self.setLayout(column(above, self.scroller))
        self._veil = Veil(self.scroller)
        # One figure to a turn of the event loop, so that keys and the mouse get in between.
        self._draw = QTimer(self, singleShot=True, interval=1)
        self._draw.timeout.connect(self._draw_next)

    @property
    def is_drawn(self) -> bool:
        return not self._draw.isActive()

    @property
    def is_stale(self) -> bool:
        """Whether the report belongs to inputs other than those in the form."""
        return self._veil.is_down

    def set_stale(self, is_stale: bool) -> None:
        self._veil.set_down(is_stale)
        self.answer.copy.setEnabled(not is_stale)
        if not is_stale and self.is_drawn:
            for view in self.figures.values():
                view.canvas.place_handles()

    def reset_zoom(self) -> None:
        for view in self.figures.values():
            view.canvas.reset_zoom()

    def show_report(self, report: Report) -> None:
        earlier, self.report = self.report, report
        self.answer.show_answer(report.answer, report.checks)
        self.answer.show()
        # Those that are still waiting keep their turn, so that none is starved.
        figures = {figure.id: figure for figure in report.figures}
        self._undrawn = {name: figures[name] for name in self._undrawn if name in figures} | figures
        self._lay_out(
            _with_awaited(report.figures, self._laid_out[0]),
            _with_awaited(report.tables, self._laid_out[1]),
        )
        labels = [each.label for each in report.follow_ups]
        if not earlier or labels != [each.label for each in earlier.follow_ups]:
            clear(self.follow_ups)
            for number, text in enumerate(labels):
                self.follow_ups.addWidget(button(f"{text} →", partial(self._follow, number)))

    def drop_awaited(self) -> None:
        """Figures and tables that a report lacks stay, dimmed, so that the page does not jump while
        they are recalculated. Call this once no more is coming."""
        if (report := self.report) and (len(report.figures), len(report.tables)) != tuple(
            map(len, self._laid_out)
        ):
            self._lay_out(report.figures, report.tables)

    def _lay_out(self, figures: tuple[Figure, ...], tables: tuple[Table, ...]) -> None:
        assert self.report
        self._laid_out = figures, tables
        self._draw.start()
        self._show_tables(tables)
        for name, figure in self.figures.items():
            figure.veil.set_down(all(each.id != name for each in self.report.figures))
        for name, table in self.tables.items():
            table.veil.set_down(all(each.id != name for each in self.report.tables))
            table.copy.setEnabled(not table.veil.is_down)

    def _follow(self, number: int) -> None:
        if self.report and not self.is_stale:
            self._on_follow_up(self.report.follow_ups[number])

    def _show_tables(self, tables: tuple[Table, ...]) -> None:
        for name in self.tables.keys() - {table.id for table in tables}:
            self.tables[name].hide()
        for place, table in enumerate(tables):
            if table.id not in self.tables:
                self.tables[table.id] = TableView()
                self._arrangement = None
            view = self.tables[table.id]
            if self._table_column.indexOf(view) != place:
                self._table_column.removeWidget(view)
                self._table_column.insertWidget(place, view)
            view.show_table(table)
            view.show()

    def _draw_next(self) -> None:
        from app.plots.figure import FigureView  # pyqtgraph loads after the answer is on screen

        figure = self._undrawn.pop(next(iter(self._undrawn), ""), None)
        if self._undrawn:
            self._draw.start()
        if figure and figure.id not in self.figures:
            self.figures[figure.id] = FigureView(self._on_drag)
        self._arrange()
        if figure:
            self.figures[figure.id].show_figure(figure)

    def _arrange(self) -> None:
        rows = _rows(self._laid_out[0])
        weights = [STRIP_WEIGHT if any(each.strip for each in row) else 1.0 for row in rows]
        room = self.height() - ANSWER_PIXELS - GAP * len(rows)
        if len(rows) == 1 and self._laid_out[1]:
            room = room * 6 // 10  # the first table shows too
        unit = min(max(room / (sum(weights[:2]) or 1), ROW_PIXELS[0]), ROW_PIXELS[1])
        places = {}
        for number, (row, weight) in enumerate(zip(rows, weights, strict=True)):
            categories = min(max(len(each.y.categories) for each in row), 40)
            height = max(round(unit * weight), 80 + CATEGORY_PIXELS * categories)
            for place, figure in enumerate(row):
                if figure.id in self.figures:
                    places[figure.id] = (number, place, 2 // len(row), height)
        if places == self._arrangement:
            return
        self._arrangement = places
        for name, view in self.figures.items():
            self._figure_grid.removeWidget(view)
            if name in places:
                number, place, span, height = places[name]
                view.setFixedHeight(height)
                self._figure_grid.addWidget(view, number, place, 1, span)
            view.setVisible(name in places)
        stops: list[QWidget] = [self.answer.copy, *(self.figures[name].canvas for name in places)]
        for table in self.tables.values():
            stops += [table.more, table.copy, table.grid]
        for first, second in pairwise(stops):
            self.setTabOrder(first, second)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()
