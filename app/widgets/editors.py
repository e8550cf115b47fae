"""An editor for each kind of field. Each shows a draft, and reports what is entered."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QWidget,
)

from app.draft import Draft
from app.widgets.basics import (
    ComboBox,
    ElidedLabel,
    button,
    column,
    emphasised,
    label,
    leave_undo_to_document,
    restyle,
    row,
    show_text,
    tooltip,
)
from engine.core.dataset import Dataset
from engine.core.quantities import number_text
from engine.core.spec import Field


class Entries(Protocol):
    """Where editors send what the user does."""

    def enter(self, path: str, value: object, gesture: object = None) -> None: ...

    def switch(self, path: str, kind: str) -> None: ...

    def open_file(self, path: str, file: Path) -> None: ...

    def paste(self, path: str, text: str) -> None: ...


def as_text(value: object) -> str:
    if value is None:
        return ""
    return number_text(value) if isinstance(value, float) else str(value)


class Editor:
    """`widget` goes in the form, and `control` takes the keyboard."""

    widget: QWidget
    control: QWidget
    is_wide = False  # stands under its label, across the form

    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        self.path, self.field, self.entries = path, field, entries

    def show(self, draft: Draft) -> None:
        raise NotImplementedError

    def mark(self, errors: Mapping[str, str]) -> str:
        """Mark the errors, given by path, and return the message to print below the editor."""
        restyle(self.control, "invalid", bool(errors))
        return next(iter(errors.values()), "")

    def _choose_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self.widget, f"Open {self.field.input.label.lower()}")
        if name:
            self.entries.open_file(self.path, Path(name))


class TextEditor(Editor):
    """Typed text, with a list of suggestions if the field has any."""

    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        super().__init__(path, field, entries)
        self._labels = field.input.suggestions
        if self._labels and field.input.blank:  # the list offers the way back to it
            self._labels = {"": field.input.blank, **self._labels}
        self._values = {text: value for value, text in self._labels.items()}
        self._gesture = object()
        self._entered: str | None = None
        self.widget = self.control = self.line = QLineEdit()
        if self._labels:
            self.widget = self.control = combo = ComboBox()
            combo.setLineEdit(self.line)
            combo.setCompleter(None)  # type: ignore[arg-type]
            combo.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            combo.addItems(list(self._values))
            combo.textActivated.connect(self._on_picked)
            leave_undo_to_document(combo)
        self.line.setPlaceholderText(field.input.blank)
        leave_undo_to_document(self.line)
        self.line.textEdited.connect(self._on_typed)
        self.line.editingFinished.connect(self._end_gesture)
        self.line.selectionChanged.connect(self._on_selection)

    def show(self, draft: Draft) -> None:
        value = as_text(draft.value(self.path))
        if value != self._entered:
            self._entered = value
            text = self._labels.get(value, value)
            if isinstance(self.control, QComboBox):
                self.control.setCurrentIndex(self.control.findText(text))
            self.line.setText(text if value else "")  # a blank shows as the placeholder
            if not self.control.hasFocus():
                self.line.setCursorPosition(0)
            self._end_gesture()

    def _on_typed(self, text: str) -> None:
        self._entered = self._values.get(text, text)
        self.entries.enter(self.path, self._entered, self._gesture)

    def _on_picked(self, text: str) -> None:
        self._end_gesture()
        self._on_typed(text)
        self.line.setCursorPosition(0)
        self._end_gesture()

    def _on_selection(self) -> None:
        if self.line.hasSelectedText():  # what is typed over it is a new number
            self._end_gesture()

    def _end_gesture(self) -> None:
        self._gesture = object()


class _ListEditor(Editor):
    def _fill(self, labels: Mapping[str, str], on_pick: Callable[[str, str], None]) -> None:
        self.widget = self.control = self.combo = ComboBox()
        for value, text in labels.items():
            self.combo.addItem(text, str(value))
        self.combo.activated.connect(lambda: on_pick(self.path, self.combo.currentData()))

    def _select(self, value: str) -> None:
        self.combo.setCurrentIndex(self.combo.findData(value))


class ChoiceEditor(_ListEditor):
    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        super().__init__(path, field, entries)
        blank = {"": field.input.blank} if field.input.blank else {}
        self._fill({**blank, **field.input.choices}, entries.enter)

    def show(self, draft: Draft) -> None:
        self._select(as_text(draft.value(self.path)))


class AlternativeEditor(_ListEditor):
    """The form lays out the chosen alternative's own fields below it."""

    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        super().__init__(path, field, entries)
        titles = {
            kind: spec_type.model_config.get("title") or kind
            for kind, spec_type in field.alternatives.items()
        }
        self._fill(titles, entries.switch)

    def show(self, draft: Draft) -> None:
        self._select(draft.kind(self.path))


class SwitchEditor(Editor):
    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        super().__init__(path, field, entries)
        self.widget = self.control = self.box = QCheckBox()
        self.box.clicked.connect(lambda: entries.enter(path, self.box.isChecked()))

    def show(self, draft: Draft) -> None:
        self.box.setChecked(bool(draft.value(self.path)))


class DataEditor(Editor):
    """Bulk data: its name and extent, and the ways to replace it."""

    def __init__(self, path: str, field: Field, entries: Entries) -> None:
        super().__init__(path, field, entries)
        self._name = emphasised(ElidedLabel())
        self._extent = label(role="muted", wrap=True)
        buttons = []
        if field.input.read:
            tip = "Choose a file. You can also drop one anywhere on the window."
            buttons.append(button("Open…", self._choose_file, tip=tip))
        if field.input.paste:
            buttons.append(button("Paste", self._paste, tip="Take columns from the clipboard."))
        if field.input.blank:
            buttons.append(button("Clear", lambda: entries.enter(path, None)))
        self.control = buttons[0]
        self.widget = QWidget()
        layout = column(self._name, self._extent, row(*buttons, None, gap=6), gap=4)
        layout.setContentsMargins(0, 5, 0, 2)  # the name lines up with the field's label
        layout.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.widget.setLayout(layout)

    def show(self, draft: Draft) -> None:
        data = draft.value(self.path)
        if isinstance(data, Dataset):
            name, extent = data.name or "Pasted data", data.describe()
        else:
            name, extent = self.field.input.blank or "None yet", ""
        self._name.setText(name)
        self._name.setToolTip(tooltip(name))
        show_text(self._extent, extent)

    def _paste(self) -> None:
        self.entries.paste(self.path, QApplication.clipboard().text())
