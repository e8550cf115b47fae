"""The switch between one- and two-sided σ, and the discovery threshold."""

from dataclasses import replace

from PySide6.QtCore import QLocale, QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from app.document import Document
from app.widgets.basics import GAP, ComboBox, label, leave_undo_to_document, row, tooltip
from engine.core.probability import Sides


class _SigmaBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return f"{value:g}"


class ConventionBar(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.sides = ComboBox()
        self.sides.addItems([f"{sides} σ" for sides in Sides])
        self.sides.setMinimumContentsLength(10)
        self.sides.setAccessibleName("σ convention")
        self.sides.setToolTip(
            tooltip(
                "How a p-value is quoted: 5σ is 2.87 × 10⁻⁷ one-sided, and twice that two-sided."
            )
        )
        self.threshold = _SigmaBox(decimals=2, minimum=1, maximum=10, singleStep=0.5)
        self.threshold.setSuffix("σ")
        self.threshold.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00σ") + 20)
        self.threshold.setLocale(QLocale.c())  # a decimal point, as in every other input
        self.threshold.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.threshold.setKeyboardTracking(False)
        self.threshold.setAccessibleName("Discovery threshold")
        self.threshold.setToolTip(
            tooltip("The significance that counts as a discovery: 1σ to 10σ.")
        )
        leave_undo_to_document(self.threshold)
        layout = row(label("Discovery at", "muted"), self.threshold, self.sides, gap=6)
        layout.setContentsMargins(0, 0, GAP + 2, 4)
        self.setLayout(layout)
        self._show()
        document.changed.connect(self._show)
        self.sides.activated.connect(self._on_sides)
        self.threshold.valueChanged.connect(self._on_threshold)

    def edit_threshold(self) -> None:
        self.threshold.setFocus()
        self.threshold.selectAll()

    def _show(self) -> None:
        convention = self._document.convention
        self.sides.setCurrentIndex(list(Sides).index(convention.sides))
        if self.threshold.value() != convention.discovery_sigma:
            with QSignalBlocker(self.threshold):
                self.threshold.setValue(convention.discovery_sigma)

    def _on_sides(self, index: int) -> None:
        self._document.set_convention(replace(self._document.convention, sides=list(Sides)[index]))

    def _on_threshold(self, sigma: float) -> None:
        self._document.set_convention(replace(self._document.convention, discovery_sigma=sigma))
