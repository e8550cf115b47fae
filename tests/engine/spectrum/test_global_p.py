import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from engine.core.monte_carlo import Goal, Sampling
from engine.core.progress import final
from engine.core.quantities import Amount, Grid
from engine.data.histogram import Histogram
from engine.spectrum.families import Shape
from engine.spectrum.global_p import Method, sample
from engine.spectrum.search import search
from tests.engine.spectrum.workloads import SQRT_S, WORKLOADS, diphoton


def null_with_q(workload, q):
    """A search whose background is that of one toy, and whose largest q is as given."""
    data = Histogram.from_edges(workload.edges, workload.toys(1)[0])
    grid = Grid(workload.positions[0], workload.positions[-1], len(workload.positions))
    found = final(search(data, None, workload.shape, SQRT_S, workload.width, grid))
    return replace(found, q=np.full_like(found.q, q))


def tally(found, method, toys, seed=1):
    return final(sample(found, method, seed, sampling=Sampling(Goal(toys)))).tally


def standard_errors_apart(one, other):
    return abs(one.p.ln - other.p.ln) / math.hypot(one.relative_error, other.relative_error)


@pytest.mark.parametrize(
    ("workload", "q", "toys"),
    [
        (WORKLOADS["W1"], 6, 5_000),
        (WORKLOADS["W2"], 10, 30_000),
        (WORKLOADS["W3"], 10, 30_000),
        (diphoton(events=15), 7, 5_000),
    ],
    ids=["p near a fifth", "diphoton", "dijet", "15 events in 110 bins"],
)
def test_importance_sampling_agrees_with_plain_toys(workload, q, toys):
    found = null_with_q(workload, q)
    weighted, plain = tally(found, Method.IMPORTANCE, toys // 3), tally(found, Method.TOYS, toys)
    assert weighted.failed == plain.failed == 0
    assert max(weighted.relative_error, plain.relative_error) < 0.08
    assert standard_errors_apart(weighted, plain) < 3


def test_importance_sampling_agrees_with_an_exact_sum_in_the_far_tail():
    # A flat background in four bins, and a signal wholly in one. Given the total, that bin's count
    # is binomial and q has a closed form.
    counts = np.array([5, 46, 3, 6])
    data = Histogram.from_edges(np.arange(5.0), counts)
    found = final(search(data, None, Shape("poly", 0), None, Amount(0.01), Grid(1.5, 1.5, 1)))
    inside, outside = np.mgrid[1:200, 0:200]
    total = inside + outside
    rest = np.where(outside > 0, outside * np.log(np.maximum(outside, 1) / (0.75 * total)), 0)
    q = 2 * (inside * np.log(inside / (0.25 * total)) + rest) * (inside > total / 4)
    assert found.largest_q == pytest.approx(q[45, 14], abs=1e-4)
    chance = stats.poisson.pmf(inside, 15) * stats.poisson.pmf(outside, 45)
    exact = chance[q >= q[45, 14] - 1e-9].sum()
    weighted = tally(found, Method.IMPORTANCE, 20_000)
    assert exact < 1e-15
    assert weighted.p.p == pytest.approx(exact, rel=3 * weighted.relative_error)
    assert weighted.relative_error < 0.03


@pytest.mark.parametrize("events", [1e5, 300])
def test_the_quoted_error_is_the_scatter_over_seeds(events):
    found = null_with_q(diphoton(events), 33)
    runs = [tally(found, Method.IMPORTANCE, 800, seed) for seed in range(40)]
    p = np.array([run.p.p for run in runs])
    quoted = np.sqrt(np.mean([(run.p.p * run.relative_error) ** 2 for run in runs]))
    # With 40 runs the scatter is itself known to 11%.
    assert p.std(ddof=1) / quoted == pytest.approx(1, abs=0.33)


def test_with_many_events_the_gaussian_process_agrees_with_toys_and_stays_under_the_bound():
    found = null_with_q(WORKLOADS["W2"], 6)
    gaussian, plain = tally(found, Method.GAUSSIAN, 40_000), tally(found, Method.TOYS, 10_000)
    assert standard_errors_apart(gaussian, plain) < 3
    assert gaussian.mean_statistic == pytest.approx(plain.mean_statistic, rel=0.03)
    assert 0.85 < gaussian.p.p / math.exp(found.ln_bound(6.0)) < 1.02


def test_no_toy_in_the_tail_gives_a_limit_and_not_zero():
    plain = tally(null_with_q(WORKLOADS["W1"], 60), Method.TOYS, 1000)
    assert plain.is_limit
    assert plain.p.p == pytest.approx(1 - 0.05 ** (1 / 1000))
