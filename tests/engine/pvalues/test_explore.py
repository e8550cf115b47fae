import math

import numpy as np
import pytest
from scipy import stats

from engine.core.probability import Probability, Sides
from engine.core.quantities import Span
from engine.pvalues.explore.error_rate import Ensemble, false_shares
from engine.pvalues.explore.incoherence import ln_interval_p, support
from engine.pvalues.explore.shells import doubts, ln_p_outside, ln_radius_between
from engine.pvalues.explore.staircase import steps


@pytest.mark.parametrize("mean", [1e-6, 2.5, 300, 1e5])
@pytest.mark.parametrize("level", [1e-12, 0.05, 0.999])
def test_the_staircase_is_the_chance_of_the_counts_that_reject(mean, level):
    counts, poisson = np.arange(2 * mean + 100), stats.poisson(mean)
    for tail, p in (("lower", poisson.cdf(counts)), ("upper", poisson.sf(counts - 1))):
        expected = poisson.pmf(counts)[p <= level].sum()
        assert steps(mean, tail, level).rate.p == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("sides", Sides)
def test_false_shares_are_those_of_simulated_tests(sides):
    rng, tests = np.random.default_rng(1), 2_000_000
    is_null = rng.random(tests) < 0.7
    z = rng.normal(np.where(is_null, 0, rng.normal(1.5, 2, tests)))
    z = np.abs(z) if sides is Sides.TWO else z
    edge = stats.norm.isf(0.05 / (2 if sides is Sides.TWO else 1))
    found = false_shares(Probability.from_p(0.05), Ensemble(0.7, 2, sides), 1.5)
    assert found.near.p == pytest.approx(is_null[np.abs(z - edge) < 0.05].mean(), abs=0.012)
    assert found.beyond.p == pytest.approx(is_null[z >= edge].mean(), abs=0.003)


@pytest.mark.parametrize(
    ("z", "sides", "least"),
    [
        (1.96, Sides.TWO, 0.226511541061),
        (5, Sides.TWO, 7.4532507928e-06),
        (1.96, Sides.ONE, 0.127772382486),
    ],
)
def test_the_least_false_share_is_berger_and_sellke_s(z, sides, least):
    found = false_shares(Probability.from_z(z, sides), Ensemble(0.5, 1, sides), 3)
    assert found.least.p == pytest.approx(least, rel=1e-7)


@pytest.mark.parametrize(
    ("x", "low", "high", "p"),
    [
        (2.18, -0.5, 0.5, 0.0501597658729),
        (2.18, -0.82, 0.52, 0.0498071242984),
        (2.18, 0.5, 0.5, 0.0929573157274),
        (-2.18, -0.82, 0.52, 0.0903819357501),
        (0.3, -0.5, 0.5, 0.791115108022),
        (2.18, -math.inf, 0.5, 0.0929573157274 / 2),
        (-1.18, 0.5, math.inf, 0.0929573157274 / 2),
    ],
)
def test_schervish_s_p_values(x, low, high, p):
    assert np.exp(ln_interval_p(x, low, high)) == pytest.approx(p, rel=1e-10)


@pytest.mark.parametrize(("x", "is_incoherent"), [(2.18, True), (-2.18, False)])
def test_the_wider_interval_is_flagged_only_when_it_scores_lower(x, is_incoherent):
    found = support(x, 0.5, Span(-0.5, 0.5), Span(-0.82, 0.52))
    pairs = [(a.id, b.id) for a, b in found.incoherent]
    assert ("point", "one_sided") in pairs
    assert (("first", "second") in pairs) == is_incoherent


@pytest.mark.parametrize("k", [1, 2, 4, 100])
@pytest.mark.parametrize("centre", [0, 0.001, 5, 30])
def test_the_radius_is_noncentral_chi(k, centre):
    law, middle = stats.ncx2(k, centre**2), math.sqrt(k + centre**2)
    for low, high in ((0, middle), (middle + 1, middle + 1.01), (middle + 6, math.inf)):
        expected = law.sf(low**2) - law.sf(high**2)
        assert ln_radius_between(low, high, centre, k) == pytest.approx(np.log(expected), abs=1e-6)


def test_a_far_radius_does_not_underflow():
    assert ln_radius_between(95, math.inf, 5, 1) == pytest.approx(stats.norm.logsf(90), abs=1e-5)


@pytest.mark.parametrize(
    ("r", "inner", "outer", "k"), [(7, 5, 9.5, 4), (8, 5, 9, 2), (6, 5, 7.5, 30)]
)
def test_the_p_value_is_the_largest_over_all_means_outside(r, inner, outer, k):
    d, means = (
        min(r - inner, outer - r),
        np.r_[np.linspace(0, inner, 2001), outer : outer + 9 : 0.01],
    )
    law = stats.ncx2(k, means**2)
    expected = np.max(law.cdf((outer - d) ** 2) - law.cdf((inner + d) ** 2))
    assert math.exp(ln_p_outside(r, inner, outer, k)) == pytest.approx(expected, rel=1e-5)


def test_confidence_rises_as_the_region_shrinks_but_the_posterior_falls():
    found, posterior = doubts(7, 5, 9.5, 4), stats.ncx2(4, 49)
    assert found.is_paradox
    assert not doubts(7, 5, 7.5, 4).is_paradox
    outside = [posterior.cdf(25), posterior.cdf(25) + posterior.sf(9.5**2)]
    assert [doubt.p for doubt in found.posterior] == pytest.approx(outside)
