"""The window around the analyses: files, errors, variants, themes and help."""

import re
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from app.catalogue import CATALOGUE, Tab
from app.project import load_project
from app.theme import DARK, LIGHT, Theme, colours
from app.widgets.manual import PAGES
from app.widgets.tab import TabView
from tests.app.gui.fakes import FAKE
from tests.app.gui.user import CONTROL, SHIFT


def answer_the_question(choice):
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(choice).click())


def test_starts_on_p_values_and_builds_no_other_panel(user):
    user.window.start()
    assert [tab for tab, view in user.window.views.items() if view.page] == [Tab.PVALUES]


def test_a_file_dropped_on_an_editor_goes_to_the_analysis(user, tmp_path):
    user.open("fake")
    (file := tmp_path / "<b>mine.txt").write_text("4 5 6")
    user.drop(file, onto=user.editor("level").line)
    user.settle()
    assert user.spec.data.contents.tolist() == [4, 5, 6]
    for label in user.window.findChildren(QLabel):
        assert "mine" not in label.text() or label.textFormat() is Qt.TextFormat.PlainText
        if "mine" in label.toolTip():
            assert QTextDocumentFragment.fromHtml(label.toolTip()).toPlainText() == file.name

    file.write_text("four")
    user.drop(file, onto=user.page.view.figures["spectrum"])
    user.settle()
    assert user.page.form.message("data") == "The data are not numbers"
    assert user.spec.data.contents.tolist() == [4, 5, 6]


def test_a_spectrum_dropped_on_a_count_goes_to_the_bump_search(user, tmp_path):
    user.open("count")
    rows = (f"{low},{low + 1},{500 - 3 * low}\n" for low in range(40))
    (file := tmp_path / "spectrum.csv").write_text("low,high,count\n" + "".join(rows))
    user.drop(file)
    user.wait(lambda: not user.page.entries.reading)
    assert user.spec.kind == "scan"
    assert user.spec.value_at(user.page.entries.file_field()).contents[-1] == 383


def test_a_damaged_project_leaves_the_open_one(user, tmp_path):
    user.open("fake")
    user.type("level", "8")
    (file := tmp_path / "bad.fivesigma").write_text("not a zip")
    user.drop(file)
    user.wait(user.window.banner.isVisible)
    assert "bad.fivesigma" in user.window.notice.text
    assert user.spec.level == 8


def test_closing_with_changes_asks_and_a_failed_save_keeps_the_window(user, tmp_path):
    user.open("fake")
    user.type("level", "8")
    answer_the_question(QMessageBox.StandardButton.Cancel)
    assert not user.window.close()
    user.window.files.path = tmp_path / "no such folder" / "work.fivesigma"
    answer_the_question(QMessageBox.StandardButton.Save)
    assert not user.window.close()
    assert "not saved" in user.window.notice.text
    user.window.files.path = tmp_path / "work.fivesigma"
    answer_the_question(QMessageBox.StandardButton.Save)
    assert user.window.close()
    assert user.window.files.path.is_file()


def test_saving_takes_in_a_cell_that_is_still_being_typed(user, tmp_path):
    user.open("fake").form.more.click()
    editor = user.editor("regions")
    editor.grid.setFocus()
    editor.grid.setCurrentIndex(editor.rows.index(0, 1))
    user.press(Qt.Key.Key_7)
    user.window.files.path = tmp_path / "work.fivesigma"
    user.press(Qt.Key.Key_S, CONTROL)
    assert load_project(user.window.files.path).analyses[0].spec.regions[0].observed == 7


def test_analyses_that_teach_stand_apart(user, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "fake", replace(FAKE, tab=Tab.PVALUES, explore=True))
    tab = TabView(Tab.PVALUES, user.document, user.window.runner, [])
    user.qtbot.addWidget(tab)
    tab.set_current(False)
    titles = [tab.chooser.itemText(place) for place in range(tab.chooser.count())]
    assert titles[0] == "Counting experiment"
    assert titles.index("Explore") < titles.index("Fake")


def test_errors_from_parts_and_reports_show_in_place_and_pass(user):
    page = user.open("fake")
    user.type("level", "13")
    user.settle()
    assert page.form.message("level") == "13 is unlucky"
    for level, words in (
        ("14", "inputs disagree"),
        ("15", "ZeroDivisionError"),
        ("16", "KeyError"),
    ):
        user.type("level", level)
        user.settle()
        assert page.view.problem.isVisible()
        assert words in page.view.problem.text
        assert page.view.is_stale
    user.type("level", "4")
    user.wait_for_answer()
    assert (user.headline, page.view.problem.isVisible()) == ("8 from 4", False)


def test_a_stopped_answer_says_so_on_screen_and_when_copied(user):
    page = user.open("fake")
    user.type("level", "50")
    user.type("toys", "1e9")
    user.wait(lambda: user.window.run_bar.words.text().startswith("Toys"))
    user.window.run_bar.button.click()
    user.settle()
    assert user.window.run_bar.button.text() == "Continue"
    user.window.menus.copy.trigger()
    assert re.fullmatch(
        r"100 from 50, \d+ toys, Partial: stopped\none-sided\n✗ Level & sense: Try a <b>lower.*",
        QApplication.clipboard().text(),
    )
    assert page.view.answer.notices[0].isVisible()


def test_a_figure_that_is_being_recalculated_stays_dimmed_until_none_is_coming(user):
    view = user.open("fake").view
    user.settle()
    user.page.calculation._quiet.setInterval(60_000)  # so that the toys cannot start
    user.type("toys", "40")  # fewer, so that the run cannot be continued
    user.wait_for_answer()
    awaited = view.figures["methods"]
    assert awaited.isVisible()
    assert awaited.veil.is_down
    assert not view.figures["tail"].veil.is_down
    user.page.stop()
    user.settle()
    assert not awaited.isVisible()


def test_asking_for_more_toys_keeps_those_done_on_show(user):
    view = user.open("fake").view
    user.settle()
    user.page.calculation._quiet.setInterval(60_000)
    user.type("toys", "70")
    user.wait_for_answer()
    assert not view.figures["methods"].veil.is_down


def test_variants_are_separate_and_undo_shows_the_one_it_changes(user):
    first = user.open("fake")
    user.type("level", "8")
    user.press(Qt.Key.Key_D, CONTROL | SHIFT)
    user.press(Qt.Key.Key_R, CONTROL | SHIFT)
    user.qtbot.keyClicks(QApplication.focusWidget(), "Mine\r")
    user.type("level", "9")
    chooser = user.window.view.chooser
    assert [chooser.itemText(place) for place in range(chooser.count())] == ["Fake", "Mine"]
    assert user.document.draft(first.item_id).spec.level == 8
    user.window.menus.remove.trigger()
    assert user.page is first
    assert not user.window.menus.remove.isEnabled()
    user.window.show_tab(Tab.CONFIDENCE)
    user.undo()
    assert (chooser.currentText(), user.spec.level) == ("Mine", 9)


def test_a_follow_up_opens_as_a_new_analysis(user):
    first = user.open("fake")
    first.view.follow_ups.itemAt(0).widget().click()
    assert user.wait_for_answer() is not first
    assert user.headline == "7 from 3.5"


def test_the_convention_changes_the_report_and_is_undone(user):
    answer = user.open("fake").view.answer
    user.window.convention_bar.sides.setFocus()
    user.press(Qt.Key.Key_Down)
    user.wait(lambda: answer.details.text() == "two-sided")
    user.window.convention_bar.edit_threshold()
    user.qtbot.keyClicks(QApplication.focusWidget(), "3\r")
    assert user.document.convention.discovery_sigma == 3
    user.undo()
    user.undo()
    user.wait(lambda: answer.details.text() == "one-sided")
    assert user.window.convention_bar.threshold.value() == 5


def test_themes_reach_the_plots(user):
    canvas = user.open("fake").view.figures["spectrum"].canvas
    for theme, expected in ((Theme.DARK, DARK), (Theme.LIGHT, LIGHT)):
        user.window.set_theme(theme)
        assert colours() is expected
        assert canvas.grab().toImage().pixelColor(1, canvas.height() - 1).name() == expected.card


def test_f1_shows_the_page_of_the_analysis_and_links_work(user):
    user.window.start()
    user.press(Qt.Key.Key_F1)
    browser = user.window.manual.browser
    assert browser.source().fileName() == "count.md"
    browser.setSource(QUrl("window.md"))
    assert browser.toPlainText().startswith("The window")


@pytest.mark.parametrize("page", sorted(PAGES.glob("*.md")), ids=lambda page: page.stem)
def test_links_between_manual_pages_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (PAGES / link).is_file()] == []
