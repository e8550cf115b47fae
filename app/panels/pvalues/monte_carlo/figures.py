"""The Monte Carlo p-value's figures."""

from functools import lru_cache

import numpy as np

from app.report import Axis, Band, Bars, Curve, Figure, Ink, Layer, Points, Rule
from engine.core.arrays import Floats
from engine.core.models.discrete import CountModel
from engine.core.monte_carlo import Run
from engine.core.poisson import garwood_interval
from engine.pvalues.monte_carlo.dominance import LEVELS, Rejections
from engine.pvalues.monte_carlo.methods import Method
from engine.pvalues.monte_carlo.problem import Problem
from engine.pvalues.monte_carlo.statistics import Tail
from engine.pvalues.monte_carlo.toys import Sampled

_MOST_POINTS = 200


def statistic_label(problem: Problem) -> str:
    if problem.data.bins and problem.statistic.text == "maximum":
        return "Largest (n − μ)/√μ"
    if isinstance(problem.data.model, CountModel) and not problem.data.bins:
        return {"chi2": "χ² of dispersion"}.get(problem.statistic.text, problem.statistic.title)
    return problem.statistic.title


def _edges(values: Floats, bins: int, through: float, side: int) -> Floats:
    """Even bins, with an edge at `through`. On a lattice, its ties go in the bin to one side."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * abs(high):
        half = max(abs(high), 1.0) / 100
        return np.array([low - half, high + half])
    width = (high - low) / bins
    gaps = np.diff(np.sort(values[:2000]))
    gaps = gaps[gaps > 1e-6 * width]
    if gaps.size and np.allclose(steps := gaps / gaps.min(), steps.round(), 0, 1e-4):
        width = float(gaps.min() * np.ceil(width / gaps.min() - 1e-6))
        through = (through if low <= through <= high else low) - side * gaps.min() / 2
    first = low - (low - through) % width
    return first + width * np.arange(int((high - first) / width) + 2)


@np.errstate(all="ignore")
def toys_figure(problem: Problem, run: Sampled | None) -> Figure:
    """The null distribution as it fills, with the toys that reach the data in red."""
    title, label = "The statistic under the null", statistic_label(problem)
    y = Axis("Toys", log=True)
    if run is None:
        return Figure("toys", title, Axis(label), y, ())
    plan, ranks = run.plan, run.tally
    if plan.method is Method.DOUBLE_BOOTSTRAP:
        title, label = "The bootstrap p-value under the null", "Bootstrap p"
    elif plan.is_discrepancy:
        title, label = "The discrepancy: toy less data", f"Difference in {label}"
    elif len(ranks.kept) > 1:
        title = "Toys where p is largest"
    values, threshold = ranks.kept[ranks.worst], plan.threshold
    title += f" (first {values.size:,})" * (values.size < ranks.toys)
    values = values[np.abs(values) < 1e300]
    if not values.size:
        return Figure("toys", title, Axis(label), y, ())
    # A long tail would squeeze the rest into one bin.
    low, high = np.quantile(values[:2000], [0.01, 0.99])
    if (reach := 3 * (high - low)) > 0:
        values = values[(values >= low - reach) & (values <= high + reach)]
    is_upper = ranks.above[ranks.worst] <= ranks.below[ranks.worst]
    is_upper = is_upper if ranks.tail is Tail.BOTH else ranks.tail is Tail.UPPER
    side = 1 if is_upper else -1
    edges = _edges(values, int(np.clip(np.sqrt(values.size), 10, 60)), threshold, side)
    past = (values - threshold) * side >= -problem.tolerance(threshold)

    def bars(id: str, chosen: Floats, name: str, ink: Ink) -> Bars:
        counts = np.histogram(chosen, len(edges) - 1, (edges[0], edges[-1]))[0]
        return Bars(id, edges[:-1], edges[1:], np.log10(counts), name, ink)

    every = bars("all", values, "", Ink.BLUE)
    left, right = min(edges[0], threshold), max(edges[-1], threshold)
    margin = 0.06 * (right - left)
    return Figure(
        "toys",
        title,
        Axis(label, limits=(left - margin, right + margin)),
        Axis("Toys", log=True, limits=(-0.3, 1.15 * float(every.y.max()) + 0.3)),
        (
            every,
            bars("reaching", values[past], "", Ink.RED),
            Rule("observed", threshold, "data", vertical=True, ink=Ink.RED),
        ),
    )


@lru_cache(maxsize=2)  # it is asked for after every chunk of toys
def data_figure(problem: Problem) -> Figure:
    data, theta = problem.data, problem.data.estimate
    if data.bins and isinstance(data.model, CountModel):
        starts = np.arange(0, data.values.size, -(-data.values.size // _MOST_POINTS))
        lows, highs = data.bins.lows[starts], np.maximum.reduceat(data.bins.highs, starts)
        counts = np.add.reduceat(data.values, starts)
        expected = np.add.reduceat(data.model.moments(theta)[0], starts)
        label = data.bins.quantity + f" [{data.bins.unit}]" * bool(data.bins.unit)
    elif problem.statistic.uses_order():
        shown = data.values[: 10 * _MOST_POINTS]
        title = "The data in order" + f" (first {shown.size:,})" * (shown.size < data.values.size)
        in_order = Points("in order", np.arange(1.0, shown.size + 1), shown)
        low, high = _padded(shown.min(), shown.max())
        y = Axis("Value", limits=(low - (high - low) / 10, high + (high - low) / 10))
        return Figure("data", title, Axis("Place in the sample"), y, (in_order,))
    else:
        bins = int(np.clip(1.5 * np.sqrt(data.values.size), 5, 60))
        low, high, label = data.values.min(), data.values.max(), "Value"
        if isinstance(data.model, CountModel):
            width = np.ceil((high - low + 3) / (2 * bins))
            edges = np.arange(max(low - 1, 0), high + 1 + 2 * width, width) - 0.5
            cdf = data.model.cdf(np.floor(edges), theta)
        else:
            edges = np.linspace(*_padded(low, high), bins + 1)
            cdf = data.model.cdf(edges, theta)
        lows, highs, expected = edges[:-1], edges[1:], data.values.size * np.diff(cdf)
        counts = np.histogram(data.values, edges)[0].astype(float)
    null = "Null, fitted" if data.free else "Null"
    bars = garwood_interval(counts)
    return Figure(
        "data",
        "The data and the null",
        Axis(label),
        Axis("Events per bin", limits=(0.0, 1.3 * float(max(bars[1].max(), expected.max())))),
        (
            Bars("null", lows, highs, expected, null, filled=False),
            Points("data", (lows + highs) / 2, counts, "Data", y_bars=bars),
        ),
    )


def _padded(low: float, high: float) -> tuple[float, float]:
    """Wide enough to be cut into bins."""
    pad = 0.0 if high - low > 1e-12 * abs(high) else abs(high) / 100 or 1.0
    return low - pad, high + pad


def grid_figure(problem: Problem, run: Sampled | None) -> Figure:
    """p against the last free parameter; with two, the largest over the other."""
    index = problem.data.free[-1]
    layers: tuple[Layer, ...] = ()
    if run and not run.plan.is_empty:
        axes = run.plan.axes
        p = np.moveaxis(run.tally.p_values.reshape([len(axis) for axis in axes]), index, 0)
        log10_p = np.log10(p.reshape(len(p), -1).max(axis=1))
        layers = (Curve("p", axes[index], log10_p), Points("grid", axes[index], log10_p))
    name = problem.data.names[index].capitalize()
    return Figure("grid", "p over the values searched", Axis(name), Axis("p", log=True), layers)


def dominance_figure(run: Run[Rejections] | None) -> Figure:
    ends = np.array([0.0, 1.0])
    layers: list[Layer] = [Curve("uniform", ends, ends, ink=Ink.GREY, dashed=True)]
    if run:
        tally = run.tally
        null, alternative = tally.null / tally.toys, tally.alternative / tally.toys
        lower, upper = (np.clip(null + side * tally.margin, 0, 1) for side in (-1, 1))
        layers += [
            Band("chance", LEVELS, lower, upper),
            Curve("null", LEVELS, null, "Null"),
            Curve("alternative", LEVELS, alternative, "Alternative", Ink.RED),
        ]
    return Figure(
        "dominance",
        "The p-value in repeated experiments",
        Axis("u", limits=(0.0, 1.0)),
        Axis("Chance that p ≤ u", limits=(0.0, 1.05)),
        tuple(layers),
    )
