"""The manual, offline: the Markdown pages in resources/manual."""

from itertools import product
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QKeySequence, QShortcut, QTextCursor, QTextTable
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from app.theme import RESOURCES, colours
from app.widgets.basics import GAP, button, column, row

PAGES = RESOURCES / "manual"
HOME = "window"


def _title(page: Path) -> str:
    return page.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("FiveSigma manual")
        self.resize(940, 640)
        self._pages = sorted(PAGES.glob("*.md"), key=lambda page: (page.stem != HOME, page.stem))
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.addItems([_title(page) for page in self._pages])
        self.contents.setFixedWidth(200)
        self.contents.currentRowChanged.connect(self._on_chosen)
        self.browser = QTextBrowser(openExternalLinks=True)
        self.browser.document().setDocumentMargin(18)
        self.browser.sourceChanged.connect(self._on_shown)
        back = button("← Back", self.browser.backward)
        back.setAutoDefault(False)
        back.setEnabled(False)
        self.browser.backwardAvailable.connect(back.setEnabled)
        QShortcut(QKeySequence.StandardKey.Back, self, self.browser.backward)
        self.setLayout(row(column(self.contents, back), self.browser, margin=GAP))

    def show_page(self, name: str) -> None:
        page = PAGES / f"{name}.md"
        self._open(page if page in self._pages else PAGES / f"{HOME}.md")
        self.show()
        self.raise_()
        self.activateWindow()
        self.browser.setFocus()

    def _open(self, page: Path) -> None:
        self.browser.setSource(QUrl.fromLocalFile(page))

    def _on_chosen(self, number: int) -> None:
        if self._pages[number].name != self.browser.source().fileName():
            self._open(self._pages[number])

    def _on_shown(self, source: QUrl) -> None:
        names = [page.name for page in self._pages]
        if source.fileName() in names:
            self.contents.setCurrentRow(names.index(source.fileName()))
        self._loosen()

    def _loosen(self) -> None:
        """Qt sets Markdown tightly, and no style sheet reaches it."""
        document = self.browser.document()
        block = document.begin()
        while block.isValid():
            cursor, style = QTextCursor(block), block.blockFormat()
            if style.headingLevel() > 1:
                style.setTopMargin(18)
            if style.headingLevel():
                style.setBottomMargin(6)
            style.setLineHeight(115, style.LineHeightTypes.ProportionalHeight.value)
            cursor.setBlockFormat(style)
            block = block.next()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _rule_rows(table)


def _rule_rows(table: QTextTable) -> None:
    look = table.format()
    look.setBorder(0)
    look.setCellPadding(4)
    look.setTopMargin(6)
    look.setBottomMargin(10)
    table.setFormat(look)
    for number, place in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(number, place)
        style = cell.format().toTableCellFormat()
        style.setBottomBorder(1)
        style.setBottomBorderStyle(look.BorderStyle.BorderStyle_Solid)
        style.setBottomBorderBrush(QColor(colours().border))
        style.setRightPadding(14)
        cell.setFormat(style)
