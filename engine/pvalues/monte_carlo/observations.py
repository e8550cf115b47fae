"""The data as an input, and what a null model makes of them: values, a model and its bounds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.models.density import Density, bin_integrals
from engine.core.models.discrete import Binomial, CountModel, Poisson
from engine.core.models.model import Bounds, Domain, Model, Theta
from engine.core.quantities import Span
from engine.core.spec import Input, Spec
from engine.data.counts import MOST_EVENTS, as_counts
from engine.data.histogram import Histogram
from engine.data.sample import MOST_VALUES, Sample, parse_sample, read_sample
from engine.data.spectra import parse_histogram, read_histogram
from engine.pvalues.monte_carlo.nulls import LARGEST, NullSpec, Rate, bounds_of

MOST_TRIALS = 10**9  # NumPy's hypergeometric sampler goes no further


class SampleData(Spec):
    model_config = ConfigDict(title="A sample")
    kind: Literal["sample"] = "sample"
    sample: Annotated[
        Sample,
        Input(
            "Values",
            "One column of numbers, in the order they were taken.",
            read=read_sample,
            paste=parse_sample,
        ),
    ]


class HistogramData(Spec):
    model_config = ConfigDict(title="A histogram")
    kind: Literal["histogram"] = "histogram"
    histogram: Annotated[
        Histogram,
        Input(
            "Bins",
            "A table of event counts, by bin edges or bin centres.",
            read=read_histogram,
            paste=parse_histogram,
        ),
    ]
    total: Annotated[
        Rate,
        Input(
            "Expected total",
            "The events that the null expects in the bins: a value, a range low:high, or blank if "
            "only the shape is tested.",
            blank="unknown",
        ),
    ] = None


@dataclass(frozen=True, eq=False)
class Observations:
    values: Floats  # a sample, or the count in each bin
    model: Model
    bounds: tuple[Bounds, ...]  # of the model's parameters, under the null
    unknown: tuple[int, ...]  # the free parameters that have no range
    bins: Histogram | None = None
    is_ordered: bool = True  # False for a sample that was unpacked from a frequency table

    @property
    def names(self) -> tuple[str, ...]:
        return ("total",) if self.bins else tuple(each.name for each in self.model.parameters)

    @property
    def free(self) -> tuple[int, ...]:
        return tuple(index for index, each in enumerate(self.bounds) if not each.is_fixed)

    @cached_property
    def estimate(self) -> Theta:
        return self.model.estimate(self.values, self.bounds)


def observe(data: SampleData | HistogramData, null: NullSpec) -> Observations:
    if isinstance(data, SampleData):
        return _of_sample(data.sample.values, null, "data.sample")
    histogram = data.histogram
    if span := getattr(null, "range", None):
        try:
            histogram = histogram.within(span)
        except InputError as error:
            raise InputError(str(error), "null.range") from None
    histogram = as_counts(histogram, "data.histogram")
    if isinstance(null.model(extent_of(histogram)), CountModel):
        return _of_sample(_unpacked(histogram), null, "data.histogram", is_ordered=False)
    shares = bin_shares(null, histogram, "null")
    if (impossible := (shares == 0) & (histogram.contents > 0)).any():
        low, high = histogram.lows[impossible][0], histogram.highs[impossible][0]
        raise InputError(f"the null gives no events from {low:g} to {high:g}, but some are there")
    columns = {name: getattr(histogram, name)[shares > 0] for name in ("lows", "highs", "contents")}
    bins = Histogram.model_validate({**dict(histogram), **columns, "errors": None})
    bounds = (bounds_of(data.total, Domain.POSITIVE),)
    unknown = () if data.total else (0,)
    found = Observations(bins.contents, Poisson(shares[shares > 0]), bounds, unknown, bins)
    return _testable(found, "data.histogram")


def extent_of(bins: Histogram) -> Span:
    return Span(float(bins.lows[0]), float(bins.highs[-1]))


def fixed_parameters(spec: NullSpec, field: str) -> Theta:
    """The parameters of a model that has nothing unknown."""
    theta = []
    for name, setting in spec.settings().items():
        if setting is None or setting.low != setting.high:
            raise InputError(
                f"a histogram is tested against a known shape: give the {name} one value, or "
                "choose another null. Only the total may be unknown",
                f"{field}.{name}",
            )
        theta.append(np.array([setting.low]))
    return theta


def bin_shares(spec: NullSpec, bins: Histogram, field: str) -> Floats:
    """Each bin's part of the events in all of them."""
    model, theta = spec.model(extent_of(bins)), fixed_parameters(spec, field)
    if isinstance(model, Density):
        chances = _integrated(model, bins, field)
    else:  # from the nearer tail, which does not cancel
        below = model.cdf(bins.lows, theta)
        from_above = model.survival(bins.lows, theta) - model.survival(bins.highs, theta)
        chances = np.where(below > 0.5, from_above, model.cdf(bins.highs, theta) - below)
    if not chances.any():
        raise InputError("the model gives no events in any of the bins", field)
    shares = chances / chances.sum()
    return np.where(shares > 1 / LARGEST, shares, 0.0)


def _integrated(model: Density, bins: Histogram, field: str) -> Floats:
    """Refused unless halving the panels moves the expected counts by under 0.01 in χ²."""
    lows, highs = (np.clip(x, model.span.low, model.span.high) for x in (bins.lows, bins.highs))
    coarse, fine = (bin_integrals(model.formula, lows, highs, fineness) for fineness in (1, 2))
    diverges = abs(fine.sum() / coarse.sum() - 1) > 0.01
    coarse, fine = coarse / coarse.sum(), fine / fine.sum()
    change = (coarse - fine) ** 2 / np.maximum(coarse + fine, 1 / LARGEST)
    if diverges or 2 * change.sum() * max(bins.contents.sum(), 100) > 0.01:
        at = int((fine - coarse if diverges else change).argmax())
        place = f"in the bin from {bins.lows[at]:g} to {bins.highs[at]:g}"
        raise InputError(f"the density is infinite, or too sharp to integrate, {place}", field)
    return np.asarray(fine)


def _of_sample(values: Floats, null: NullSpec, field: str, is_ordered: bool = True) -> Observations:
    model = null.model(None)
    if np.abs(values).max() > LARGEST:
        raise InputError(f"the limit on a value is ±{LARGEST:g}", field)
    model.check(values)
    if isinstance(model, Poisson) and values.sum() > MOST_EVENTS:
        raise InputError(f"the limit is {MOST_EVENTS:.0e} events in all", field)
    if isinstance(model, Binomial) and model.trials * values.size >= MOST_TRIALS:
        raise InputError(f"there must be under {MOST_TRIALS:,} trials in all", "null.trials")
    settings = null.settings()
    bounds = tuple(bounds_of(settings[each.name], each.domain) for each in model.parameters)
    unknown = tuple(at for at, each in enumerate(model.parameters) if not settings[each.name])
    return _testable(Observations(values, model, bounds, unknown, is_ordered=is_ordered), field)


def _unpacked(table: Histogram) -> Floats:
    """A frequency table of counts, as the sample that it summarises."""
    counts = np.ceil(table.lows - 1e-6)
    if not np.allclose(table.widths, 1):
        raise InputError(
            "with this null a histogram says how often each count was seen, so its bins must be "
            "1 wide. To test bin contents against a flat rate, choose Uniform",
            "null",
        )
    if not 0 < table.contents.sum() <= MOST_VALUES:
        raise InputError(f"a frequency table holds 1 to {MOST_VALUES:,} values", "data.histogram")
    return np.repeat(counts + 0.0, table.contents.astype(np.intp))


def _testable(found: Observations, field: str) -> Observations:
    if found.values.size <= len(found.unknown):
        things = "bins" if found.bins else "values"
        least = len(found.unknown) + 1
        raise InputError(f"at least {least} {things} are needed, with so much unknown", field)
    for index in found.unknown:
        if found.estimate[index].item() in found.bounds[index] or (
            found.names[index] == "sigma" and 0 in found.unknown and not np.ptp(found.values)
        ):
            what = "every bin is empty" if found.bins else f"every value is {found.values[0]:g}"
            raise InputError(f"{what}, so the {found.names[index]} cannot be estimated", field)
    return found
