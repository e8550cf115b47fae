"""Whether a histogram's contents are Poisson counts. Weighted ones would give a wrong σ."""

import math

import numpy as np

from engine.core.errors import InputError
from engine.core.poisson import garwood_interval
from engine.data.histogram import Histogram

MOST_EVENTS = 1e12  # beyond this, rounding in a deviance reaches a fit's tolerance

_NEEDED = "A Poisson model needs the raw number of events in each bin"


def as_counts(histogram: Histogram, field: str = "data") -> Histogram:
    """The histogram with whole contents, or an InputError on `field` if they are not counts."""
    contents, counts = histogram.contents, np.round(histogram.contents)
    fractional = np.abs(contents - counts) > 1e-6 * np.clip(counts, 1e-3, 1e3)
    try:
        if (contents < 0).any():
            _refuse(histogram, int(np.argmax(contents < 0)), "is negative, as after a subtraction")
        if fractional.any():
            _refuse(histogram, int(np.argmax(fractional)), "is not whole: it is weighted or scaled")
        if counts.sum() > MOST_EVENTS:
            raise InputError(f"the limit is {MOST_EVENTS:.0e} events")
        _check_common_factor(histogram)
        _check_errors(histogram)
    except InputError as error:
        raise InputError(str(error), field) from None
    return Histogram.model_validate({**dict(histogram), "contents": counts})


def _refuse(histogram: Histogram, index: int, reason: str) -> None:
    where = f"{histogram.lows[index]:.8g} to {histogram.highs[index]:.8g}"
    content = f"{histogram.contents[index]:.10g}"
    raise InputError(f"the content {content} of the bin from {where} {reason}. {_NEEDED}")


def _check_common_factor(histogram: Histogram) -> None:
    """Refuse if true counts would all share the factor less than once in a million."""
    filled = np.round(histogram.contents[histogram.contents > 0.5]).astype(np.int64)
    factor = int(np.gcd.reduce(filled))
    if len(filled) > 2 and (len(filled) - 1) * math.log10(factor) > 6:
        raise InputError(
            f"every content is a multiple of {factor}, so they are scaled, or made up. {_NEEDED}",
        )


def _check_errors(histogram: Histogram) -> None:
    """Quoted errors must lie from √n to the upper Garwood bar, within their rounding."""
    if histogram.errors is None:
        return
    quoted = np.flatnonzero((histogram.errors > 0) & (histogram.contents > 0.5))
    if not quoted.size:
        return
    counts, errors = np.round(histogram.contents[quoted]), histogram.errors[quoted]
    digits = next((d for d in (0, 1) if np.allclose(errors, errors.round(d), 0, 1e-9)), 2)
    rounding = 0.5 * 10.0**-digits
    misfit = np.maximum(
        np.sqrt(counts) / (errors + rounding),
        (errors - rounding) / (garwood_interval(counts)[1] - counts),
    )
    # Errors given to two digits can be 5% off in a bin, but not 2% off in most bins.
    if np.median(misfit) > 1.02 or (misfit > 1.06).sum() > 0.02 * len(quoted):
        worst = int(np.argmax(misfit))
        reason = (
            f"has the error {errors[worst]:.4g}, where a count would have "
            f"{math.sqrt(counts[worst]):.4g}, so it is weighted or scaled"
        )
        _refuse(histogram, int(quoted[worst]), reason)
