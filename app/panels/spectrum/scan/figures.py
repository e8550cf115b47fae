"""The bump search's three figures."""

import math

import numpy as np

from app.report import Axis, Bars, Curve, Figure, Handle, Ink, Layer, Points, Rule, Strip
from engine.core.arrays import Floats
from engine.core.poisson import garwood_interval
from engine.core.probability import LN_10, Probability, Sides
from engine.data.histogram import Histogram
from engine.spectrum.adequacy import bin_significances
from engine.spectrum.global_p import METHOD_TITLES, Q_EDGES, GlobalP, Method
from engine.spectrum.search import Search

_MOST_POINTS = 200
_MARGIN = 0.06  # of the fitted range: the data shown beyond each end, to drag the range over


def _x_label(spectrum: Histogram) -> str:
    return spectrum.quantity + f" [{spectrum.unit}]" * bool(spectrum.unit)


def _bins_per_point(found: Search) -> int:
    """Fine bins are drawn merged, but never to more than the signal's width."""
    spectrum = found.spectrum
    under_signal = found.best.sigma / np.median(spectrum.widths)
    return max(min(math.ceil(len(spectrum.lows) / _MOST_POINTS), int(under_signal)), 1)


def _merged(values: Floats, group: int) -> Floats:
    return np.add.reduceat(values, np.arange(0, len(values), group))


@np.errstate(divide="ignore")
def fit_figure(data: Histogram, found: Search) -> Figure:
    spectrum, group = found.spectrum, _bins_per_point(found)
    equal_bins = np.allclose(spectrum.widths, spectrum.widths[0], rtol=1e-3)
    # Unequal bins are drawn as a density, so that a smooth background looks smooth.
    per = group * spectrum.widths[0] if equal_bins else 1.0
    density = found.background / spectrum.widths
    log = bool(density.max() > 200 * density.min())

    def heights(events: Floats, widths: Floats) -> Floats:
        events = np.maximum(events, 0) * per / widths
        return np.log10(events) if log else events

    def points(id: str, label: str, ink: Ink, bins: slice, source: Histogram) -> Points:
        counts, widths = _merged(source.contents[bins], group), _merged(source.widths[bins], group)
        lows = source.lows[bins][::group]
        below, above = (heights(end, widths) for end in garwood_interval(np.maximum(counts, 0)))
        x_bars = None if equal_bins else (lows, lows + widths)
        y = heights(counts, widths)
        return Points(id, lows + widths / 2, y, label, ink, (below, above), x_bars)

    fitted = points("data", "Data", Ink.DATA, slice(None), spectrum)
    widths, background = _merged(spectrum.widths, group), _merged(found.background, group)
    with_signal = _merged(found.best.means, group)
    low, high = float(spectrum.lows[0]), float(spectrum.highs[-1])
    margin = _MARGIN * (high - low)
    ends = np.searchsorted(data.centres, [low - margin, low, high, high + margin])
    layers: list[Layer] = [
        points(id, "", Ink.GREY, slice(first, last), data)
        for id, first, last in (("below", *ends[:2]), ("above", *ends[2:]))
        if first < last
    ]
    layers += [
        fitted,
        Curve("null", fitted.x, heights(background, widths), "Background alone", dashed=True),
        Curve("best", fitted.x, heights(with_signal, widths), "With the signal", Ink.RED),
        Handle("range", "range", (low, high)),
    ]
    pulls = bin_significances(_merged(spectrum.contents, group), background)
    reach = max(float(np.abs(pulls).max()) * 1.1, 3.0)
    residuals = Bars("bins", fitted.x - widths / 2, fitted.x + widths / 2, pulls)
    y_limits = None
    if log:  # a fitted tail may fall far below anything seen
        assert fitted.y_bars is not None
        y_limits = (float(fitted.y_bars[1].min()) - 1.7, float(fitted.y_bars[1].max()) + 0.4)
    unit = f"{per:.4g} {spectrum.unit}".strip() if equal_bins else spectrum.unit or "unit"
    return Figure(
        "fit",
        "Data and fit",
        Axis(_x_label(spectrum), limits=(low - margin, high + margin)),
        Axis(f"Events / {unit}", log, y_limits),
        tuple(layers),
        Strip(Axis("Bin Z", limits=(-reach, reach)), (residuals, Rule("zero", 0))),
        wide=True,
    )


def local_figure(found: Search, sides: Sides | None) -> Figure:
    log10_p = Sides.ONE.ln_p(np.sqrt(found.q)) / LN_10
    lowest = min(float(log10_p.min()) * 1.12, -3.2)
    rules: list[Layer] = []
    if sides:
        # Lines at 1σ, 2σ, …, thinned out until their labels have room.
        levels = np.arange(1, Probability(lowest * LN_10).z(sides))
        last = 0.0
        for level, height in zip(levels, sides.ln_p(levels) / LN_10, strict=True):
            if height < last + lowest / 9:
                rules.append(Rule(f"sigma {len(rules)}", height, f"{level:g}σ", ink=Ink.RED))
                last = height
    curve: Layer = Curve("p", found.positions, log10_p, ink=Ink.DATA)
    if len(found.positions) == 1:
        curve = Points("single p", found.positions, log10_p)
    return Figure(
        "local",
        "Local p-value" + (f", with {sides} σ" if sides else " (void)"),
        Axis(_x_label(found.spectrum)),
        Axis("Local p", log=True, limits=(lowest, 0.0)),
        (*rules, curve),
    )


def null_figure(found: Search, estimates: dict[Method, GlobalP]) -> Figure:
    """How often the background alone gives a largest q of at least each size."""
    q = found.largest_q
    highest = max(1.15 * q + 4, 20)
    grid = np.linspace(0, highest, 200)
    bound = found.ln_bound(grid) / LN_10
    layers: list[Layer] = []
    for method, ink in ((Method.TOYS, Ink.BLUE), (Method.GAUSSIAN, Ink.ORANGE)):
        survival = np.full(len(Q_EDGES), -np.inf)
        if (estimate := estimates.get(method)) and estimate.run:
            survival = np.minimum(estimate.run.tally.ln_survival() + found.ln_trials, 0) / LN_10
        label, filled = METHOD_TITLES[method], method is Method.TOYS
        layers.append(Bars(method, Q_EDGES, Q_EDGES + Q_EDGES[1], survival, label, ink, filled))
    layers.append(Curve("bound", grid, bound, "Davies bound", Ink.DATA, dashed=True))
    layers.append(Rule("observed", q, "data", vertical=True, ink=Ink.RED))
    weighted = estimates.get(Method.IMPORTANCE)
    log10_p = np.array([weighted.p.log10 if weighted and not weighted.is_limit else -np.inf])
    layers.append(Points("weighted", np.array([q]), log10_p, "Weighted toys", Ink.RED))
    return Figure(
        "null",
        "Background alone",
        Axis("Largest q", limits=(0.0, highest)),
        Axis("Chance of at least this", log=True, limits=(float(bound[-1]) - 1, 0.0)),
        tuple(layers),
    )
