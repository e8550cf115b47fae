import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.edges import bins_from_centres
from engine.data.spectra import parse_histogram


def middles(edges):
    edges = np.asarray(edges, dtype=float)
    return (edges[:-1] + edges[1:]) / 2


def edges_from(centres, form=".17g"):
    lows, highs = bins_from_centres(np.array([float(f"{each:{form}}") for each in centres]))
    assert lows[1:].tolist() == highs[:-1].tolist()
    return np.append(lows, highs[-1])


@given(st.integers(-5000, 5000), st.integers(1, 400), st.integers(2, 300), st.integers(-9, 9))
def test_equal_bins(start, width, count, power):
    edges = (start + width * np.arange(count + 1)) * 10.0**power
    assert edges_from(middles(edges)) == pytest.approx(edges, rel=0, abs=1e-9 * width * 10.0**power)


@pytest.mark.parametrize(
    ("edges", "form"),
    [
        (np.linspace(100, 160, 241), ".2f"),
        (np.linspace(100, 160, 181), ".1f"),
        (np.linspace(70, 181, 38), ".0f"),
        (np.linspace(0, 1000, 301), ".4g"),
        (np.geomspace(1, 1e4, 41), ".17g"),
        (np.geomspace(1100, 8000, 91), ".1f"),
    ],
)
def test_rounded_centres_give_back_the_true_edges(edges, form):
    assert edges_from(middles(edges), form) == pytest.approx(edges, rel=1e-10)


def test_single_precision_centres():
    edges = np.linspace(2.9, 3.3, 201)
    assert edges_from(middles(edges).astype(np.float32)) == pytest.approx(edges, rel=1e-11)


def test_geometric_centres():
    edges = np.geomspace(0.1, 300, 26)
    assert edges_from(np.sqrt(edges[1:] * edges[:-1]), ".5g") == pytest.approx(edges, rel=1e-11)


@pytest.mark.parametrize(
    "widths",
    [
        [10, 10, 10, 20, 20, 40, 100],
        [1, 1, 1, 1, 1, 1, 3, 3, 3, 3],
        [50, 20, 10, 5, 5, 5, 5, 10, 20],
        [33, 33, 34, 35, 35, 36, 37, 36, 38, 39, 39, 40, 42],
        [0.5] * 20 + [1] * 10 + [2.5] * 4,
    ],
)
def test_unequal_bins(widths):
    edges = 1100 + np.cumsum([0, *widths])
    assert edges_from(middles(edges)) == pytest.approx(edges, rel=1e-12)


def test_a_rounded_calibration_gives_smooth_widths():
    channels = np.arange(4097.0)
    edges = 3 + 0.37 * channels + 2e-6 * channels**2
    widths = np.diff(edges_from(middles(edges), ".3f"))
    assert widths == pytest.approx(np.diff(edges), rel=5e-3)


def test_missing_rows_are_gaps_and_do_not_widen_their_neighbours():
    centres = np.array([101.0, 103, 105, 107, 113, 115, 117, 121, 123])
    lows, highs = bins_from_centres(centres)
    assert (lows.tolist(), highs.tolist()) == ((centres - 1).tolist(), (centres + 1).tolist())


@pytest.mark.parametrize("centres", [[1.5, 2.5, 3.5, 4.5, 6.5], [1.0, 1.1, 3.7, 3.9, 9.2, 9.25]])
def test_centres_that_do_not_settle_the_bins(centres):
    assert bins_from_centres(np.array(centres)) is None


def test_logarithmic_low_edges_continue_their_ratio():
    assert parse_histogram("low,n\n1,5\n10,4\n100,3\n1000,2").highs[-1] == 10_000
