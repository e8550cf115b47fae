import numpy as np
import pytest
from scipy.special import gammaln, log_ndtr

from engine.core.quadrature import ln_integral, ln_sum

ZEROS = np.zeros(4)


def test_a_peak_is_found_however_far_and_narrow():
    centre, width = np.array([0, 900, -4e5, 3.0]), np.array([1, 1e-3, 50, 1e7])

    def ln_f(u, rows):
        return -5000 - ((u - centre[rows]) / width[rows]) ** 2 / 2

    expected = -5000 + np.log(width * np.sqrt(2 * np.pi))
    assert ln_integral(ln_f, ZEROS - 1, ZEROS + 1, -np.inf) == pytest.approx(expected, abs=1e-9)


def test_a_narrow_peak_just_inside_the_first_range():
    centre = np.linspace(0.5, 1.5, 200)
    found = ln_integral(
        lambda u, rows: -(((u - centre[rows]) / 1e-3) ** 2) / 2, 0 * centre, 0 * centre + 1, -np.inf
    )
    assert found == pytest.approx(np.log(1e-3 * np.sqrt(2 * np.pi)), abs=1e-9)


def test_an_integral_from_a_floor():
    floor = np.array([-3, 0, 4, 300.0])
    found = ln_integral(lambda u, _: -u * u / 2, floor, floor + 1, floor)
    assert found == pytest.approx(log_ndtr(-floor) + np.log(2 * np.pi) / 2, abs=1e-9)


def test_a_sum_over_a_bump_of_any_width():
    mean = np.array([0.01, 30, 4000, 1e6])

    def ln_term(k, rows):
        return k * np.log(mean[rows]) - gammaln(k + 1)

    assert ln_sum(ln_term, ZEROS, ZEROS + 10, 0) == pytest.approx(mean, rel=0, abs=1e-8)


def test_a_geometric_sum_that_is_cut_off():
    decay = np.array([3, 0.05, 1e-3, 1e-8])
    found = ln_sum(lambda k, rows: -decay[rows] * k, ZEROS, ZEROS + 20, 7)
    assert found == pytest.approx(-7 * decay - np.log(-np.expm1(-decay)), rel=0, abs=1e-8)


def test_a_sum_of_nothing_is_zero():
    found = ln_sum(lambda k, _: np.full(k.shape, -np.inf), ZEROS, ZEROS + 5000, 0)
    assert (found == -np.inf).all()
