"""Every analysis, one line each. A panel's module is imported when it is first needed."""

from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.panels.panel import Panel


class Tab(StrEnum):
    POOLING = "Pooling"
    HYPOTHESES = "Hypothesis tests"
    PVALUES = "P-values"
    CONFIDENCE = "Confidence sets"
    SPECTRUM = "Spectrum fit"


@dataclass(frozen=True)
class Entry:
    kind: str  # the spec's permanent kind, and the name of its command and of its manual page
    tab: Tab
    title: str
    module: str  # under app.panels; it defines PANEL
    explore: bool = False  # teaches a point rather than analysing the user's data

    @property
    def panel(self) -> "Panel[Any]":
        panel: Panel[Any] = import_module(f"app.panels.{self.module}").PANEL
        return panel


_ENTRIES = (
    Entry("count", Tab.PVALUES, "Counting experiment", "pvalues.count"),
    Entry("regions", Tab.PVALUES, "Several regions", "pvalues.regions"),
    Entry("monte-carlo", Tab.PVALUES, "Monte Carlo p-value", "pvalues.monte_carlo"),
    Entry("worth", Tab.PVALUES, "What a p-value is worth", "pvalues.worth"),
    Entry("combine", Tab.PVALUES, "Several p-values together", "pvalues.combine"),
    Entry("staircase", Tab.PVALUES, "The staircase of a count", "pvalues.explore.staircase", True),
    Entry("error-rate", Tab.PVALUES, "p is not an error rate", "pvalues.explore.error_rate", True),
    Entry("incoherence", Tab.PVALUES, "Incoherent p-values", "pvalues.explore.incoherence", True),
    Entry("problem-of-regions", Tab.PVALUES, "Problem of regions", "pvalues.explore.shells", True),
    Entry("scan", Tab.SPECTRUM, "Bump search", "spectrum.scan"),
)
CATALOGUE = {entry.kind: entry for entry in _ENTRIES}
