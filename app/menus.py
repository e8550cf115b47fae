"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from app.catalogue import Tab
from app.theme import Theme

if TYPE_CHECKING:
    from app.window import MainWindow

Keys = QKeySequence.StandardKey


def _add(menu: QMenu, text: str, slot: Callable[[], object], keys: Keys | str = "") -> QAction:
    action = menu.addAction(text)
    if isinstance(keys, Keys):
        action.setShortcuts(keys)
    else:
        action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: slot())
    return action


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        bar, files, document = window.menuBar(), window.files, window.document

        menu = bar.addMenu("&File")
        _add(menu, "&New project", files.new, Keys.New)
        _add(menu, "&Open project or data…", window.choose_file, Keys.Open)
        menu.addSeparator()
        _add(menu, "&Save", files.save, Keys.Save)
        _add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        _add(menu, "&Quit", window.close, "Ctrl+Q")

        menu = bar.addMenu("&Edit")
        self.undo = document.undo_stack.createUndoAction(menu, "&Undo")
        self.undo.setShortcuts(Keys.Undo)
        self.redo = document.undo_stack.createRedoAction(menu, "&Redo")
        redo_keys = {
            "Ctrl+Shift+Z",
            *(each.toString() for each in QKeySequence.keyBindings(Keys.Redo)),
        }
        self.redo.setShortcuts([QKeySequence(each) for each in sorted(redo_keys)])
        menu.addActions([self.undo, self.redo])
        menu.addSeparator()
        self.copy = _add(menu, "&Copy answer", window.copy_answer, "Ctrl+Shift+C")

        menu = bar.addMenu("&Analysis")
        self.run = _add(menu, "R&un or continue", window.run_analysis, "Ctrl+R")
        self.stop = _add(menu, "&Stop", window.stop_analysis, "Esc")
        menu.addSeparator()
        # On X11 a text box takes plain Ctrl+D for itself.
        self.duplicate = _add(menu, "&Duplicate", window.duplicate_analysis, "Ctrl+Shift+D")
        self.rename = _add(menu, "&Rename", window.rename_analysis, "Ctrl+Shift+R")
        self.remove = _add(menu, "Re&move", window.remove_analysis)

        menu = bar.addMenu("&View")
        for number, tab in enumerate(Tab, start=1):
            _add(menu, tab, partial(window.show_tab, tab), f"Ctrl+{number}")
        menu.addSeparator()
        self.themes = QActionGroup(menu)
        for theme in Theme:
            action = _add(menu, f"&{theme}", partial(window.set_theme, theme))
            action.setCheckable(True)
            action.setChecked(theme is window.theme)
            self.themes.addAction(action)
        menu.addSeparator()
        _add(menu, "Discovery &threshold", window.convention_bar.edit_threshold)
        self.reset_zoom = _add(menu, "Reset &zoom", window.reset_zoom, "Ctrl+0")

        menu = bar.addMenu("&Help")
        _add(menu, "&This analysis", window.show_help, "F1")
        _add(menu, "Using the &window", partial(window.show_help, "window"))
        menu.addSeparator()
        _add(menu, "&About FiveSigma", window.show_about)
