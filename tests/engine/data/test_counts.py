import numpy as np
import pytest
from scipy import stats

from engine.core.errors import InputError
from engine.data.counts import as_counts
from engine.data.histogram import Histogram
from engine.data.spectra import parse_histogram

COUNTS = np.random.default_rng(1).poisson(np.geomspace(900, 0.3, 40)).astype(float)
UPPER_BAR = stats.chi2.ppf(stats.norm.cdf(1), 2 * COUNTS + 2) / 2 - COUNTS


def histogram(contents, errors=None):
    edges = np.arange(len(contents) + 1.0)
    return Histogram(lows=edges[:-1], highs=edges[1:], contents=contents, errors=errors)


@pytest.mark.parametrize(
    "errors",
    [None, COUNTS**0.5, (COUNTS**0.5).round(), (COUNTS**0.5).round(1), UPPER_BAR],
    ids=["none", "root n", "whole", "one decimal", "Garwood"],
)
def test_counts_pass_with_any_usual_errors(errors):
    np.testing.assert_array_equal(as_counts(histogram(COUNTS, errors)).contents, COUNTS)


def test_rounding_in_a_file_is_removed():
    np.testing.assert_array_equal(as_counts(histogram(COUNTS * (1 + 1e-8))).contents, COUNTS)


@pytest.mark.parametrize(
    ("contents", "errors", "cause"),
    [
        (COUNTS - 1, None, "is negative"),
        (COUNTS * 1.5, None, "not whole"),
        (COUNTS * 1e-7, None, "not whole"),
        (COUNTS * 2, None, "multiple of 2"),
        (COUNTS * 100, None, "multiple of 100"),
        ((COUNTS * 2.3).round(), 2.3 * COUNTS**0.5, "where a count would have"),
        ((COUNTS * 0.4).round(), 0.4 * COUNTS**0.5, "where a count would have"),
        (COUNTS + 2000, 1.05 * (COUNTS + 2000) ** 0.5, "where a count would have"),
        (COUNTS, COUNTS**0.5 * np.where(np.arange(40) < 4, 3, 1), "where a count would have"),
    ],
)
def test_weighted_scaled_and_subtracted_contents_are_refused(contents, errors, cause):
    with pytest.raises(InputError, match=cause):
        as_counts(histogram(contents, errors))


def test_a_few_even_counts_are_no_sign_of_scaling():
    assert as_counts(histogram([4, 2, 2, 0, 6])).contents.sum() == 14


def test_round_numbers_typed_by_hand_are_counts():
    assert as_counts(histogram([100] * 10 + [160] + [100] * 10)).contents.sum() == 2160


def test_events_per_unit_are_told_from_counts_where_the_bins_widen():
    edges = np.r_[0:20, 20:61:2].astype(float)
    counts = np.random.default_rng(1).poisson(-np.diff(2e4 * np.exp(-edges / 40)))
    assert as_counts(Histogram.from_edges(edges, counts)).contents.sum() == counts.sum()
    with pytest.raises(InputError, match="events per unit"):
        as_counts(Histogram.from_edges(edges, (counts / np.diff(edges)).round()))


def test_a_per_unit_header_over_unequal_bins_is_ambiguous():
    rows = "\n0,1,52\n1,2,48\n2,4,45\n4,6,41"
    assert parse_histogram("low,high,events/bin" + rows).contents.sum() == 186
    with pytest.raises(InputError, match="per unit, and the bins are unequal"):
        parse_histogram("low,high,events/GeV" + rows)


def test_rows_left_out_for_being_empty_are_not_taken_for_gaps():
    lows = np.array([0.0, 1, 2, 3, 5, 8])
    with pytest.raises(InputError, match="no row from 4 to 5"):
        as_counts(Histogram(lows=lows, highs=lows + 1, contents=[9, 5, 3, 1, 2, 1]))
    masked = Histogram(lows=lows, highs=lows + 1, contents=[91, 52, 33, 21, 12, 10])
    assert as_counts(masked) == masked
