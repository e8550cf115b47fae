"""Each statistic against SciPy's, or worked by hand."""

import numpy as np
import pytest
from scipy import stats

from tests.engine.pvalues.monte_carlo.running import binned, problem

X = np.random.default_rng(1).normal(1, 2, 30)
COUNTS = np.array([3.0, 0, 7, 4, 4, 1, 9])


def observed(*inputs):
    return problem(*inputs).observed


def scipy_fit(family, values, name, **known):
    options = {"known_params": known, "statistic": name, "n_mc_samples": 1}
    return stats.goodness_of_fit(family, values, **options).statistic


@pytest.mark.parametrize("name", ["ks", "ad"])
def test_distances_of_a_continuous_sample(name):
    outlying = np.append(X, 45)
    for values, null, family, known in [
        (X, "normal", stats.norm, {}),
        (outlying, "normal mean=1 sigma=2", stats.norm, {"loc": 1, "scale": 2}),
        (abs(X), "exponential", stats.expon, {"loc": 0}),
        (X, "uniform range=-9:9", stats.uniform, {"loc": -9, "scale": 18}),
        (X, "density density=exp(-x^2/8) range=-20:20", stats.norm, {"loc": 0, "scale": 2}),
    ]:
        expected = scipy_fit(family, values, name, **known)
        assert observed(values, null, name) == pytest.approx(expected, rel=1e-5)


def test_moments_runs_and_formulas_of_a_sample():
    assert observed(X, "normal", "Mean") == pytest.approx(X.mean())
    assert observed(X, "normal", "variance") == pytest.approx(X.var(ddof=1))
    assert observed(X, "normal", "max") == X.max()
    assert observed([1, 2, 9, 8, 3, 7], "normal", "runs") == 4
    assert observed([1, 1, 1, 0, 1, 1], "binomial", "runs") == 3
    assert observed(X, "normal", "max(abs(x - μ))/sigma") == pytest.approx(
        abs(stats.zscore(X, ddof=1)).max()
    )
    assert observed([5, 7], "poisson mean=2", "sum(i*x)/n + mu") == 11.5


@pytest.mark.parametrize(("name", "power"), [("chi2", 1), ("deviance", 0)])
def test_chi_square_and_deviance(name, power):
    def expected(counts, means=None):
        return pytest.approx(stats.power_divergence(counts, means, lambda_=power).statistic)

    cells = np.histogram(stats.norm(1, 2).cdf(X), 8, (0, 1))[0]
    assert observed(X, "normal mean=1 sigma=2", name) == expected(cells)
    assert observed(COUNTS, "poisson", name) == expected(COUNTS)
    assert observed(COUNTS, "binomial trials=10", name) == expected(
        np.append(COUNTS, 10 - COUNTS), np.repeat([4, 6], 7)
    )
    shares = np.diff(stats.expon(scale=3).cdf(np.arange(8)))
    means = 28 * shares / shares.sum()
    assert observed(binned(COUNTS), "exponential mean=3", name) == expected(COUNTS, means)
    assert observed(binned(COUNTS), "density density=exp(-x/3)", name) == expected(COUNTS, means)


def test_distance_of_counts_is_taken_at_every_integer():
    k = np.arange(30)
    gaps = (COUNTS[:, None] <= k).mean(axis=0) - stats.poisson(6).cdf(k)
    assert observed(COUNTS, "poisson mean=6", "ks") == pytest.approx(abs(gaps).max())


def test_anderson_darling_of_counts_holds_far_in_a_tail():
    x, null = np.array([0, 2, 40]), stats.poisson(2)
    below, above = (tail(x) / 2 + tail(x - 1) / 2 for tail in (null.cdf, null.sf))
    expected = -3 - np.log(below * above[::-1]) @ [1, 3, 5] / 3
    assert observed(x, "poisson mean=2", "ad") == pytest.approx(expected)


def test_statistics_of_a_histogram():
    data, events = binned([1, 5, 2], [0, 1, 2, 4]), np.repeat([0.5, 1.5, 3], [1, 5, 2])
    for name, expected in {
        "mean": events.mean(),
        "variance": events.var(ddof=1),
        "maximum": 3 / np.sqrt(2),
        "runs": 3,
        "ks": 1 / 4,
        "ad": 8 * ((1 / 8) ** 2 / 4 / (3 / 16) + (1 / 4) ** 2 / 4 / (1 / 4)),
        "sum(x*(n - mu))": -2,
    }.items():
        assert observed(data, "uniform", name) == pytest.approx(expected), name


def test_a_range_keeps_the_bins_inside_it_and_a_frequency_table_is_a_sample():
    assert problem(binned(COUNTS), "uniform range=1.5:5", "chi2").data.values.tolist() == [7, 4, 4]
    for edges in ([0, 1, 2, 3], [-0.5, 0.5, 1.5, 2.5]):
        table = problem(binned([2, 1, 3], edges), "poisson", "variance")
        assert table.data.values.tolist() == [0, 0, 1, 2, 2, 2]
