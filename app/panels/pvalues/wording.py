"""Names, colours and number formats shared by this tab's reports."""

import numpy as np

from app.report import Convention, Ink
from engine.core.arrays import Floats
from engine.core.probability import Probability, Sides
from engine.pvalues.counting.origins import Origin

ORIGIN_NAMES = {Origin.GAUSSIAN: "Gaussian", Origin.COUNT: "count", Origin.FACTOR: "factor"}
ORIGIN_INKS = {Origin.GAUSSIAN: Ink.BLUE, Origin.COUNT: Ink.ORANGE, Origin.FACTOR: Ink.PURPLE}
EVIDENCE_SIGMA = 3.0


def thresholds(convention: Convention) -> dict[str, Probability]:
    """Discovery and evidence, highest first, by their names in σ."""
    sigmas = sorted({convention.discovery_sigma, EVIDENCE_SIGMA}, reverse=True)
    return {f"{z:g}σ": Probability.from_z(z, convention.sides) for z in sigmas}


def plotted_sigma(ln_p: Floats, sides: Sides) -> Floats:
    """No excess is drawn at 0, and an undefined or infinite value not at all."""
    z = np.where(ln_p >= np.log(0.5), 0.0, sides.z(ln_p))
    return np.where(np.isfinite(z), z, np.nan)


def rounded(value: float, digits: int = 3) -> str:
    """So many significant digits, with every digit before the point kept."""
    text = f"{value:.0f}" if 10**digits <= abs(value) + 0.5 < 1e15 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def percent_text(share: Probability) -> str:
    """A percentage where that is the usual way to say it."""
    return f"{100 * share.p:.3g}%" if share.p >= 1e-3 else share.text()
