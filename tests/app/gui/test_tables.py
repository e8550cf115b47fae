"""Tables show all that they hold, at the width that they are given."""

from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from app.report import Row, Table
from app.widgets.basics import column
from app.widgets.table import LEAST_NOTE_PIXELS, TableView

NOTE = "No toy reached the data, so this is only the upper limit at a confidence of 95%."
ROWS = (Row(("Plain toys", "0.001"), note=NOTE), Row(("Bound", "0.002")))


def test_a_note_wraps_or_moves_below_and_is_never_cut(qtbot):
    view, content, scroller = TableView(), QWidget(), QScrollArea(widgetResizable=True)
    qtbot.addWidget(scroller)
    content.setLayout(column(view, None))
    scroller.setWidget(content)
    scroller.resize(1200, 500)
    scroller.show()
    view.show_table(Table("toys", "Toys", ("Method", "p"), ROWS, "A footnote."))
    grid = view.grid
    qtbot.waitUntil(lambda: grid.rowHeight(0) == grid.rowHeight(1) and view.notes.isHidden())
    cells = grid.columnWidth(0) + grid.columnWidth(1)
    footnote = next(each for each in view.findChildren(QLabel) if each.text() == "A footnote.")

    scroller.resize(cells + LEAST_NOTE_PIXELS + 40, 500)
    qtbot.waitUntil(lambda: grid.rowHeight(0) > grid.rowHeight(1))
    qtbot.waitUntil(lambda: grid.geometry().bottom() < footnote.y())

    scroller.resize(cells + 40, 500)
    qtbot.waitUntil(lambda: view.notes.text() == f"Plain toys: {NOTE}")
    assert grid.horizontalHeader().length() <= grid.viewport().width()


def test_the_grid_of_regions_needs_no_sideways_scrolling(user):
    user.open("regions")
    grid = user.editor("regions").grid
    assert grid.horizontalHeader().length() <= grid.viewport().width()
