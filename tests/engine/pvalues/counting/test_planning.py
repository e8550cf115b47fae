"""The expected significance, the exposure needed, and the uncertainty that a result can bear."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

from engine.core.probability import Probability
from engine.core.progress import final
from engine.pvalues.counting.backgrounds import Measured
from engine.pvalues.counting.counts import SIX_SIGMA_BETA
from engine.pvalues.counting.expected import Scaling, asimov_z, expectation
from engine.pvalues.counting.origins import Origin
from engine.pvalues.counting.sensitivity import answer_by_uncertainty, default_grid, sweep

THREE, FIVE = Probability.from_z(3), Probability.from_z(5)


@mp.workdps(60)
def cowan_z(signal, background, uncertainty):
    s, b, v = mp.mpf(signal), mp.mpf(background), mp.mpf(uncertainty) ** 2
    first = (s + b) * mp.log((s + b) * (b + v) / (b * b + (s + b) * v))
    return float(mp.sqrt(2 * (first - b * b / v * mp.log(1 + v * s / (b * (b + v))))))


def z_bi(n, x, s):
    return stats.norm.isf(stats.beta.cdf(1 / (1 + x / s**2), n, (x / s) ** 2 + 1))


@pytest.mark.parametrize(
    "case", [(5, 1, 0.5), (10, 5.7, 2), (1e-3, 28, 5), (5, 1, 1e-5), (5, 1, 1e-9)]
)
def test_asimov_matches_cowans_formula(case):
    assert asimov_z(*case) == pytest.approx(cowan_z(*case), rel=1e-7)


def test_exposure_by_the_asimov_formula():
    found = final(expectation(6.0, Measured(value=10, uncertainty=1.5), 1.0)).asimov
    growing = brentq(lambda times: cowan_z(6 * times, 10 * times, 1.5 * times**0.5) - 5, 1, 100)
    fixed = brentq(lambda times: cowan_z(6 * times, 10 * times, 1.5 * times) - 3, 1, 100)
    assert found.now.z() == pytest.approx(cowan_z(6, 10, 1.5))
    assert found.by_exposure[Scaling.STATISTICAL].reaches(FIVE) == pytest.approx(growing, rel=1e-3)
    assert found.by_exposure[Scaling.SYSTEMATIC].reaches(THREE) == pytest.approx(fixed, rel=1e-3)
    assert found.by_exposure[Scaling.SYSTEMATIC].reaches(FIVE) is None


@pytest.mark.parametrize(
    ("signal", "x", "s", "tolerance"), [(3.0, 0.5, 0.2, 1e-3), (30.0, 900, 20, 3e-3)]
)
def test_exposure_by_the_answer_at_the_median_count(signal, x, s, tolerance):
    found = final(expectation(signal, Measured(value=x, uncertainty=s, origin="count"), 1.0))
    assert found.median_count == stats.poisson.median(signal + x)
    assert found.answer.now.z() == pytest.approx(z_bi(found.median_count, x, s))
    times = np.geomspace(1, 60, 8000)
    z = z_bi(stats.poisson.median(times * (signal + x)), times * x, s * times**0.5)
    needed = found.answer.by_exposure[Scaling.STATISTICAL].reaches(FIVE)
    assert needed == pytest.approx(times[z >= 5][0], rel=tolerance)


@pytest.mark.parametrize(("n", "x"), [(25, 4.0), (3893, 3234.0)])
def test_the_uncertainty_at_which_a_result_falls(n, x):
    margin = final(answer_by_uncertainty(n, x, Origin.COUNT, 1.0))
    for level in (THREE, FIVE):
        expected = brentq(lambda s, z: z_bi(n, x, s) - z, x / 100, x, args=level.z())
        assert margin.falls_below(level) == pytest.approx(expected, rel=1e-3)
    assert margin.falls_below(Probability.from_z(12)) == 0


def test_the_sweep_of_the_x3872_is_the_slides_tables():
    found = final(sweep(3893, 3234.0, None, default_grid(3234.0, 60.0), SIX_SIGMA_BETA))
    assert found.uncertainties.tolist() == list(range(0, 141, 10))
    plug_in = np.exp(found.ln_p["plug_in"][[0, 1, 14]])
    assert plug_in == pytest.approx([1.64e-29, 8.62e-28, 4.27e-2], rel=3e-3, abs=0)
