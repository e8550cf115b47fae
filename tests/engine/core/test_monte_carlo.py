from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

from engine.core.monte_carlo import Goal, Sampling, Workers, run_toys
from engine.core.progress import final
from engine.core.tail_tally import TailTally

EDGES = np.arange(4.0)


def normal_tail(threshold, generator, toys):
    return TailTally.of(generator.standard_normal(toys), threshold, EDGES)


def shifted_normal_tail(threshold, generator, toys):
    x = generator.normal(threshold, 1, toys)
    return TailTally.of(x, threshold, EDGES, ln_weights=threshold**2 / 2 - threshold * x)


def run(goal, draw=normal_tail, threshold=2.0, seed=1, **sampling):
    sampling = Sampling(goal, **sampling)
    return final(run_toys(draw, threshold, seed=seed, chunk_toys=100, sampling=sampling))


def digits(run):
    return run.tally.toys, run.tally.hits, run.tally.statistic_sum


def test_it_stops_at_the_precision_with_the_right_answer():
    tally = run(Goal(10**6, 0.05)).tally
    assert 0.049 < tally.relative_error <= 0.05
    assert tally.p.p == pytest.approx(stats.norm.sf(2), rel=0.15)
    np.testing.assert_allclose(np.exp(tally.ln_survival()[1:3]), stats.norm.sf([1, 2]), rtol=0.15)


def test_weights_reach_below_the_smallest_float():
    tally = run(Goal(20_000), shifted_normal_tail, 50.0).tally
    assert tally.p.ln == pytest.approx(stats.norm.logsf(50), abs=3 * tally.relative_error)


@pytest.mark.parametrize("count", [1, 3])
def test_workers_do_not_change_the_digits(count):
    with ThreadPoolExecutor(count) as pool:
        threaded = run(Goal(10**6, 0.1), workers=Workers(pool, count))
    assert digits(threaded) == digits(run(Goal(10**6, 0.1)))
    assert digits(threaded) != digits(run(Goal(10**6, 0.1), seed=2))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Goal(250), Goal(1234)),
        (Goal(1234), Goal(250)),
        (Goal(10**6, 0.2), Goal(10**6, 0.1)),
        (Goal(10**6, 0.1), Goal(10**6, 0.2)),
    ],
)
def test_a_continued_run_equals_a_fresh_one(first, second):
    assert digits(run(second, earlier=run(first))) == digits(run(second))


def test_a_failed_toy_counts_against_the_claim():
    failed = np.array([True, False, False, False])
    tally = TailTally.of(np.zeros(4), 9, EDGES, retried=failed, failed=failed)
    assert (tally.p.p, tally.failed, tally.retried) == (0.25, 1, 1)
