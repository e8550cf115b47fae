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
        _check_not_a_density(histogram)
        _check_empty_bins_are_listed(histogram)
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
    # Round numbers typed by hand, as for a flat 100 a bin, have no scatter that could be scaled.
    typed = (
        len(filled) > 2
        and not np.median(np.abs(np.diff(filled, 2)))
        and np.median(histogram.contents) >= 20
    )
    if len(filled) > 2 and not typed and (len(filled) - 1) * math.log10(factor) > 6:
        raise InputError(
            f"every content is a multiple of {factor}, so they are scaled. {_NEEDED}",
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


def _check_not_a_density(histogram: Histogram) -> None:
    """Where the bins suddenly widen, counts jump with them, and events per unit do not."""
    ln_widths, x = np.log(histogram.widths), histogram.centres
    evidence = 0.0  # twice the log-likelihood ratio, density against counts
    for edge in np.flatnonzero(np.abs(np.diff(ln_widths)) > 0.3) + 1:
        near = slice(max(edge - 8, 0), edge + 8)
        contents = histogram.contents[near]
        if len(contents) < 5 or contents.min() < 3:
            continue
        # The misfit of a straight line in the logarithm, which is allowed 3% of curvature.
        weights = (1 / contents + 0.03**2) ** -0.5
        line = weights[:, None] * np.vander((x[near] - x[edge]) / histogram.widths[edge], 2)
        readings = np.log(contents)[:, None] - np.outer(ln_widths[near], [1, 0])
        if_counts, if_density = np.linalg.lstsq(line, weights[:, None] * readings)[1]
        # Where neither reading fits, the spectrum has structure there, and that tells nothing.
        evidence += (if_counts - if_density) / max(
            min(if_counts, if_density) / len(contents), 1
        ) ** 2
    if evidence > 9:  # true counts get this far about once in a thousand, at worst
        raise InputError(
            "the contents do not jump where the bins change width, so they are events per unit. "
            f"{_NEEDED}: multiply each by its bin's width"
        )


def _check_empty_bins_are_listed(histogram: Histogram) -> None:
    """A gap among small counts, in a table with no zero, is more likely a bin that was empty."""
    contents, widths = histogram.contents, histogram.widths
    gaps = histogram.lows[1:] - histogram.highs[:-1] > widths[1:] / 2
    suspect = np.flatnonzero(gaps & (np.maximum(contents[1:], contents[:-1]) <= 5))
    if suspect.size and contents.all():
        low, high = histogram.highs[suspect[0]], histogram.lows[suspect[0] + 1]
        raise InputError(
            f"there is no row from {low:.8g} to {high:.8g}, and no count of 0 anywhere. If empty "
            "bins were left out, add them: they are data too"
        )
