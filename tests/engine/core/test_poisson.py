import mpmath as mp
import numpy as np
import pytest

from engine.core.poisson import (
    garwood_interval,
    half_deviance,
    ln_lower_tail,
    ln_pmf,
    ln_upper_tail,
    upper_tail_z,
)


def exact_ln_pmf(k, nu):
    return k * mp.log(nu) - nu - mp.loggamma(k + 1)


@mp.workdps(40)
def exact_ln_outer_tail(k, nu):
    """Pr(N ≥ k) if k > ν, else Pr(N < k), by adding the terms outwards."""
    steps = np.arange(1, int(12 * k**0.5) + 200, dtype=np.longdouble)
    if k > nu:
        first, ratios = k, nu / (k + steps)
    else:
        first, ratios = k - 1, np.maximum(k - steps, 0) / nu
    return float(exact_ln_pmf(mp.mpf(first), mp.mpf(nu)) + float(np.log1p(ratios.cumprod().sum())))


CASES = [
    (k, nu)
    for k in (1, 2, 15, 16, 170, 1000, 1001, 10**5, 10**7, 10**9)
    for nu in (
        *(k + z * k**0.5 for z in (-40, -8, -5, -4.01, -3.9, -0.5, 0, 1, 3.9, 4.01, 6, 45)),
        *(k * factor for factor in (1e-200, 1e-3, 0.3, 3, 2000)),
    )
    if nu > 0
]


def test_tails_match_exact_sums():
    for k, nu in CASES:
        ours = ln_upper_tail(k, nu) if k > nu else ln_lower_tail(k - 1, nu)
        assert ours == pytest.approx(exact_ln_outer_tail(k, nu), rel=1e-13, abs=2e-10), (k, nu)


def test_the_two_tails_add_to_one():
    k, nu = np.transpose(CASES)
    assert np.logaddexp(ln_upper_tail(k, nu), ln_lower_tail(k - 1, nu)) == pytest.approx(0)


@mp.workdps(40)
def test_pmf_and_deviance_match_mpmath():
    k, nu = np.transpose(CASES)
    exact = [(mp.mpf(a), mp.mpf(b)) for a, b in CASES]
    pmf = [float(exact_ln_pmf(a, b)) for a, b in exact]
    deviance = [float(a * mp.log(a / b) + b - a) for a, b in exact]
    assert ln_pmf(k, nu) == pytest.approx(pmf, rel=1e-13, abs=1e-9)
    assert half_deviance(k, nu) == pytest.approx(deviance, rel=1e-13, abs=1e-9)


def test_zero_counts_and_zero_means():
    k, nu = [0, 0, 3, 5000], [0, 2.5, 0, 0]
    assert half_deviance(k, nu).tolist() == [0, 2.5, np.inf, np.inf]
    assert ln_pmf(k, nu).tolist() == [0, -2.5, -np.inf, -np.inf]
    assert ln_upper_tail(k, nu).tolist() == [0, 0, -np.inf, -np.inf]
    assert ln_lower_tail(k, nu) == pytest.approx([0, -2.5, 0, 0])
    assert ln_lower_tail(-1, 2.0) == -np.inf


def test_z_is_finite_in_a_deep_deficit():
    # Pr(N < 1) = e^−2000, and Φ(−63.1654) is the same.
    assert upper_tail_z(1, 2000) == pytest.approx(-63.1654, abs=1e-4)


def test_garwood_matches_the_published_table():
    lower, upper = garwood_interval([0, 1, 2, 10])
    assert lower == pytest.approx([0, 0.173, 0.708, 6.891], abs=1e-3)
    assert upper == pytest.approx([1.841, 3.300, 4.638, 14.267], abs=1e-3)


@pytest.mark.parametrize("count", [5, 10**5, 10**6, 10**9])
def test_garwood_tails_hold_their_share_at_five_sigma(count):
    lower, upper = garwood_interval(count, 1 - 2**-21)
    assert exact_ln_outer_tail(count, float(lower)) == pytest.approx(-22 * np.log(2), abs=1e-6)
    assert exact_ln_outer_tail(count + 1, float(upper)) == pytest.approx(-22 * np.log(2), abs=1e-6)
