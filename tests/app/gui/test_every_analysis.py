"""What every analysis in the catalogue must do. A new one inherits all this, with no test code."""

import re
from contextlib import suppress

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QScrollArea

from app.calculation import Status
from app.catalogue import CATALOGUE
from app.widgets.editors import TextEditor
from app.widgets.manual import PAGES
from engine.core.errors import InputError

pytestmark = pytest.mark.parametrize("kind", [*CATALOGUE, "fake"])


def typed_fields(user):
    editors = user.page.form.editors
    return [path for path, editor in editors.items() if isinstance(editor, TextEditor)]


def small_changes(user):
    """Valid texts that differ from a field's present one in its last digit."""
    for path in typed_fields(user):
        text = user.spec.text_at(path)
        if digits := list(re.finditer(r"\d", text)):
            at = digits[-1].start()
            changed = text[:at] + str((int(text[at]) + 1) % 10) + text[at + 1 :]
            with suppress(InputError):
                user.spec.edited({path: changed})
                yield path, changed


def start_work(user):
    """An edit whose result cannot be in yet, since the event loop has not run."""
    for path, text in small_changes(user):
        user.type(path, text)
        if user.page.calculation.status is Status.WORKING:
            return
    pytest.fail("no number in the form starts a calculation")


def test_opens_on_its_example_and_fits_a_small_screen(user, kind):
    page = user.open(kind)
    assert user.spec == next(iter(page.panel.examples.values()))()
    assert user.headline == page.view.report.answer.headline != ""
    assert page.view.problem.isHidden()
    assert user.document.undo_stack.isClean()
    assert all(page.view.figures[figure.id].isVisible() for figure in page.view.report.figures)
    assert all(page.view.tables[table.id].isVisible() for table in page.view.report.tables)

    page.form.more.click()
    QApplication.processEvents()
    assert user.window.size().toTuple() == (1280, 720)
    for scroller in user.window.findChildren(QScrollArea):
        assert not scroller.isVisible() or scroller.widget().width() <= scroller.viewport().width()
    headline = page.view.answer.headline
    assert headline.width() >= headline.sizeHint().width()


def test_answers_a_keystroke_and_undoes_it(user, kind):
    page = user.open(kind)
    before = user.spec
    path, text = next(small_changes(user))
    user.type(path, text)
    assert user.spec == before.edited({path: text})
    assert page.view.is_stale
    user.wait_for_answer()
    page.stop()  # so that the results hold still
    user.settle()
    expected = page.panel.report(user.spec, page.calculation.results, user.document.convention)
    assert page.view.report.answer == expected.answer
    assert page.view.problem.isHidden()
    user.undo()
    assert user.spec == before
    assert user.document.undo_stack.isClean()
    user.wait_for_answer()


def test_rejects_bad_input_in_place(user, kind):
    page = user.open(kind)
    before = user.spec
    numbers = [path for path, _ in small_changes(user)]
    assert numbers
    for path in numbers:
        user.type(path, "?")
        assert page.form.message(path)
        assert user.editor(path).line.text() == "?"
    assert user.spec == before
    assert page.view.is_stale
    assert QApplication.activeModalWidget() is None
    for path in numbers:
        user.type(path, before.text_at(path))
        assert not page.form.message(path)
    user.wait_for_answer()


def test_stops_and_continues(user, kind):
    page = user.open(kind)
    start_work(user)
    user.press(Qt.Key.Key_Escape)
    assert page.calculation.status is not Status.WORKING
    user.wait(lambda: user.window.runner.is_idle)
    user.window.menus.run.trigger()
    user.wait_for_answer()


def test_saves_and_reloads_equal(user, kind, tmp_path):
    user.open(kind)
    user.type(*next(small_changes(user)))
    saved, project = user.spec, user.document.project()
    file = tmp_path / "work.fivesigma"
    assert user.window.files.save_to(file)
    user.window.files.new()
    assert user.spec != saved
    user.drop(file)
    user.wait(lambda: user.window.files.path == file)
    assert user.document.project() == project
    assert user.spec == saved
    user.wait_for_answer()


def test_survives_closing_in_mid_run(user, kind):
    user.open(kind)
    start_work(user)
    user.document.undo_stack.setClean()
    assert user.window.close()
    user.wait(lambda: user.window.runner.is_idle)


def test_every_input_has_a_place_in_the_form_and_a_tooltip(kind):
    panel = CATALOGUE[kind].panel
    fields = list(panel.spec_type.inputs())
    assert sorted(panel.form.main + panel.form.more) == sorted(field.name for field in fields)
    assert all(field.input.help for field in fields)
    assert kind == "fake" or (PAGES / f"{kind}.md").is_file()
