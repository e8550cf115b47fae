"""The answer and its checks. A failed check is spelt out; a passed one explains when asked."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFrame, QPushButton

from app.report import Answer
from app.widgets.basics import (
    button,
    clear,
    column,
    emphasised,
    label,
    restyle,
    row,
    sentence,
    show_text,
    tooltip,
)
from app.widgets.flow import FlowLayout
from engine.core.check import Check, Verdict, is_trusted

MARKS = {Verdict.PASSED: "✓", Verdict.WARNING: "⚠", Verdict.VOID: "✗"}


def copy_button(text: Callable[[], str], tip: str) -> QPushButton:
    def copy() -> None:
        QApplication.clipboard().setText(text())
        widget.setText("Copied")
        QTimer.singleShot(1200, widget, lambda: widget.setText("Copy"))

    widget = button("Copy", copy, "link", tip)
    return widget


class Notice(QFrame):
    """A failed check or an error: a title, and what to do about it."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._details = ""
        self._mark = emphasised(label())
        self._mark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._words = label(wrap=True)
        self._words.setTextFormat(Qt.TextFormat.RichText)
        self._words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._copy = copy_button(lambda: self._details, "Copy the details, for a bug report.")
        layout = row(self._mark, self._words, self._copy, gap=6)
        layout.setStretchFactor(self._words, 1)
        layout.setContentsMargins(8, 4, 8, 4)
        self.setLayout(layout)

    def tell(self, verdict: Verdict, title: str, body: str, details: str = "") -> None:
        self.text, self._details = f"{title}. {sentence(body)}", details
        restyle(self, "role", verdict.value)
        restyle(self._mark, "role", "error" if verdict is Verdict.VOID else "caution")
        self._mark.setText(MARKS[verdict])
        escaped = html.escape(sentence(body)).replace("\n", "<br>")
        self._words.setText(f"<b>{html.escape(title)}.</b> {escaped}")
        self._copy.setVisible(bool(details))
        self.show()


class AnswerView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._answer = Answer("")
        self._checks: tuple[Check, ...] = ()
        self._opened = ""  # the passed check whose explanation is showing
        self._chips: dict[tuple[str, str], QPushButton] = {}
        self.notices: list[Notice] = []
        self.headline = emphasised(label(), 2.0)
        self.beside = emphasised(label(wrap=True), 1.25, bold=False)
        self.partial = emphasised(label(role="caution"))
        self.details = label(role="muted", wrap=True)
        self.explanation = label(role="muted", wrap=True)
        for widget in (self.headline, self.beside, self.details, self.explanation):
            widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy = copy_button(self.text, "Copy the answer and its failed checks as text.")
        self._failed = column(gap=4)
        self._passed = FlowLayout(gap=4)
        top = row(self.headline, self.beside, self.partial, self.copy, gap=18)
        top.setStretchFactor(self.beside, 1)
        layout = column(top, self.details, self._failed, self._passed, self.explanation, gap=4)
        layout.setContentsMargins(12, 6, 8, 7)
        self.setLayout(layout)

    def text(self) -> str:
        answer = self._answer
        failed = [check for check in self._checks if check.verdict is not Verdict.PASSED]
        return "\n".join(
            [
                ", ".join(filter(None, [answer.headline, answer.beside, self.partial.text()])),
                *answer.details,
                *(f"{MARKS[each.verdict]} {each.title}: {each.explanation}" for each in failed),
            ]
        )

    def show_answer(self, answer: Answer, checks: tuple[Check, ...]) -> None:
        self._answer = answer
        self.headline.setText(answer.headline)
        self.headline.setMinimumWidth(1)
        restyle(self.headline, "role", "" if is_trusted(checks) else "error")
        self.beside.setText(answer.beside)
        show_text(self.details, "\n".join(answer.details))
        self._checks = checks
        self._show_failed([check for check in checks if check.verdict is not Verdict.PASSED])
        self._show_passed()

    def mark_partial(self, words: str) -> None:
        show_text(self.partial, words)

    def _show_failed(self, failed: list[Check]) -> None:
        while len(self.notices) < len(failed):
            self.notices.append(Notice())
            self._failed.addWidget(self.notices[-1])
        failed.sort(key=lambda check: check.verdict is not Verdict.VOID)
        for notice, check in zip(self.notices, failed, strict=False):
            notice.tell(check.verdict, check.title, check.explanation)
        for notice in self.notices[len(failed) :]:
            notice.hide()

    def _show_passed(self) -> None:
        passed = {
            (check.name, check.title): check.explanation
            for check in self._checks
            if check.verdict is Verdict.PASSED
        }
        if list(passed) != list(self._chips):
            clear(self._passed)
            self._chips = {key: self._new_chip(*key) for key in passed}
        for key, chip in self._chips.items():
            chip.setToolTip(tooltip(passed[key]))
            chip.setChecked(key[0] == self._opened)
        opened = (text for (name, _), text in passed.items() if name == self._opened)
        show_text(self.explanation, sentence(next(opened, "")))

    def _new_chip(self, name: str, title: str) -> QPushButton:
        chip = button(f"{MARKS[Verdict.PASSED]} {title}", lambda: self._toggle(name), "passed")
        chip.setCheckable(True)
        self._passed.addWidget(chip)
        return chip

    def _toggle(self, name: str) -> None:
        self._opened = "" if name == self._opened else name
        self._show_passed()
