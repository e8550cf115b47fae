"""The light and dark themes: colours for widgets and for plots."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from app.report import Ink

RESOURCES = Path(str(files("resources")))


class Theme(StrEnum):
    SYSTEM = "Follow the system"
    LIGHT = "Light"
    DARK = "Dark"


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    field: str
    border: str
    text: str
    muted: str
    accent: str
    tint: str  # a wash of the accent: selections, and the row that gives the answer
    good: str
    warning: str
    warning_ground: str
    bad: str
    bad_ground: str
    inks: Mapping[Ink, str]


# The plot colours are Petroff's colour-blind-safe six, lightened where a dark ground needs it.
_INKS = (Ink.DATA, Ink.BLUE, Ink.ORANGE, Ink.RED, Ink.PURPLE, Ink.GREY, Ink.VIOLET)
_ON_WHITE = ("#14171c", "#5790fc", "#f89c20", "#e42536", "#964a8b", "#9c9ca1", "#7a21dd")
_ON_DARK = ("#eceff4", "#6a9eff", "#f8a63a", "#ff5d6a", "#cf86c4", "#9c9ca1", "#ad7bf5")

LIGHT = Colours(
    window="#f1f3f6",
    card="#ffffff",
    field="#ffffff",
    border="#d3d8e0",
    text="#1b1f27",
    muted="#5d6675",
    accent="#2563d4",
    tint="#e3edfd",
    good="#17753c",
    warning="#8a5600",
    warning_ground="#fff4dc",
    bad="#bd1f2d",
    bad_ground="#fdeaec",
    inks=dict(zip(_INKS, _ON_WHITE, strict=True)),
)
DARK = Colours(
    window="#181b20",
    card="#22262d",
    field="#1b1e24",
    border="#3a404b",
    text="#e4e8ee",
    muted="#9ba4b3",
    accent="#76a7ff",
    tint="#2a3a58",
    good="#62cf8b",
    warning="#f3bd5a",
    warning_ground="#3a3120",
    bad="#ff8790",
    bad_ground="#42262b",
    inks=dict(zip(_INKS, _ON_DARK, strict=True)),
)


def colours() -> Colours:
    """Those in force."""
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(theme: Theme) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() is Qt.ColorScheme.Dark
    chosen = DARK if theme is Theme.DARK or (theme is Theme.SYSTEM and system_is_dark) else LIGHT
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8")).substitute(
        vars(chosen), resources=RESOURCES.as_posix()
    )
    if sheet != application.styleSheet():
        if not application.styleSheet():
            application.setStyle("Fusion")
        application.setPalette(_palette(chosen))
        application.setStyleSheet(sheet)


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.card), QColor(chosen.window))
    for colour, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.card, (role.Base, role.ToolTipBase, role.HighlightedText)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.accent, (role.Highlight, role.Accent, role.Link, role.LinkVisited)),
        (chosen.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.inks[Ink.GREY]))
    return palette
