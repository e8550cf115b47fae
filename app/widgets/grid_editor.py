"""The editor of a table of row specs: a grid, as in a spreadsheet."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from app.draft import Draft
from app.theme import colours
from app.widgets.basics import ComboBox, button, column, leave_undo_to_document, row, tooltip
from app.widgets.editors import Editor, Entries, as_text
from engine.core.spec import Field, Spec

Index = QModelIndex | QPersistentModelIndex
Cells = Mapping[str, str]  # one row's text by column; an absent cell takes its default
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_ROWS_MEASURED = 20
_CELL_PADDING = 8


def _cells(entry: Spec | Cells) -> Cells:
    if not isinstance(entry, Spec):
        return entry
    return {field.name: text for field in entry.inputs() if (text := entry.text_at(field.name))}


class _Rows(QAbstractTableModel):
    """Rows stay specs until they are edited, so an edit revalidates one row and not a thousand."""

    def __init__(self, row_type: type[Spec], on_edit: Callable[[list[Any]], None]) -> None:
        super().__init__()
        self.row_type, self.columns, self._on_edit = row_type, list(row_type.inputs()), on_edit
        self.rows: list[Spec | Cells] = []
        self.errors: dict[tuple[int, str], str] = {}

    def set_rows(self, rows: list[Spec | Cells]) -> None:
        if len(rows) != len(self.rows):
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        else:
            self.rows = rows
            self.repaint()

    def repaint(self) -> None:
        self.dataChanged.emit(
            self.index(0, 0), self.index(len(self.rows) - 1, self.columnCount() - 1)
        )

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return str(section + 1) if role == Role.DisplayRole else None
        about = self.columns[section].input
        if role == Role.DisplayRole:
            return f"{about.label} [{about.unit}]" if about.unit else about.label
        return tooltip(about.help) if role == Role.ToolTipRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        field, entry = self.columns[index.column()], self.rows[index.row()]
        if role in (Role.DisplayRole, Role.EditRole, Role.ForegroundRole):
            name = field.name
            text = entry.text_at(name) if isinstance(entry, Spec) else entry.get(name, "")
            if role == Role.ForegroundRole:
                return None if text else QColor(colours().muted)
            if role == Role.EditRole:
                return text
            return field.input.choices.get(text, text) or self._placeholder(field)
        if error := self.errors.get((index.row(), field.name)):
            if role == Role.BackgroundRole:
                return QColor(colours().bad_ground)
            return tooltip(error) if role == Role.ToolTipRole else None
        return None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        if value != self.data(index, Role.EditRole):
            self.write({(index.row(), index.column()): str(value)})
        return True

    def write(self, texts: Mapping[tuple[int, int], str]) -> None:
        """Change cells as one step, adding rows as needed."""
        rows = [*self.rows, *({} for _ in range(len(self.rows), max(texts)[0] + 1))]
        for (number, place), text in texts.items():
            cells = {**_cells(rows[number]), self.columns[place].name: text.strip()}
            rows[number] = {name: cell for name, cell in cells.items() if cell}
        self._on_edit(rows)

    def _placeholder(self, field: Field) -> str:
        default = None if field.required else self.row_type.model_fields[field.name].default
        return field.input.blank or as_text(default)


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._columns = rows.columns

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        field = self._columns[index.column()]
        choices = {"True": "True", "False": "False"} if field.annotation is bool else {}
        if choices := {**choices, **field.input.choices}:
            combo = ComboBox()
            combo.setParent(parent)
            for value, text in choices.items():
                combo.addItem(text, str(value))
            combo.activated.connect(lambda: self.commitData.emit(combo))
            return combo
        editor = super().createEditor(parent, option, index)
        leave_undo_to_document(editor)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, ComboBox):
            editor.setCurrentIndex(max(editor.findData(index.data(Role.EditRole)), 0))
        else:
            super().setEditorData(editor, index)

    def setModelData(self, editor: QWidget, model: Any, index: Index) -> None:
        if isinstance(editor, ComboBox):
            model.setData(index, editor.currentData())
        else:
            super().setModelData(editor, model, index)


class _Grid(QTableView):
    def __init__(self, rows: _Rows, paste_table: Callable[[], None]) -> None:
        super().__init__()
        self._rows, self._paste_table = rows, paste_table
        self.setModel(rows)
        self.setItemDelegate(_CellDelegate(rows))
        self.setProperty("role", "grid")
        self.setTabKeyNavigation(False)  # Tab leaves the grid; arrows move within it
        self.setWordWrap(False)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        rows.modelReset.connect(self._fit_columns)
        rows.dataChanged.connect(self._fit_columns)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.setFixedHeight(11 * self.verticalHeader().defaultSectionSize())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Each column has room for its title, and the rest goes first to cells that need it."""
        rows, measure = self._rows, self.fontMetrics().horizontalAdvance
        titles, lacking = [], []
        for place in range(rows.columnCount()):
            cells = (
                rows.index(number, place) for number in range(rows.rowCount())[:_ROWS_MEASURED]
            )
            title = measure(rows.headerData(place, Qt.Orientation.Horizontal))
            titles.append(title + _CELL_PADDING)
            lacking.append(max([title, *(measure(cell.data()) for cell in cells)]) - title)
        spare = max(self.viewport().width() - sum(titles), 0)
        share = min(spare / (sum(lacking) or 1), 1)
        padding = max(spare - sum(lacking), 0) // len(titles)
        for place, (title, lack) in enumerate(zip(titles, lacking, strict=True)):
            self.setColumnWidth(place, title + int(share * lack) + padding)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = QKeySequence.StandardKey
        selected = [(index.row(), index.column()) for index in self.selectedIndexes()]
        if event.matches(keys.Paste) and selected:
            self._paste(min(selected))
        elif event.matches(keys.Paste):
            self._paste_table()
        elif event.matches(keys.Copy) and selected:
            lines: dict[int, list[str]] = {}
            for number, place in sorted(selected):
                lines.setdefault(number, []).append(
                    self._rows.index(number, place).data(Role.EditRole)
                )
            QApplication.clipboard().setText("\n".join(map("\t".join, lines.values())))
        elif event.matches(keys.Delete) and selected:
            self._rows.write(dict.fromkeys(selected, ""))
        else:
            super().keyPressEvent(event)

    def _paste(self, corner: tuple[int, int]) -> None:
        """A block narrower than the table lands on the selected cell; else it is the new table."""
        block = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
        width, room = max(map(len, block), default=0), self._rows.columnCount() - corner[1]
        if not block or width > room or (corner == (0, 0) and width == room):
            self._paste_table()
        else:
            self._rows.write(
                {
                    (corner[0] + down, corner[1] + across): text
                    for down, line in enumerate(block)
                    for across, text in enumerate(line)
                }
            )


class GridEditor(Editor):
    is_wide = True

    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        super().__init__(path, field, entries)
        assert field.row_type
        self._shown: object = None
        self.rows = _Rows(field.row_type, lambda rows: entries.enter(path, rows))
        self.control = self.grid = _Grid(self.rows, self._paste)
        buttons = row(
            button("Add row", self._add_row),
            button("Remove", self._remove_rows, tip="Remove the selected rows."),
            None,
            button("Open…", self._choose_file, tip="Replace the table with a file's."),
            button("Paste", self._paste, tip="Replace the table with the clipboard's."),
            gap=6,
        )
        self.widget = QWidget()
        self.widget.setLayout(column(self.grid, buttons, gap=6))

    def show(self, draft: Draft) -> None:
        value = draft.value(self.path)
        if value is not self._shown:
            self._shown = value
            self.rows.set_rows(list(value or ()))

    def mark(self, errors: Mapping[str, str]) -> str:
        labels = {field.name: field.input.label for field in self.rows.columns}
        cells: dict[tuple[int, str], str] = {}
        messages = []
        for path, error in errors.items():
            number, _, name = path.removeprefix(self.path).lstrip(".").partition(".")
            if number.isdigit():
                cells |= {(int(number), each): error for each in ([name] if name else labels)}
                place = f", {labels[name]}" if name in labels else ""
                messages.append(f"Row {int(number) + 1}{place}: {error}")
            else:
                hint = "" if self.rows.rows else ". Add a row, paste some, or open a file."
                messages.append(error + hint)
        if cells != self.rows.errors:
            self.rows.errors = cells
            self.rows.repaint()
        return "\n".join(messages)

    def _add_row(self) -> None:
        self.entries.enter(self.path, [*self.rows.rows, {}])
        self.grid.setCurrentIndex(self.rows.index(self.rows.rowCount() - 1, 0))
        self.grid.setFocus()

    def _remove_rows(self) -> None:
        if removed := {index.row() for index in self.grid.selectedIndexes()}:
            kept = [entry for number, entry in enumerate(self.rows.rows) if number not in removed]
            self.entries.enter(self.path, kept)
            self.grid.setCurrentIndex(self.rows.index(min(*removed, len(kept) - 1), 0))

    def _paste(self) -> None:
        self.entries.paste(self.path, QApplication.clipboard().text())
