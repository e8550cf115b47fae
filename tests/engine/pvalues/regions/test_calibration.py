"""Weighted toys, against exact sums and against plain toys."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

from engine.core.monte_carlo import Workers
from engine.core.probability import Probability
from engine.pvalues.counting import p_values
from engine.pvalues.counting.origins import FLOOR, METHOD_FOR
from engine.pvalues.regions.likelihood import Experiments, Model, fit_at, statistic
from engine.pvalues.regions.readings import AS_STATED
from tests.engine.pvalues.regions.tables import EXAMPLE, calibrated, many


def assert_agrees(found, name, expected, error=0.0, most=0.12):
    own = found.tallies[name].relative_error
    assert own < most
    assert abs(found.by_reading[name].ln - np.log(expected)) < 4 * np.hypot(own, error)


def model_of(rows, counted, shared=0.0):
    _, x, s, signal = np.array(rows, float).T
    gaussian, ratio = (np.empty(0), x / s**2) if counted else (s, np.empty(0))
    return Model(signal / signal.sum(), gaussian, ratio, np.log1p(shared))


def observed(rows):
    n, x, *_ = np.array(rows, float).T
    return Experiments(n[None], x[None], np.zeros(1))


def summed(rows, chances, measured, counted):
    """Over every pair of counts."""
    pairs = np.indices([chance.size for chance in chances]).reshape(2, -1).T
    model, counts = model_of(rows, counted), pairs.astype(float)
    q = statistic(model, Experiments(counts, measured(counts), np.zeros(len(pairs))))
    return np.outer(*chances).ravel() @ (q >= statistic(model, observed(rows)) - 1e-7)


@pytest.mark.parametrize("case", [(25, 4, 2), (3, 0.01, 0.005), (3893, 3234, 60), (400, 8, 1)])
def test_one_channel_reproduces_each_method_of_the_counting_experiment(case):
    found, exact = calibrated([(*case, 1)]), p_values(*case)
    for name, method in (*METHOD_FOR.items(), (FLOOR, FLOOR)):
        assert found.by_reading[name].z() == pytest.approx(exact[method].z(), abs=0.04)


def test_an_irrelevant_channel_changes_nothing():
    found = calibrated([(25, 4, 2, 10), (1000, 1000, 100, 1e-6)], "count")
    assert_agrees(found, AS_STATED, stats.binom.sf(24, 29, 0.5))


PAIRS = [
    [(30, 8, 1, 20), (5, 4, 0.5, 2)],
    [(3, 0.1, 0.05, 2), (2, 0.4, 0.2, 1)],
    [(40, 8, 2, 1), (36, 8, 2, 1)],
    [(160, 100, 5, 50), (0, 0.001, 0.0005, 0.05)],
]


@pytest.mark.parametrize("rows", PAIRS)
def test_two_channels_match_the_sum_over_all_counts(rows):
    n, x, s, _ = np.array(rows, float).T
    found, ratio = calibrated(rows), x / s**2
    counts = [np.arange(int(8 * each + 30)) for each in np.minimum(n, 40)]

    def as_observed(counts):
        return np.broadcast_to(x, counts.shape)

    poisson = list(map(stats.poisson.pmf, counts, x))
    assert_agrees(found, FLOOR, summed(rows, poisson, as_observed, False))

    total = np.rint(n + ratio * x)
    binomial = list(map(stats.binom.pmf, counts, total, 1 / (1 + ratio)))
    rest = summed(rows, binomial, lambda counts: np.maximum(total - counts, 0) / ratio, True)
    assert_agrees(found, "count", rest)

    mean, variance = stats.truncnorm.stats(-x / s, np.inf, x, s)
    v, u = np.log1p(variance / mean**2), np.linspace(-8, 12, 801)
    backgrounds = mean[:, None] * np.exp(np.sqrt(v)[:, None] * u - v[:, None] / 2)
    weights = stats.norm.pdf(u) * (u[1] - u[0])
    mixed = [
        stats.poisson.pmf(k[:, None], b) @ weights for k, b in zip(counts, backgrounds, strict=True)
    ]
    assert_agrees(found, "factor", summed(rows, mixed, as_observed, True))


def plain_toys(rows, shared, toys):
    model, rng = model_of(rows, False, shared), np.random.default_rng(7)
    null = fit_at(model, observed(rows), np.zeros(1))
    mean, alpha = null.background[0], null.alpha[0]
    q, hits = statistic(model, observed(rows)), 0
    for size in [1000] * (toys // 1000):
        n = rng.poisson(mean, (size, len(rows))).astype(float)
        x = rng.normal(mean / (1 + shared) ** alpha, model.s, n.shape)
        g = rng.normal(alpha, shared > 0, size)
        hits += np.sum(statistic(model, Experiments(n, x, g)) >= q)
    return hits / toys, hits**-0.5


@pytest.mark.parametrize(
    ("rows", "shared", "toys"),
    [
        ([(4, 0.8, 0.5, 2), (9, 6, 2, 2), (0, 0.3, 0.6, 0.3)], 0, 30_000),
        ([(20, 9, 1, 5), (55, 50, 3, 0)], 0.3, 30_000),
        pytest.param([(5, 0.4, 0.2, 2), (12, 6, 1, 2)], 0.2, 3_000_000, marks=pytest.mark.slow),
        pytest.param(many(200, 3, (-2, 1), 3), 0.05, 100_000, marks=pytest.mark.slow),
    ],
)
def test_gaussian_toys_match_plain_ones(rows, shared, toys):
    assert_agrees(calibrated(rows, "gaussian", shared), AS_STATED, *plain_toys(rows, shared, toys))


def test_low_counts_do_not_get_the_asymptotic_significance():
    # Equal purity makes the total sufficient: 4 over 0.03 is 5.40σ, and asymptotically 5.59σ.
    found = calibrated([(2, 0.01, 0, 1), (2, 0.02, 0, 2)])
    assert_agrees(found, AS_STATED, stats.poisson.sf(3, 0.03))


def test_a_small_uncertainty_does_not_raise_the_significance():
    found = calibrated([(2, 0.01, 1e-6, 1), (2, 0.02, 1e-6, 2)], "gaussian")
    assert found.p.z() < Probability.from_p(stats.poisson.sf(3, 0.03)).z() + 0.03


def test_splitting_a_region_into_many_bins_loses_nothing():
    rows = [(int(row < 45), 0.1, 0, 1) for row in range(200)]
    assert_agrees(calibrated(rows, toys=1500), AS_STATED, stats.poisson.sf(44, 20))


def test_rows_keep_their_own_origins_in_any_order():
    rows, origins = (
        [(25, 4, 2, 10), (50, 50, 5, 1e-6), (9, 9, 1, 0)],
        ["count", "factor", "gaussian"],
    )
    for step in (1, -1):
        found = calibrated(rows[::step], origins[::step])
        assert_agrees(found, AS_STATED, stats.binom.sf(24, 29, 0.5))


def test_a_seed_gives_the_same_digits_with_any_workers():
    with ThreadPoolExecutor(2) as pool:
        threaded = calibrated(EXAMPLE, toys=3000, workers=Workers(pool, 2))
    assert (
        threaded.p == calibrated(EXAMPLE, toys=3000).p != calibrated(EXAMPLE, toys=3000, seed=2).p
    )


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["gaussian", "count"])
def test_the_answer_s_false_alarm_rate_is_at_most_nominal(origin):
    rng, nu, s = np.random.default_rng(5), np.array([3, 6, 12.0]), np.array([0.8, 1.5, 2.5])
    p = []
    for seed in range(2000):
        x, spread = rng.normal(nu, s), s
        if origin == "count":
            ratio = nu / s**2
            x = np.maximum(rng.poisson(ratio * nu), 1) / ratio
            spread = np.sqrt(x / ratio)
        rows = np.transpose([rng.poisson(nu), x, spread, [2, 3, 3]])
        p.append(calibrated(rows, origin, toys=500, seed=seed).p.p)
    for level in (0.1, 0.02):
        assert np.sum(np.array(p) <= level) <= stats.binom.isf(0.001, len(p), level)
