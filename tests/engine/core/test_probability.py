import math

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.probability import Probability, Sides


@pytest.mark.parametrize("z", [-3, 0.1, 5, 8.3, 40, 143, 5000])
def test_sigma_and_p_agree_with_mpmath(z):
    ln_p = float(mpmath.log(mpmath.ncdf(-z)))
    assert Probability.from_z(z).ln == pytest.approx(ln_p, rel=1e-12)
    assert Probability(ln_p).z() == pytest.approx(z, rel=1e-9)


def test_the_two_conventions():
    p = Probability.from_p(9.81e-9)
    assert (p.sigma_text(Sides.TWO, 2), p.sigma_text(Sides.ONE, 2)) == ("5.73σ", "5.62σ")
    assert Probability.from_z(5, Sides.TWO).p == pytest.approx(5.733e-7, rel=1e-3)


@pytest.mark.parametrize(
    ("ln", "text"),
    [
        (0, "1.0"),
        (math.log(0.0234), "0.023"),
        (math.log(9.96e-5), "1.0 × 10⁻⁴"),
        (-10230, "1.5 × 10⁻⁴⁴⁴³"),
        (-math.inf, "0"),
    ],
)
def test_text(ln, text):
    assert Probability(ln).text() == text


@given(st.floats(0.5, 1), st.sampled_from(Sides))
def test_a_deficit_reads_no_excess(p, sides):
    assert Probability.from_p(p).sigma_text(sides) == "no excess"


def test_nan_is_never_a_probability():
    with pytest.raises(ArithmeticError):
        Probability(math.nan)
