"""Editors, drafts and undo."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.draft import Draft
from tests.app.gui.fakes import Fake, Flat, Region, Sloped, falling
from tests.app.gui.user import CONTROL, SHIFT

START = Draft(Fake(data=falling(10)))


def test_entries_that_are_valid_only_together_apply_together():
    draft = START.entered("level", "200")
    assert (draft.spec, draft.errors) == (START.spec, {"ceiling": "must be above the level"})
    draft = draft.entered("ceiling", "30").entered("ceiling", "300")
    assert (draft.spec.level, draft.spec.ceiling, draft.pending, draft.errors) == (200, 300, {}, {})


def test_each_bad_entry_has_its_own_message_and_good_ones_still_apply():
    draft = START.entered("level", "x").entered("toys", "0").entered("ceiling", "1e3")
    assert draft.errors == {"level": "'x' is not a number", "toys": "must be at least 1, not 0"}
    assert (draft.spec.ceiling, draft.value("ceiling")) == (1000, "1e3")


def test_a_typed_number_is_one_undo_step_even_through_invalid_text(user):
    user.open("fake")
    user.type("level", "2.5e-1")
    user.type("level", "17")
    user.type("ceiling", "abc")
    assert user.document.undo_stack.count() == 3
    user.undo()
    assert (user.editor("ceiling").line.text(), user.page.form.message("ceiling")) == ("100", "")
    user.undo()
    assert (user.editor("level").line.text(), user.spec.level) == ("2.5e-1", 0.25)
    user.press(Qt.Key.Key_Z, CONTROL | SHIFT)
    assert user.spec.level == 17


def test_typing_back_to_the_start_leaves_no_step(user):
    user.open("fake")
    user.type("level", "37")
    user.press(Qt.Key.Key_Backspace)
    assert user.document.undo_stack.count() == 0
    assert not user.window.isWindowModified()


def test_an_alternative_asks_for_its_fields_and_is_remembered(user):
    form = user.open("fake").form
    user.type("shape.height", "7")
    user.pick("shape", "Sloped")
    assert form.message("shape.slope") == "A value is needed"
    assert "shape.height" not in form.editors
    user.type("shape.slope", "-2")
    assert user.spec.shape == Sloped(slope=-2)
    user.pick("shape", "Flat")
    assert user.spec.shape == Flat(height=7)
    user.pick("shape", "Sloped")
    assert user.editor("shape.slope").line.text() == "-2"


def test_suggestions_choices_and_blanks(user):
    form = user.open("fake").form
    user.pick("model", "Bent")
    assert user.spec.model == "b"
    user.type("model", "mine")
    assert user.spec.model == "mine"
    user.undo()
    assert user.editor("model").line.text() == "Bent"
    user.type("window", "10:20")
    user.type("window", "")
    assert user.spec.window is None
    user.type("model", "")
    user.pick("scale", "Linear")  # hides the model, whose error must then not hold the result up
    assert "model" not in form.editors
    user.wait_for_answer()


def test_tab_reaches_every_input_in_order(user):
    form = user.open("fake").form
    form.more.click()
    controls = [editor.control for editor in form.editors.values()]
    reached = [QApplication.focusWidget()]
    while reached[-1] is not controls[-1] and len(reached) < 30:
        user.press(Qt.Key.Key_Tab)
        reached.append(QApplication.focusWidget())
    assert [widget for widget in reached if widget in controls] == controls


def test_a_grid_marks_a_bad_cell_and_takes_pasted_rows(user):
    form = user.open("fake").form
    form.more.click()
    editor = user.editor("regions")
    editor.grid.setFocus()
    editor.grid.setCurrentIndex(editor.rows.index(0, 1))
    user.press(Qt.Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), "-4\r")
    user.wait(lambda: form.message("regions"))
    assert form.message("regions") == "Row 1, Observed: must be at least 0, not -4"

    QApplication.clipboard().setText("5\n6\n")
    user.press(Qt.Key.Key_V, CONTROL)
    assert user.spec.regions == (Region(observed=5), Region(observed=6))

    rows = "".join(f"r{number}\t{number}\t2\n" for number in range(1000))
    QApplication.clipboard().setText("Name\tObserved\tWeight\n" + rows)
    editor.grid.setCurrentIndex(editor.rows.index(0, 0))
    user.press(Qt.Key.Key_V, CONTROL)
    user.settle()
    assert user.spec.regions[-1] == Region(name="r999", observed=999, weight=2)
    assert "r999\t999" in user.page.view.tables["regions"].text()
    user.undo()
    assert editor.rows.rowCount() == 2
