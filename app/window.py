"""The main window: five tabs over one document and one job runner."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMessageBox, QTabWidget, QWidget

from app.catalogue import CATALOGUE, Tab
from app.document import Document
from app.jobs import Runner
from app.menus import Menus
from app.project_files import PROJECTS, ProjectFiles, is_project
from app.theme import RESOURCES, Theme, apply_theme
from app.version import VERSION
from app.widgets.answer import Notice
from app.widgets.basics import GAP, button, column, label, row
from app.widgets.convention import ConventionBar
from app.widgets.manual import HOME, Manual
from app.widgets.page import Page
from app.widgets.run_bar import RunBar
from app.widgets.tab import TabView, empty_tab
from engine.core.check import Verdict

FIRST_TAB = Tab.PVALUES
PREFERRED_SIZE = QSize(1360, 860)
TITLE_BAR_PIXELS = 40
DATA_FILE_KIND = "scan"  # where a file goes if the analysis on show takes none
ABOUT = (
    f"<h3>FiveSigma {VERSION}</h3>"
    "<p>How significant is a count or a bump in a spectrum, and can it be believed?</p>"
    "<p>Free software under the BSD 3-Clause licence. Built on Qt for Python (LGPL 3), "
    "pyqtgraph, NumPy and SciPy.</p>"
)


def _dropped_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class MainWindow(QMainWindow):
    """It shows no analysis until `start` is called, so that it can be painted first."""

    def __init__(self, settings: QSettings, runner: Runner | None = None) -> None:
        super().__init__()
        self._settings = settings
        self._is_started = False
        self.theme = Theme.__members__.get(str(settings.value("theme")), Theme.SYSTEM)
        apply_theme(self.theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.document = Document(self)
        self.runner = runner or Runner(self)
        self.files = ProjectFiles(self.document, self.runner, self)
        self.convention_bar = ConventionBar(self.document)
        self.menus = Menus(self)
        self.manual: Manual | None = None
        self._lay_out()
        self.document.attention.connect(self.show_item)
        self.document.undo_stack.cleanChanged.connect(self._show_title)
        self.files.opened.connect(self._on_opened)
        self.files.saved.connect(self._on_saved)
        self.files.failed.connect(self.complain)
        self._show_title()
        self._show_status()
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(room.boundedTo(PREFERRED_SIZE))
        if room.height() < PREFERRED_SIZE.height() + TITLE_BAR_PIXELS:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.setCornerWidget(self.convention_bar)
        self.views: dict[Tab, TabView] = {}
        actions = [self.menus.duplicate, self.menus.rename, self.menus.remove]
        for tab in Tab:
            if any(entry.tab is tab for entry in CATALOGUE.values()):
                self.views[tab] = TabView(tab, self.document, self.runner, actions)
                self.views[tab].status_changed.connect(self._show_status)
            self.tabs.addTab(self.views.get(tab) or empty_tab(tab), tab)
        self.tabs.setCurrentIndex(list(Tab).index(FIRST_TAB))
        self.tabs.currentChanged.connect(self._on_tab)
        self.notice = Notice()
        self.banner = QWidget()
        self.banner.setLayout(row(self.notice, button("Dismiss", self.banner.hide), margin=GAP))
        self.banner.hide()
        self.setCentralWidget(centre := QWidget())
        centre.setLayout(column(self.banner, self.tabs, gap=0))
        self.run_bar = RunBar(self.menus.run, self.menus.stop)
        self.news = label(role="muted")
        self._news_timer = QTimer(self, singleShot=True, interval=6000)
        self._news_timer.timeout.connect(self.news.clear)
        self.statusBar().addWidget(self.run_bar, 1)
        self.statusBar().addPermanentWidget(self.news)

    def start(self, file: Path | None = None) -> None:
        self._is_started = True
        if file:
            self.open_file(file)
        self._on_tab()
        if self.page:
            next(iter(self.page.form.editors.values())).control.setFocus()

    @property
    def view(self) -> TabView | None:
        return self.views.get(list(Tab)[self.tabs.currentIndex()])

    @property
    def page(self) -> Page | None:
        return self.view.page if self.view else None

    def show_tab(self, tab: Tab) -> None:
        self.tabs.setCurrentIndex(list(Tab).index(tab))

    def show_item(self, item_id: int) -> None:
        tab = self.document.item(item_id).entry.tab
        self.views[tab].choose(item_id)
        self.show_tab(tab)

    def complain(self, title: str, cause: str, details: str = "") -> None:
        """Tell of a failure that belongs to no analysis."""
        self.notice.tell(Verdict.VOID, title, cause, details)
        self.banner.show()

    def choose_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open", filter=f"All files (*);;{PROJECTS}")
        if name:
            self.open_file(Path(name))

    def open_file(self, file: Path) -> None:
        self.banner.hide()
        if is_project(file):
            self.files.open(file)
            return
        if not (self.page and self.page.entries.file_field()):
            self.show_tab(CATALOGUE[DATA_FILE_KIND].tab)
            self._on_tab()
        if not (self.page and self.page.entries.file_field()):
            self.show_item(next(i.id for i in self.document.items if i.kind == DATA_FILE_KIND))
        if self.page and (path := self.page.entries.file_field()):
            self.page.entries.open_file(path, file)

    def copy_answer(self) -> None:
        if self.page:
            self.page.view.answer.copy.click()

    def run_analysis(self) -> None:
        if self.page:
            self.page.calculation.run()

    def stop_analysis(self) -> None:
        if self.page:
            self.page.stop()

    def duplicate_analysis(self) -> None:
        if self.page:
            self.document.duplicate(self.page.item_id)

    def rename_analysis(self) -> None:
        if self.view:
            self.view.start_renaming()

    def remove_analysis(self) -> None:
        if self.page:
            self.document.remove(self.page.item_id)

    def reset_zoom(self) -> None:
        if self.page:
            self.page.view.reset_zoom()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._settings.setValue("theme", theme.name)
        self._apply_theme()

    def show_help(self, name: str = "") -> None:
        self.manual = self.manual or Manual(self)
        kind = self.document.item(self.page.item_id).kind if self.page else HOME
        self.manual.show_page(name or kind)

    def show_about(self) -> None:
        QMessageBox.about(self, "About FiveSigma", ABOUT)

    def _apply_theme(self) -> None:
        apply_theme(self.theme)

    def _on_tab(self) -> None:
        for view in self.views.values():
            view.set_current(self._is_started and view is self.view)
        self._show_status()

    def _on_opened(self) -> None:
        self.banner.hide()
        self._show_title()
        stored = [item.id for item in self.document.items if item.draft]
        edited = (item_id for item_id in stored if not self.document.is_example(item_id))
        if stored:
            self.show_item(next(edited, stored[0]))

    def _on_saved(self) -> None:
        self.banner.hide()
        self._show_title()
        has_refused = any(item.draft and item.draft.pending for item in self.document.items)
        self.news.setText(
            "Saved, with the last valid value of each marked input." if has_refused else "Saved."
        )
        self._news_timer.start()

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.files.name.replace('[*]', '[*][*]')}[*] – FiveSigma")
        self.setWindowModified(not self.document.undo_stack.isClean())

    def _show_status(self) -> None:
        page, menus = self.page, self.menus
        self.run_bar.follow(page)
        for action in (menus.copy, menus.duplicate, menus.rename, menus.reset_zoom):
            action.setEnabled(page is not None)
        menus.remove.setEnabled(page is not None and self.document.can_remove(page.item_id))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        files = _dropped_files(event.mimeData())
        if len(files) == 1:
            self.open_file(files[0])
        else:
            self.complain("Nothing was opened", "Drop one file at a time.")

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        for view in self.views.values():
            view.close_pages()
        self.runner.close()
        event.accept()
