import numpy as np
import pytest

from engine.core.bounded_mean import feldman_cousins_gaussian
from engine.core.solvers import LARGEST_COUNT, CountSearch, maximum, rising_root


def test_roots_where_plain_newton_diverges():
    def arctangent(x, root):
        return np.arctan(x - root), 1 / (1 + (x - root) ** 2)

    roots = np.linspace(-60, 60, 501)
    assert rising_root(arctangent, 0, -50, 50, roots) == pytest.approx(
        roots.clip(-50, 50), abs=1e-7
    )


@pytest.mark.parametrize("shape", [np.cbrt, np.sign, lambda gap: gap**3])
def test_the_first_count_is_found_from_any_guess(shape):
    wanted = np.array([0, 1, 17, 17, 123_456_789, 2e15])
    search = CountSearch(np.array([50, 0, 17, 1e9, 3, 3]), np.ones(6))
    while search.rows.size:
        search.tell(shape(search.trial - wanted[search.rows]))
    assert np.ceil(search.crossing[:-1]).tolist() == wanted[:-1].tolist()
    assert search.crossing[-1] >= LARGEST_COUNT


def test_the_highest_of_several_maxima_or_an_end():
    tilt = np.array([1e-4, -1e-4, 2.0])
    grid = np.tile(np.linspace(0, 20, 31), (3, 1))
    found = maximum(lambda x, rows: np.sin(x) + tilt[rows] * x, grid, 1e-8)
    expected = [1 + 1e-4 * 4.5 * np.pi, 1 - 1e-4 * np.pi / 2, np.sin(20) + 40]
    assert found == pytest.approx(expected, abs=1e-7)


def test_feldman_and_cousins_table_ten_at_90_percent():
    measured = np.array([-3, -1, 0, 1.3, 1.5, 2, 3])
    lower, upper = feldman_cousins_gaussian(measured, 0.1) + np.maximum(measured, 0)
    assert lower == pytest.approx([0, 0, 0, 0.02, 0.22, 0.58, 1.37], abs=0.006)
    assert upper == pytest.approx([0.26, 0.81, 1.64, 2.94, 3.14, 3.64, 4.64], abs=0.006)
