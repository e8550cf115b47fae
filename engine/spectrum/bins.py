"""Which bins are fitted."""

import numpy as np

from engine.core.errors import InputError
from engine.core.quantities import Span
from engine.data.counts import as_counts
from engine.data.histogram import Histogram

FEWEST_BINS = 3
MOST_BINS = 20_000


def bins_to_fit(data: Histogram, fit_range: Span | None, *, trim: bool) -> Histogram:
    """The counts in the range; with no range, all of them, or all but the empty ends."""
    try:
        if fit_range:
            data = data.within(fit_range)
        elif trim:
            data = _without_empty_ends(data)
    except InputError as error:
        raise InputError(str(error), "range") from None
    if not FEWEST_BINS <= len(data.lows) <= MOST_BINS:
        raise InputError(
            f"a fit takes {FEWEST_BINS} to {MOST_BINS:,} bins, not {len(data.lows):,}",
            "range",
        )
    counts = as_counts(data)
    if not counts.contents.any():
        raise InputError("there are no events in the range", "range")
    return counts


def _without_empty_ends(spectrum: Histogram) -> Histogram:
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
