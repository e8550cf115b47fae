"""Turns what the user enters for one analysis into steps of the document."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from app.document import Document
from app.draft import Draft
from app.jobs import Runner
from engine.core.errors import InputError
from engine.core.spec import Field
from engine.data.rows import parse_rows, read_rows


def describe_error(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"{type(error).__name__}: {error}"


class DocumentEntries(QObject):
    """Files and pasted text are read in a worker thread. What fails there is no step: it leaves
    the inputs as they were, and a notice on the field until the next change."""

    noticed = Signal()

    def __init__(self, document: Document, runner: Runner, item_id: int, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._runner, self._item_id = document, runner, item_id
        self.notices: dict[str, str] = {}
        self.reading: dict[str, tuple[str]] = {}  # by field: a ticket that names the source

    @property
    def draft(self) -> Draft:
        return self._document.draft(self._item_id)

    def enter(self, path: str, value: object, gesture: object = None) -> None:
        self._commit(self.draft.entered(path, value), path, gesture)

    def switch(self, path: str, kind: str) -> None:
        if kind != self.draft.kind(path):
            self._commit(self.draft.switched(path, kind), path)

    def file_field(self) -> str | None:
        """The field that a dropped file is for."""
        form = self._document.item(self._item_id).entry.panel.form
        readers = (path for path, each in self.draft.fields() if each.input.read or each.row_type)
        return next((path for path in readers if form.shows(self.draft.spec, path)), None)

    def open_file(self, path: str, file: Path) -> None:
        field = self._field(path)
        if row_type := field.row_type:
            self._read(path, file.name, lambda: read_rows(file, row_type))
        elif read := field.input.read:
            self._read(path, file.name, lambda: read(file))

    def paste(self, path: str, text: str) -> None:
        field = self._field(path)
        if row_type := field.row_type:
            self._read(path, "the clipboard", lambda: parse_rows(text, row_type))
        elif paste := field.input.paste:
            self._read(path, "the clipboard", lambda: paste(text))

    def abandon_reading(self) -> None:
        self.reading.clear()

    def _field(self, path: str) -> Field:
        return dict(self.draft.fields())[path]

    def _read(self, path: str, source: str, work: Callable[[], object]) -> None:
        def on_done(data: Any, error: Exception | None) -> None:
            if self.reading.get(path) is not ticket:  # overtaken by a later one, or abandoned
                return
            del self.reading[path]
            try:
                if error:
                    raise error
                self._take(path, data)
            except Exception as failure:
                self.notices[path] = describe_error(failure)
            self.noticed.emit()

        ticket = self.reading[path] = (source,)
        self.notices.pop(path, None)
        self._runner.call(work, on_done)
        self.noticed.emit()

    def _take(self, path: str, data: object) -> None:
        draft = self.draft
        if path not in dict(draft.fields()):
            return
        if self._field(path).row_type or path.rpartition(".")[0] in draft.pending:
            self.enter(path, data)
        else:
            self._commit(Draft(draft.spec.with_data(path, data)), path)

    def _commit(self, draft: Draft, path: str, gesture: object = None) -> None:
        item = self._document.item(self._item_id)
        for refused in draft.pending:  # an entry that can no longer be seen could not be mended
            if not item.entry.panel.form.shows(draft.spec, refused):
                draft = draft.without(refused)
        field = dict(draft.fields()).get(path)
        what = f"change of {field.input.label}" if field else "change"
        self.notices.clear()
        self._document.edit(self._item_id, draft, what, gesture)
