"""An analysis's form, derived from its spec's fields and its panel's layout."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from app.draft import Draft, is_within
from app.panels.panel import Panel
from app.widgets.basics import button, column, label, row, sentence, show_text, tooltip
from app.widgets.editors import (
    AlternativeEditor,
    ChoiceEditor,
    DataEditor,
    Editor,
    Entries,
    SwitchEditor,
    TextEditor,
)
from app.widgets.grid_editor import GridEditor
from engine.core.spec import Field

LABEL_CHARACTERS = 15  # longer labels wrap


def _editor_type(field: Field) -> type[Editor]:
    if field.row_type:
        return GridEditor
    if field.alternatives:
        return AlternativeEditor
    if field.input.read or field.input.paste:
        return DataEditor
    if field.annotation is bool:
        return SwitchEditor
    return ChoiceEditor if field.input.choices else TextEditor


class _Line:
    """A field's label, editor and unit, with room for a message below."""

    def __init__(self, editor: Editor, grid: QGridLayout, is_folded: bool) -> None:
        about = editor.field.input
        self.editor, self.is_folded = editor, is_folded
        self.title = label(about.label, wrap=True)
        self.title.setMinimumHeight(self.title.fontMetrics().height() + 11)
        self.unit = label(role="muted")
        self.message = label(role="error", wrap=True)
        self.body = QWidget()
        self.body.setLayout(row(editor.widget, self.unit, gap=6))
        for widget in (self.title, editor.widget):
            widget.setToolTip(tooltip(about.help))
        editor.control.setAccessibleName(about.label)
        editor.control.setAccessibleDescription(about.help)
        number = grid.rowCount()
        if editor.is_wide:
            grid.addWidget(self.title, number, 0, 1, 2)
            grid.addWidget(self.body, number + 1, 0, 1, 2)
        else:
            grid.addWidget(self.title, number, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(self.body, number, 1)
        grid.addWidget(self.message, number + 2, 0, 1, 2)

    def set_visible(self, visible: bool) -> None:
        self.title.setVisible(visible)
        self.body.setVisible(visible)
        self.message.setVisible(visible and bool(self.message.text()))


class FormView(QWidget):
    rearranged = Signal()

    def __init__(self, panel: Panel[Any], entries: Entries) -> None:
        super().__init__()
        self._form, self._entries = panel.form, entries
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(6)
        self._grid.setHorizontalSpacing(8)
        self._grid.setColumnStretch(1, 1)
        self.setLayout(column(self._grid, None))
        # Each line is known by its path, and by the alternatives that must be chosen to show it.
        self._lines: list[tuple[_Line, dict[str, str]]] = []
        self._current: dict[str, _Line] = {}
        fields = {field.name: field for field in panel.spec_type.inputs()}
        for name in panel.form.main:
            self._add(name, fields[name], {}, is_folded=False)
        self.more = button("▸ More", self._fold, "link")
        self.more.setCheckable(True)
        self._grid.addWidget(self.more, self._grid.rowCount(), 0, 1, 2, Qt.AlignmentFlag.AlignLeft)
        for name in panel.form.more:
            self._add(name, fields[name], {}, is_folded=True)
        metrics = self.fontMetrics()
        widest = max(metrics.horizontalAdvance(line.title.text()) for line, _ in self._lines)
        width = min(widest + 4, LABEL_CHARACTERS * metrics.horizontalAdvance("n"))
        for line, _ in self._lines:
            if not line.editor.is_wide:
                line.title.setFixedWidth(width)
        for first, second in pairwise(self._in_tab_order()):
            self.setTabOrder(first, second)

    @property
    def editors(self) -> dict[str, Editor]:
        """Those that apply to the draft last shown, folded or not, by path."""
        return {path: line.editor for path, line in self._current.items()}

    @property
    def has_grid(self) -> bool:
        shown = (line for line in self._current.values() if not line.body.isHidden())
        return any(line.editor.is_wide for line in shown)

    def message(self, path: str) -> str:
        return self._current[path].message.text()

    def show_draft(self, draft: Draft) -> None:
        self._current = {
            line.editor.path: line
            for line, choices in self._lines
            if all(draft.kind(path) == kind for path, kind in choices.items())
            and self._form.shows(draft.spec, line.editor.path)
        }
        for path, line in self._current.items():
            line.editor.show(draft)
            show_text(line.unit, self._form.unit(draft.spec, path) or line.editor.field.input.unit)
        self._fold()

    def mark(self, errors: Mapping[str, str]) -> list[str]:
        """Show each error at its field. Returns those that have no field on show."""
        placed: dict[str, dict[str, str]] = {path: {} for path in self._current}
        homeless = []
        for at, error in errors.items():
            if owners := [path for path in placed if is_within(at, path)]:
                placed[max(owners, key=len)][at] = error
            else:
                homeless.append(error)
        for path, line in self._current.items():
            if (message := sentence(line.editor.mark(placed[path]))) != line.message.text():
                line.message.setText(message)
                self.more.setChecked(self.more.isChecked() or (line.is_folded and bool(message)))
                self._fold()
        return homeless

    def _add(self, path: str, field: Field, choices: dict[str, str], is_folded: bool) -> None:
        editor = _editor_type(field)(path, field, self._entries)
        self._lines.append((_Line(editor, self._grid, is_folded), choices))
        for kind, spec_type in field.alternatives.items():
            for inner in spec_type.inputs():
                self._add(f"{path}.{inner.name}", inner, {**choices, path: kind}, is_folded)

    def _fold(self) -> None:
        is_open = self.more.isChecked()
        self.more.setText("▾ More" if is_open else "▸ More")
        self.more.setVisible(any(line.is_folded for line in self._current.values()))
        for line, _ in self._lines:
            applies = self._current.get(line.editor.path) is line
            line.set_visible(applies and (is_open or not line.is_folded))
        self.rearranged.emit()

    def _in_tab_order(self) -> Iterator[QWidget]:
        for is_folded in (False, True):
            if is_folded:
                yield self.more
            for line, _ in self._lines:
                if line.is_folded == is_folded:
                    editor = line.editor
                    inner = editor.widget.findChildren(type(self.more))
                    yield from dict.fromkeys([editor.control, *inner])
