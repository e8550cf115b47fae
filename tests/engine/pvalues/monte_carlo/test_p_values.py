"""Each method against a closed form, or a sum over every outcome."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import integrate, stats

from engine.core.monte_carlo import Workers
from engine.core.progress import final
from engine.pvalues.monte_carlo.analysis import DOMINANCE
from tests.engine.pvalues.monte_carlo.running import answer, assert_near, binned, run, spec_of

X = np.array([0.9, 2.3, -0.4, 1.4, 0.2, 3.1, 0.7, -0.8])
TIMES = np.array([2.1, 0.4, 5.5, 3.2, 1.7, 6.9])
COUNTS = np.array([6.0, 1, 3, 8, 2])
T_TEST = stats.ttest_1samp(X, 0).pvalue
SQUARES = X.var() * 8


def spelled_out(name):
    """The same statistic as a formula, which takes no shortcut."""
    return [name, {"mean": "mean(x)", "variance": "var(x)", "maximum": "max(x)"}[name]]


@pytest.mark.parametrize(
    ("values", "null", "name", "tail", "expected"),
    [
        (X, "normal mean=0 sigma=2", "mean", "both", 2 * stats.norm.sf(X.mean() * 2**0.5)),
        (X, "normal mean=0 sigma=2", "variance", "lower", stats.chi2(7).cdf(SQUARES / 4)),
        (X, "normal mean=1 sigma=1", "maximum", "upper", 1 - stats.norm.cdf(2.1) ** 8),
        (X, "normal mean=0", "mean", "both", T_TEST),
        (X + 1e9, "normal mean=1e9", "mean", "both", T_TEST),
        (X * 1e-30, "normal mean=0", "mean", "both", T_TEST),
        (X, "normal mean=0", "variance", "lower", T_TEST),
        (X, "normal sigma=1", "variance", "upper", stats.chi2(7).sf(SQUARES)),
        (TIMES, "exponential mean=2", "mean", "upper", stats.gamma(6).sf(9.9)),
        (TIMES, "exponential mean=2", "maximum", "upper", 1 - (1 - math.exp(-3.45)) ** 6),
        # Fisher's g: only the first term is left when the largest is over half of the sum.
        ([1, 2, 0.5, 6.5], "exponential", "maximum", "upper", 4 * 0.35**3),
        (COUNTS, "poisson mean=2.8", "mean", "upper", stats.poisson(14).sf(19)),
        ([7, 2], "binomial trials=10", "maximum", "upper", stats.fisher_exact([[7, 3], [2, 8]])[1]),
        # The largest of each range is at its end.
        (X, "normal mean=-5:0 sigma=0.5:2", "mean", "upper", stats.norm.sf(X.mean() * 2**0.5)),
        (COUNTS, "poisson mean=0:2.8", "mean", "upper", stats.poisson(14).sf(19)),
    ],
)
def test_the_default_method_gives_the_classical_p(values, null, name, tail, expected):
    for statistic in spelled_out(name):
        assert_near(answer(values, null, statistic, tail=tail), expected)


def test_tests_of_fit():
    expected = stats.kstest(X, stats.norm(0, 1.5).cdf).pvalue
    assert_near(answer(X, "normal mean=0 sigma=1.5", "ks"), expected)
    chains = answer(X, "density density=exp(-x^2/4.5) range=-15:15", "ks")
    assert chains.method == "besag_clifford"
    assert_near(chains, expected)
    peer = stats.goodness_of_fit(stats.norm, TIMES**3, statistic="ad", n_mc_samples=99_999, rng=1)
    assert_near(answer(TIMES**3, "normal", "ad"), peer.pvalue)


def test_ties_are_counted():
    tosses = [1, 1, 1, 1, 0, 0, 0, 1, 1, 1]
    assert_near(answer(tosses, "binomial probability=0.5", "runs"), 2 * stats.binom(9, 0.5).cdf(2))
    # Wald and Wolfowitz: 2 orders have two runs, and 8 have three.
    assert_near(answer(tosses, "binomial", "runs", tail="lower"), 10 / math.comb(10, 3))


@pytest.mark.parametrize("name", ["chi2", "deviance"])
def test_a_histogram_against_every_outcome(name):
    outcomes = np.array([each for each in itertools.product(range(8), repeat=3) if sum(each) == 7])
    values = stats.power_divergence(outcomes, axis=1, lambda_=int(name == "chi2")).statistic
    observed = values[outcomes.tolist().index([5, 0, 2])]
    chances = stats.multinomial(7, [1 / 3] * 3).pmf(outcomes)
    data = binned([5, 0, 2], [0, 0.1, 0.2, 0.3])
    assert_near(answer(data, "uniform", name), chances[values > observed - 1e-9].sum())


def test_a_histogram_with_a_known_total():
    data = binned(COUNTS, total="15")
    assert_near(answer(data, "uniform", "maximum"), 1 - stats.poisson(3).cdf(7) ** 5)


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("name", ["mean", "variance", "std(x)/mean(x)"])
def test_a_statistic_that_conditioning_holds_fixed_gives_one(name, offset):
    for tail in ("upper", "lower"):
        assert answer(X / 3 + offset, "normal", name, tail=tail, toys=999).p.p == 1


def test_p_is_never_zero():
    extreme = answer(X + 50, "normal mean=0 sigma=1", "mean", tail="upper", toys=999)
    assert extreme.p.p == pytest.approx(1 / 1000)
    assert extreme.error > 0


def test_berger_boos():
    settings = {"tail": "upper", "method": "berger_boos", "beta": 0.01}
    widest = math.sqrt((X**2).sum() / stats.chi2(8).ppf(0.005))
    expected = 0.01 + stats.norm.sf(X.mean() * 8**0.5 / widest)
    assert_near(answer(X, "normal mean=0", "mean", **settings), expected)
    assert answer(X + 50, "normal mean=0:1", "mean", **settings).p.p == pytest.approx(0.01)


def test_a_supremum_finds_a_narrow_peak_in_a_wide_range():
    found = answer(X, "normal mean=-1e4:3e4 sigma=1", "-abs(mean(x) - 0.7)", toys=4999)
    assert found.p.p == pytest.approx(2 * stats.norm.cdf(0.225 * 8**0.5) - 1, abs=0.06)


def test_a_two_tailed_supremum_peaks_between_its_points():
    """Some mean in the range gives this variance, though far from the data's mean."""
    counts = np.random.default_rng(1).poisson(4, 300) * 3 + 1
    assert answer(counts, "poisson mean=1:5000", "variance", toys=99).p.p == 1


def test_the_double_bootstrap_mends_the_bootstrap():
    """The plug-in p is a monotone function of Student's t, so its adjustment is the t-test."""
    plug_in = answer(X, "normal mean=0", "mean", method="bootstrap")
    assert plug_in.level == "approximate"
    assert_near(plug_in, 2 * stats.norm.sf(X.sum() / math.sqrt((X**2).sum())))
    few = np.array([1.0, 2.6, 1.7])
    assert answer(few, "normal mean=0", "mean", method="bootstrap").p.p > 0.1
    adjusted = answer(few, "normal mean=0", "mean", method="double_bootstrap", toys=1999)
    assert adjusted.p.p == pytest.approx(stats.ttest_1samp(few, 0).pvalue, abs=0.03)


def test_prior_predictive():
    def average(p_at):
        return integrate.quad(p_at, 1, 3)[0] / 2

    settings = {"tail": "upper", "method": "prior_predictive"}
    expected = average(lambda mean: stats.poisson(5 * mean).sf(19))
    assert_near(answer(COUNTS, "poisson mean=1:3", "mean", **settings), expected)
    expected = average(lambda sigma: stats.chi2(8).sf((X**2).sum() / sigma**2))
    assert_near(answer(X, "normal mean=0 sigma=1:3", "sum((x/sigma)^2)", **settings), expected)


def test_posterior_predictive():
    def ours(values, null, statistic):
        return answer(values, null, statistic, tail="upper", method="posterior_predictive")

    # With the prior 1/σ a new value is Student's, and with 1/θ a new count is negative binomial.
    scale = X.std(ddof=1) * math.sqrt(9 / 8)
    assert_near(ours(X[::-1], "normal", "sum(x*(i == 3))"), stats.t(7, X.mean(), scale).sf(3.1))
    assert_near(ours(COUNTS, "poisson", "sum(x*(i == 4))"), stats.nbinom(20, 5 / 6).sf(7))
    # A discrepancy: χ²₈ against the data's χ²₁ + Σ(x − x̄)².
    expected = stats.chi2(1).expect(lambda q: stats.chi2(8).sf(SQUARES + q))
    assert_near(ours(X, "normal sigma=1", "sum((x - mu)^2)"), expected)
    # A range cuts the posterior off, even far from the data.
    cut = stats.gamma(21, scale=1 / 5)
    expected = cut.expect(lambda mean: stats.poisson(5 * mean).sf(19), ub=2.5, conditional=True)
    assert_near(ours(COUNTS, "poisson mean=0:2.5", "mean"), expected)
    assert_near(ours([0, 0], "binomial probability=0:1", "-sum(x)"), 3 / 5)


def test_power_under_a_named_alternative():
    _, results = run(X, "normal mean=0", "mean", toys=9, alternative="normal(1, 1)")
    size, power = results[DOMINANCE].tally.rates_at(0.05)
    critical, shifted = stats.t(7).ppf(0.975), stats.nct(7, 8**0.5)
    assert size == pytest.approx(0.05, abs=0.02)
    assert power == pytest.approx(shifted.sf(critical), abs=0.05)


@pytest.mark.parametrize("null", ["poisson", "poisson mean=2:4"])
def test_workers_and_pauses_do_not_change_the_digits(null):
    spec = spec_of(np.tile(COUNTS, 400), null, "chi2", toys=699 if null == "poisson" else 69)
    alone = final(spec.steps(essential_only=True))
    with ThreadPoolExecutor(3) as pool:
        together = final(spec.steps(Workers(pool, 3), essential_only=True))
    shorter = spec.edited({"toys": spec.toys // 2})
    _, first, *_ = shorter.parts(alone)
    _, second, *_ = spec.parts(alone)
    resumed = final(second.steps(Workers(), final(first.steps(Workers()))))
    for other in (spec.answer(together).run, resumed):
        assert np.array_equal(other.tally.kept, spec.answer(alone).run.tally.kept)
