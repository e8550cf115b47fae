"""How a list of p-values that are corrected for their number is shown."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.panels.panel import json_significance
from app.panels.pvalues.wording import plotted_sigma
from app.report import Axis, Convention, Curve, Figure, Ink, Layer, Points, Rule
from engine.core.arrays import Floats
from engine.core.probability import LN_10, Probability, Sides, power_of_ten_text
from engine.pvalues.multiplicity import Corrected, Correction

TITLES = {
    Correction.BONFERRONI: "Bonferroni",
    Correction.SIDAK: "Šidák",
    Correction.HOLM: "Holm",
    Correction.BENJAMINI_HOCHBERG: "Benjamini-Hochberg",
}
_MOST_NAMED, _NAME_CHARACTERS = 12, 24


def headline(p: Probability, sides: Sides, *, is_combined: bool) -> str:
    """A correction can take p past ½ though a row has an excess."""
    if not p.is_excess:
        return "No excess" if is_combined else "Not significant"
    return f"{p.sigma_text(sides)} {'combined' if is_combined else 'global'}"


def best_text(local: Probability, name: str, sides: Sides) -> str:
    return f"{local.sigma_text(sides)} local in {name}" if local.is_excess else "No excess"


def p_texts(ln_p: Floats) -> list[str]:
    return ["—" if ln != ln else power_of_ten_text(ln / LN_10) for ln in ln_p.tolist()]


def sigma_texts(ln_p: Floats, sides: Sides) -> list[str]:
    z = plotted_sigma(ln_p, sides).tolist()
    return ["—" if each != each else f"{each:.2f}σ" if each else "no excess" for each in z]


def corrected_columns(found: Corrected) -> dict[str, list[str]]:
    return {title: p_texts(found.ln_p[correction]) for correction, title in TITLES.items()}


def passing_text(found: Corrected) -> str:
    return (
        f"Passing at level {found.level:g}: {found.passing(Correction.HOLM)} by Holm, "
        f"{found.passing(Correction.BENJAMINI_HOCHBERG)} by Benjamini-Hochberg"
    )


def json_rows(
    names: Sequence[str], ln_p: Floats, found: Corrected | None
) -> Iterator[dict[str, object]]:
    def entry(ln: float) -> dict[str, object]:
        return json_significance(None if np.isnan(ln) else Probability(ln))

    for row, name in enumerate(names):
        each = {str(key): entry(ln[row]) for key, ln in found.ln_p.items()} if found else {}
        yield {"name": name, **entry(ln_p[row]), **each}


def json_passing(found: Corrected) -> dict[str, int]:
    return {str(correction): found.passing(correction) for correction in Correction}


def by_row_figure(
    title: str,
    names: Sequence[str],
    series: Sequence[tuple[str, Floats, Ink]],
    convention: Convention,
    line: tuple[str, float] | None = None,
) -> Figure:
    """Significances in σ: a dot plot by name if the rows are few, and else against their number."""
    values = np.concatenate([z for _, z, _ in series] + [np.array([0, line[1] if line else 0])])
    values = values[np.isfinite(values)]
    margin = 0.08 * max(np.ptp(values), 1)
    limits = (values.min() - margin, values.max() + margin)
    sigma, is_named = Axis(f"σ, {convention.sides}", limits=limits), len(names) <= _MOST_NAMED
    place = np.arange(len(names), dtype=float)
    layers: list[Layer] = [Rule("discovery", convention.discovery_sigma, "discovery", is_named)]
    if line:
        layers.append(Rule("answer", line[1], line[0], is_named, Ink.RED))
    for number, (label, z, ink) in enumerate(series):
        x, y = (z, place[::-1]) if is_named else (place + 1, z)
        layers.append(Points(f"series {number}", x, y, label, ink))
    if not is_named:
        return Figure("rows by number", title, Axis("Row"), sigma, tuple(layers))
    short = tuple(name[:_NAME_CHARACTERS] for name in reversed(names))
    return Figure("rows", title, sigma, Axis("", categories=short), tuple(layers))


def ranked_figure(ln_p: Floats, found: Corrected) -> Figure:
    """Benjamini and Hochberg pass every row up to the last one below their line."""
    ranked = np.sort(ln_p[~np.isnan(ln_p)]) / LN_10
    ranks = np.arange(1.0, ranked.size + 1)
    lines = (
        ("Holm", found.level / (found.looks - ranks + 1), Ink.RED),
        ("Benjamini-Hochberg", found.level * ranks / found.looks, Ink.ORANGE),
    )
    return Figure(
        "ranked",
        f"In order, against the thresholds for level {found.level:g}",
        Axis("Rank"),
        Axis("Local p", log=True),
        (
            *(Curve(name, ranks, np.log10(line), name, ink) for name, line, ink in lines),
            Points("p", ranks, ranked),
        ),
    )
