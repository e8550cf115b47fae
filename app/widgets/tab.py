"""A tab: the chooser of its analyses, and the page of the one that is chosen."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QStandardItemModel
from PySide6.QtWidgets import (
    QLineEdit,
    QMenu,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from app.catalogue import CATALOGUE, Tab
from app.document import Document, Item
from app.draft import Draft
from app.jobs import Runner
from app.widgets.basics import GAP, ComboBox, button, column, emphasised, frame, label, row
from app.widgets.page import Page

FORM_CHARACTERS = 42
GRID_FORM_CHARACTERS = 68


def empty_tab(tab: Tab) -> QWidget:
    in_use = dict.fromkeys(entry.tab for entry in CATALOGUE.values())
    lines = [
        emphasised(label(f"{tab} has no analyses in this version"), 1.3),
        label(f"The tabs that have some: {', '.join(in_use)}.", "muted"),
    ]
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget = QWidget()
    widget.setLayout(column(None, *lines, None))
    return widget


class TabView(QWidget):
    """Pages are built when first shown."""

    status_changed = Signal()

    def __init__(
        self, tab: Tab, document: Document, runner: Runner, actions: list[QAction]
    ) -> None:
        super().__init__()
        self._tab, self._document, self._runner = tab, document, runner
        self.page: Page | None = None
        self._pages: dict[int, tuple[Page, QScrollArea]] = {}
        self._listed: list[tuple[int, str]] = []
        self._chosen: int | None = None
        self._is_current = False
        self.chooser = ComboBox()
        self.chooser.setProperty("role", "title")
        self.chooser.setAccessibleName("Analysis")
        self.chooser.activated.connect(lambda: self.choose(self.chooser.currentData()))
        self.name = QLineEdit(maxLength=120)
        self.name.setProperty("role", "title")
        self.name.setAccessibleName("Name of the analysis")
        self.name.hide()
        self.name.editingFinished.connect(self._finish_renaming)
        self.name.addAction(cancel := QAction(self.name))
        cancel.setShortcut(Qt.Key.Key_Escape)
        cancel.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        cancel.triggered.connect(partial(self._finish_renaming, keep=False))
        options = button("⋯", lambda: None, tip="Duplicate, rename or remove this analysis.")
        options.setAccessibleName("Analysis options")
        options.setMenu(QMenu(options))
        options.menu().addActions(actions)
        self.examples = QMenu(self)
        self.examples.aboutToShow.connect(self.list_examples)
        picker = button("Examples ▾", lambda: None, "link", "Replace the inputs with an example's.")
        picker.setMenu(self.examples)
        self._forms, self._views = QStackedWidget(), QStackedWidget()
        header = column(row(self.chooser, self.name, options, gap=6), row(picker, None), gap=4)
        header.setContentsMargins(10, 10, 10, 4)
        self._side = frame("card")
        self._side.setLayout(column(header, frame("rule"), self._forms, gap=0, margin=1))
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=GAP)
        self._splitter.addWidget(self._side)
        self._splitter.addWidget(self._views)
        self._splitter.setStretchFactor(1, 1)
        self._form_width = 0
        layout = column(self._splitter)
        layout.setContentsMargins(GAP, GAP, 0, 0)
        self.setLayout(layout)
        document.changed.connect(self._refresh)
        document.replaced.connect(self._forget_choice)

    def set_current(self, is_current: bool) -> None:
        self._is_current = is_current
        self._refresh()

    def choose(self, item_id: int) -> None:
        if item_id != self._chosen:
            self._chosen = item_id
            self._refresh()

    def start_renaming(self) -> None:
        self.name.setText(self.chooser.currentText())
        self.name.show()
        self.name.setFocus()
        self.name.selectAll()
        self.chooser.hide()

    def list_examples(self) -> None:
        self.examples.clear()
        for title in self.page.panel.examples if self.page else ():
            self.examples.addAction(title.replace("&", "&&"), partial(self._load_example, title))

    def close_pages(self) -> None:
        for item_id in list(self._pages):
            self._close_page(item_id)

    def _close_page(self, item_id: int) -> None:
        page, scroller = self._pages.pop(item_id)
        self.page = None
        page.close()
        self._forms.removeWidget(scroller)
        self._views.removeWidget(page.view)
        scroller.deleteLater()

    def _load_example(self, title: str) -> None:
        if page := self.page:
            page.view.reset_zoom()
            self._document.edit(page.item_id, Draft(page.panel.examples[title]()), "load example")

    def _finish_renaming(self, *, keep: bool = True) -> None:
        if self.chooser.isHidden():
            self.chooser.show()
            if self.name.hasFocus():
                self.chooser.setFocus()
            self.name.hide()
            if keep and self.page:
                self._document.rename(self.page.item_id, self.name.text())

    def _forget_choice(self) -> None:
        self._chosen = None

    def _items(self) -> list[Item]:
        kinds = list(CATALOGUE)
        mine = (item for item in self._document.items if item.entry.tab is self._tab)
        return sorted(mine, key=lambda item: (item.entry.explore, kinds.index(item.kind)))

    def _refresh(self) -> None:
        items = self._items()
        ids = [item.id for item in items]
        if self._chosen is None:  # a project opens on its own work, not on an example
            self._chosen = next((item.id for item in items if item.draft), ids[0])
        elif self._chosen not in ids:  # removed: its neighbour takes its place
            place = [*dict(self._listed)].index(self._chosen) - 1
            self._chosen = ids[min(max(place, 0), len(ids) - 1)]
        self._list(items)
        for gone in self._pages.keys() - ids:
            self._close_page(gone)
        if self._is_current and self._chosen not in self._pages:
            self._build(self._chosen)
        self.page = None
        for item_id, (page, scroller) in self._pages.items():
            if item_id == self._chosen:
                self.page = page
                self._forms.setCurrentWidget(scroller)
                self._views.setCurrentWidget(page.view)
                self._make_room()
            page.is_visible = self._is_current and item_id == self._chosen
            page.refresh()
        self.status_changed.emit()

    def _list(self, items: list[Item]) -> None:
        if (listed := [(item.id, item.name) for item in items]) != self._listed:
            self._listed = listed
            self.chooser.clear()
            first_to_explore = next((item for item in items if item.entry.explore), None)
            for item in items:
                if item is first_to_explore:
                    self.chooser.addItem("Explore")
                    model = self.chooser.model()
                    assert isinstance(model, QStandardItemModel)
                    model.item(self.chooser.count() - 1).setEnabled(False)
                self.chooser.addItem(item.name, item.id)
        self.chooser.setCurrentIndex(self.chooser.findData(self._chosen))

    def _build(self, item_id: int) -> None:
        page = Page(self._document, self._runner, item_id, self)
        page.status_changed.connect(self.status_changed)
        page.form.rearranged.connect(self._make_room)
        page.form.setProperty("role", "clear")
        page.form.setContentsMargins(10, 8, 10, 10)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(page.form)
        self._forms.addWidget(scroller)
        self._views.addWidget(page.view)
        self._pages[item_id] = page, scroller

    def _make_room(self) -> None:
        has_grid = self.page is not None and self.page.form.has_grid
        characters = GRID_FORM_CHARACTERS if has_grid else FORM_CHARACTERS
        if (width := characters * self.fontMetrics().horizontalAdvance("n")) != self._form_width:
            self._form_width = width
            self._side.setMinimumWidth(width * 4 // 5)
            self._splitter.setSizes([width, max(self.width() - width - 2 * GAP, 1)])
