"""A report's table. It is as tall as its rows, up to a limit, so that the page scrolls."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QTableView

from app.report import Row, Table
from app.theme import colours
from app.widgets.answer import copy_button
from app.widgets.basics import button, column, emphasised, label, row, show_text, tooltip
from app.widgets.veil import Veil

MOST_ROWS_SHOWN = 24  # a longer table scrolls within itself, and its notes do not wrap
CELL_PADDING = (10, 24)  # the least, and what is used if there is room
MOST_COLUMN_PIXELS = 420
LEAST_NOTE_PIXELS = 160
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_DISPLAY, _TIP, _FONT, _INK, _GROUND = (
    role.value
    for role in (
        Role.DisplayRole,
        Role.ToolTipRole,
        Role.FontRole,
        Role.ForegroundRole,
        Role.BackgroundRole,
    )
)


class _Cells(QAbstractTableModel):
    """The table's columns, and a last one for the rows' notes."""

    def __init__(self, bold: QFont) -> None:
        super().__init__()
        self.columns: tuple[str, ...] = ()
        self.rows: list[Row] = []
        self._bold = bold

    def set_content(self, columns: tuple[str, ...], rows: list[Row]) -> None:
        if columns == self.columns and len(rows) == len(self.rows):  # keeps the selection
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(columns)))
        else:
            self.beginResetModel()
            self.columns, self.rows = columns, rows
            self.endResetModel()

    def text(self, number: int, place: int) -> str:
        entry = self.rows[number]
        if place == len(self.columns):
            return entry.note
        return entry.cells[place] if place < len(entry.cells) else ""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns) + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == _DISPLAY and orientation is Qt.Orientation.Horizontal:
            return (*self.columns, "")[section]
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == _DISPLAY:
            return self.text(index.row(), index.column())
        if role == _TIP:
            text = self.text(index.row(), index.column())
            return tooltip(text) if len(text) > 30 else None
        if role == _INK and index.column() == len(self.columns):
            return QColor(colours().muted)
        if role in (_FONT, _GROUND) and self.rows[index.row()].marked:
            if role == _GROUND:
                return QColor(colours().tint)
            return self._bold if index.column() < len(self.columns) else None
        return None


class _Grid(QTableView):
    def __init__(self, on_resized: Callable[[], None]) -> None:
        super().__init__()
        # Not at once: a layout that is resizing this grid would miss the change in its height.
        self._resized = QTimer(self, singleShot=True, interval=0)
        self._resized.timeout.connect(on_resized)
        self._bold = QFont(self.font())
        self._bold.setBold(True)
        self.cells = _Cells(self._bold)
        self.setModel(self.cells)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setDefaultAlignment(_LEFT)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(0)

    def _text_width(self, place: int) -> int:
        """From the longest texts: Qt's own way asks Python about every cell."""
        cells, plain, bold = self.cells, self.fontMetrics(), QFontMetrics(self._bold)
        texts = [cells.text(number, place) for number in range(len(cells.rows))]
        marked = [text for text, entry in zip(texts, cells.rows, strict=True) if entry.marked]
        widths = [
            metrics.horizontalAdvance(text)
            for metrics, group in ((plain, texts), (bold, marked))
            for text in sorted(group, key=len)[-MOST_ROWS_SHOWN:]
        ]
        widest = max([plain.horizontalAdvance(cells.columns[place]), *widths])
        return min(widest, MOST_COLUMN_PIXELS)

    def fit(self) -> bool:
        """Size the rows and columns, and say whether the notes have a place beside their rows."""
        cells = self.cells
        numbers, last = range(len(cells.rows)), len(cells.columns)
        is_long = len(cells.rows) > MOST_ROWS_SHOWN
        widths = [self._text_width(place) for place in range(last)]
        room = self.width() - 10 * is_long - sum(widths)
        tight, loose = CELL_PADDING
        has_notes = is_long or room - tight * last >= LEAST_NOTE_PIXELS
        least = LEAST_NOTE_PIXELS if has_notes and any(entry.note for entry in cells.rows) else 0
        padding = min(max((room - least) // (last or 1), tight), loose)
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width + padding)
        spare = room - padding * last
        self.setColumnWidth(last, note_width := max(spare, least) if has_notes else 0)
        self.setWordWrap(not is_long)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if is_long else policy.ScrollBarAlwaysOff
        )
        shown = numbers[:MOST_ROWS_SHOWN]
        for number in shown:
            note = cells.rows[number].note if has_notes and not is_long else ""
            wrapped = self.fontMetrics().boundingRect(
                0, 0, note_width - 10, 0, Qt.TextFlag.TextWordWrap, note or " "
            )
            self.setRowHeight(number, wrapped.height() + 8)
        height = self.horizontalHeader().sizeHint().height() + sum(map(self.rowHeight, shown))
        self.setFixedHeight(height + 10 * (spare < least))
        return has_notes

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._resized.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        lines: dict[int, list[str]] = {}
        for number, place in sorted((at.row(), at.column()) for at in self.selectedIndexes()):
            lines.setdefault(number, []).append(self.cells.text(number, place))
        QApplication.clipboard().setText(_tab_separated(lines.values()))


def _tab_separated(lines: Iterable[Iterable[str]]) -> str:
    return "\n".join(
        "\t".join(" ".join(cell.split()) for cell in line).rstrip("\t") for line in lines
    )


class TableView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._table = Table("", "", (), ())
        self._title = emphasised(label(wrap=True))
        self.grid = _Grid(self._fit)
        self.notes = label(role="muted", wrap=True)
        self._footnote = label(role="muted", wrap=True)
        self.more = button("", self._refresh, "link")
        self.more.setCheckable(True)
        self.copy = copy_button(self.text, "Copy the whole table, to paste into a spreadsheet.")
        header = row(self._title, self.more, self.copy)
        header.setStretchFactor(self._title, 1)
        layout = column(header, self.grid, self.notes, self._footnote, gap=4)
        layout.setContentsMargins(10, 6, 8, 8)
        self.setLayout(layout)
        self.veil = Veil(self)

    def text(self) -> str:
        rows = ((*entry.cells, entry.note) for entry in self._table.rows)
        return _tab_separated([self._table.columns, *rows])

    def show_table(self, table: Table) -> None:
        if table != self._table:
            self._table = table
            self._refresh()

    def _refresh(self) -> None:
        table, is_open = self._table, self.more.isChecked()
        self._title.setText(table.title)
        self.grid.setAccessibleName(table.title)
        show_text(self._footnote, table.footnote)
        rows = [entry for entry in table.rows if is_open or entry.marked or not entry.folded]
        self.more.setVisible(any(entry.folded and not entry.marked for entry in table.rows))
        self.more.setText("Show fewer" if is_open else f"Show {len(table.rows) - len(rows):,} more")
        self.grid.cells.set_content(table.columns, rows)
        self._fit()

    def _fit(self) -> None:
        """Notes with no room beside their rows stand under the table."""
        names: dict[str, list[str]] = {}
        for entry in () if self.grid.fit() else self.grid.cells.rows:
            if entry.note:
                names.setdefault(entry.note, []).append(entry.cells[0])
        show_text(self.notes, "\n".join(f"{'; '.join(names[note])}: {note}" for note in names))
