"""New, Open and Save, with the questions that keep unsaved work from being lost."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QTableView, QWidget

from app.document import Document
from app.jobs import Runner
from app.project import SUFFIX, Project, load_project, save_project
from app.widgets.entries import describe_error
from engine.core.errors import InputError

PROJECTS = f"FiveSigma projects (*{SUFFIX})"
Choice = QMessageBox.StandardButton


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def _finish_typing() -> None:
    """A grid's cell enters its text only when it loses the keyboard."""
    focus = QApplication.focusWidget()
    viewport = focus.parentWidget() if focus else None
    if viewport and isinstance(grid := viewport.parentWidget(), QTableView):
        grid.setFocus()


class ProjectFiles(QObject):
    opened = Signal()
    saved = Signal()
    failed = Signal(str, str)  # a title, and the cause

    def __init__(self, document: Document, runner: Runner, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._runner, self._window = document, runner, window
        self.path: Path | None = None
        self._opening: object = None

    @property
    def name(self) -> str:
        return self.path.stem if self.path else "Untitled"

    def new(self) -> None:
        self._opening = None
        self._replace(Project(()), None)

    def open(self, path: Path) -> None:
        def on_read(project: Any, error: Exception | None) -> None:
            if self._opening is not ticket:
                return
            if error:
                self.failed.emit("The project was not opened", describe_error(error))
            else:
                self._replace(project, path)

        ticket = self._opening = object()
        self._runner.call(lambda: load_project(path), on_read)

    def save(self) -> bool:
        return self.save_to(self.path) if self.path else self.save_as()

    def save_as(self) -> bool:
        dialog = QFileDialog(self._window, "Save project", filter=PROJECTS)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX.lstrip("."))
        dialog.selectFile(str(self.path or self.name + SUFFIX))
        chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if chosen and not is_project(chosen):  # "run 1.5": Qt takes ".5" for a suffix
            chosen = chosen.with_name(chosen.name + SUFFIX)
            question = f"{chosen.name} exists already. Replace it?"
            if chosen.exists() and self._ask(question, Choice.Yes, Choice.Cancel) != Choice.Yes:
                return False
        return chosen is not None and self.save_to(chosen)

    def save_to(self, path: Path) -> bool:
        _finish_typing()
        try:
            save_project(self._document.project(), path)
        except InputError as error:
            self.failed.emit("The project was not saved", str(error))
            return False
        self.path = path
        self._document.undo_stack.setClean()
        self.saved.emit()
        return True

    def may_discard(self) -> bool:
        """Whether the open project may go: it is saved, or the user lets it."""
        _finish_typing()
        if self._document.undo_stack.isClean():
            return True
        question = f"Save the changes to {self.name}?"
        choice = self._ask(question, Choice.Save, Choice.Discard | Choice.Cancel)
        return self.save() if choice == Choice.Save else choice == Choice.Discard

    def _ask(self, question: str, default: Choice, others: Choice) -> Choice:
        box = QMessageBox(
            QMessageBox.Icon.Question, "FiveSigma", "", default | others, self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(question)
        box.setDefaultButton(default)
        choice = Choice(box.exec())
        box.deleteLater()
        return choice

    def _replace(self, project: Project, path: Path | None) -> None:
        if self.may_discard():
            self.path = path
            self._document.load(project)
            self.opened.emit()
