"""One p-value's worth, and several corrected or combined."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.core.errors import InputError
from engine.core.probability import Probability, Sides
from engine.core.progress import final
from engine.pvalues.combination import COMBINATION, SeveralPValues, fisher
from engine.pvalues.multiplicity import Correction, corrected
from engine.pvalues.typed import TypedP
from engine.pvalues.worth import WORTH, WorthOfP, standardised

P_VALUES = st.lists(st.floats(1e-12, 1) | st.sampled_from([0.01, 1.0]), min_size=1, max_size=12)


def worth_of(**given):
    kind = next(iter(given))
    return final(WorthOfP.of({"given": {"kind": kind, **given}}).steps())[WORTH]


def combined(*findings):
    return final(SeveralPValues.of({"findings": findings}).steps())[COMBINATION]


@pytest.mark.parametrize(
    ("text", "log10"),
    [
        ("1e-400", -400),
        (" 0.1 % ", -3),
        ("1.0 × 10⁻⁴⁰⁰", -400),
        ("100x10^-7", -5),
        ("10^{−3}", -3),
        ("1E-05", -5),
        ("1", 0),
    ],
)
def test_a_p_value_is_read_as_typed_and_prints_back(text, log10):
    typed = TypedP.parse(text)
    assert typed.probability.log10 == pytest.approx(log10, abs=1e-12)
    assert TypedP.parse(str(typed)) == typed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0", "above 0"),
        ("-0.1", "above 0"),
        ("5", "at most 1"),
        ("5σ", "is a significance"),
        ("nan", "not a number"),
        ("0,05", "decimals with a point"),
        ("1e-99999999", "at least"),
        ("1e-" + "9" * 30, "out of range"),
    ],
)
def test_what_is_no_p_value_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        TypedP.parse(text)


@pytest.mark.parametrize(
    ("p", "odds", "rate"),
    [
        ("0.5", 1, 0.5),
        ("0.2", 0.874981166281, 0.466661309466),
        ("0.05", 0.407162230107, 0.289349885461),
        ("2.8665157e-7", 1.17386430452e-05, 1.1738505251e-05),
    ],
)
def test_sellke_bayarri_berger(p, odds, rate):
    found = worth_of(p=p)
    assert (found.odds.p, found.error_rate.p) == pytest.approx((odds, rate), rel=1e-10)


def test_both_conventions():
    assert worth_of(p="9.81e-9").z == pytest.approx({Sides.ONE: 5.62, Sides.TWO: 5.73}, abs=0.005)
    assert worth_of(sigma=5, sides="two-sided").p.p == pytest.approx(5.733031437583866e-07)
    assert worth_of(sigma="45σ").p.ln == pytest.approx(float(mpmath.log(mpmath.ncdf(-45))))
    assert worth_of(sigma=-45).z[Sides.ONE] == -45


def test_good_s_standardised_p_grows_with_the_sample_up_to_a_half():
    p = Probability.from_p(0.003)
    assert [standardised(p, n).p for n in (25, 1e4, 1e8)] == pytest.approx([0.0015, 0.03, 0.5])


@given(P_VALUES, st.integers(0, 5))
def test_corrections_follow_their_definitions(listed, unlisted):
    p, m = np.array(listed + [1.0] * unlisted), len(listed) + unlisted
    # Holm's rule is the closure of Bonferroni's: each tail of the sorted list is tested by it.
    holm = [max(min(q * np.sum(p >= q), 1) for q in p[p <= each]) for each in p]
    expected = {
        Correction.BONFERRONI: np.minimum(m * p, 1),
        Correction.SIDAK: stats.binom.sf(0, m, p),
        Correction.HOLM: holm,
        Correction.BENJAMINI_HOCHBERG: stats.false_discovery_control(p),
    }
    found = corrected(np.log(listed), m)
    for correction, values in expected.items():
        np.testing.assert_allclose(np.exp(found.ln_p[correction]), values[: len(listed)], rtol=1e-9)


def test_a_row_exactly_at_the_level_passes():
    assert corrected(np.log([0.01, 0.02, 0.03, 0.04, 0.05])).passing("benjamini_hochberg") == 5


@given(st.lists(st.floats(1e-12, 0.999), min_size=1, max_size=12))
def test_combinations_are_scipy_s(p):
    weights = np.arange(1.0, len(p) + 1)
    found = combined(*({"p": each, "weight": w} for each, w in zip(p, weights, strict=True)))
    assert found.fisher.p == pytest.approx(stats.combine_pvalues(p).pvalue, rel=1e-9, abs=0)
    expected = stats.combine_pvalues(p, "stouffer", weights).statistic
    assert found.stouffer_z == pytest.approx(expected, abs=1e-9)


def test_fisher_far_below_the_smallest_float():
    product = mpmath.mpf("1e-900")
    expected = mpmath.log(product * (1 - mpmath.log(product)))
    assert fisher(np.log(10) * np.array([-400, -500])).ln == pytest.approx(float(expected))


def test_a_deep_deficit_counts_by_its_z_and_a_p_of_one_blanks_only_stouffer():
    assert combined({"z": 50}, {"z": -45}).stouffer_z == pytest.approx(5 / 2**0.5)
    found = combined({"p": "1"}, {"p": "0.01"})
    assert found.stouffer is None
    assert found.fisher.p == pytest.approx(0.01 * (1 - np.log(0.01)))
