"""Which bins are fitted, and whether their contents are Poisson counts."""

import math

import numpy as np

from engine.core.errors import InputError
from engine.core.poisson import garwood_interval
from engine.core.quantities import Span
from engine.data.histogram import Histogram

MOST_BINS = 20_000
MOST_EVENTS = 1e12  # beyond this, rounding in the deviance reaches the fit's tolerance
FEWEST_BINS = 3

_NEEDED = "A Poisson fit needs the raw number of events in each bin"


def poisson_counts(spectrum: Histogram) -> Histogram:
    """The spectrum, if its contents are counts. Weighted ones would give a wrong σ."""
    bins, contents = len(spectrum.contents), spectrum.contents
    if bins > MOST_BINS:
        raise InputError(f"the range has {bins:,} bins, and the limit is {MOST_BINS:,}", "range")
    if bins < FEWEST_BINS:
        raise InputError(
            f"a fit needs at least {FEWEST_BINS} bins, and the range has {bins}", "range"
        )
    counts = np.round(contents)
    if (contents < 0).any():
        _refuse(spectrum, int(np.argmax(contents < 0)), "is negative, as after a subtraction")
    fractional = np.abs(contents - counts) > 1e-6 * np.clip(counts, 1e-3, 1e3)
    if fractional.any():
        _refuse(spectrum, int(np.argmax(fractional)), "is not whole, so it is weighted or scaled")
    if not counts.any():
        raise InputError("there are no events in the range", "range")
    if counts.sum() > MOST_EVENTS:
        raise InputError(f"the limit is {MOST_EVENTS:.0e} events in the range", "data")
    _check_common_factor(spectrum)
    _check_errors(spectrum)
    return Histogram.model_validate({**dict(spectrum), "contents": counts})


def _refuse(spectrum: Histogram, index: int, reason: str) -> None:
    where = f"{spectrum.lows[index]:.8g} to {spectrum.highs[index]:.8g}"
    content = f"{spectrum.contents[index]:.10g}"
    raise InputError(f"the content {content} of the bin from {where} {reason}. {_NEEDED}", "data")


def _check_common_factor(spectrum: Histogram) -> None:
    """Refuse if true counts would all share the factor less than once in a million."""
    filled = np.round(spectrum.contents[spectrum.contents > 0.5]).astype(np.int64)
    factor = int(np.gcd.reduce(filled))
    if len(filled) > 2 and (len(filled) - 1) * math.log10(factor) > 6:
        raise InputError(
            f"every content is a multiple of {factor}, so they are scaled, or made up. {_NEEDED}",
            "data",
        )


def _check_errors(spectrum: Histogram) -> None:
    """Quoted errors must lie from √n to the upper Garwood bar, within their rounding."""
    if spectrum.errors is None:
        return
    quoted = np.flatnonzero((spectrum.errors > 0) & (spectrum.contents > 0.5))
    if not quoted.size:
        return
    counts, errors = np.round(spectrum.contents[quoted]), spectrum.errors[quoted]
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
        _refuse(spectrum, int(quoted[worst]), reason)


def without_empty_ends(spectrum: Histogram) -> Histogram:
    """Leave out long runs of empty bins at the ends, as beyond a detector's acceptance.

    An end that merely thins out keeps its empty bins: twice as many as lie among its last ten
    filled ones, and three more unless it stops at ten events or above.
    """
    filled = np.flatnonzero(spectrum.contents)
    if len(filled) < 10:
        return spectrum

    def margin(outermost: int, tenth: int) -> int:
        return 2 * (abs(tenth - outermost) - 9) + 3 * int(spectrum.contents[outermost] < 10)

    first = max(filled[0] - margin(filled[0], filled[9]), 0)
    last = min(filled[-1] + margin(filled[-1], filled[-10]), len(spectrum.lows) - 1)
    return spectrum.within(Span(spectrum.lows[first], spectrum.highs[last]))
