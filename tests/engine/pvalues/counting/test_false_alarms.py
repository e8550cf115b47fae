"""Summed rates against simulated experiments, and against enumeration."""

import numpy as np
import pytest
from scipy import stats

from engine.core.progress import Progress, final
from engine.pvalues.counting import studies
from engine.pvalues.counting.backgrounds import Estimate
from engine.pvalues.counting.counts import SIX_SIGMA_BETA, Counts
from engine.pvalues.counting.false_alarms import false_alarms
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.origins import Origin, answer_rule
from engine.pvalues.counting.regions import Question, ln_rates
from engine.pvalues.counting.remeasurement import remeasurements
from tests.engine.pvalues.counting import brute_force

ALL = Origin.UNKNOWN.in_play


def summed_rate(method, estimate, level, truth, signal=0.0):
    (model,) = remeasurements(estimate).values()
    question = Question(model, np.log(level), np.array([truth]), np.array([signal]))
    steps = ln_rates(method, [question], SIX_SIGMA_BETA, Progress("", 0))
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return np.exp(stop.value[0][0])


def simulated(origin, x, s, truth, signal, size):
    rng = np.random.default_rng(5)
    n = rng.poisson(truth + signal, size)
    if origin is Origin.GAUSSIAN:
        return Counts.of(n, rng.normal(truth, s, size), s)
    if origin is Origin.COUNT:
        ratio = x / s**2
        m = rng.poisson(ratio * truth, size)
        return Counts.of(n, m / ratio, np.sqrt(np.maximum(m, 1)) / ratio, ratio)
    v = np.log1p((s / x) ** 2)
    measured = truth / rng.lognormal(-v / 2, v**0.5, size)
    return Counts.of(n, measured, measured * s / x)


QUICK = ("likelihood_ratio", "conditioning", "plug_in", "prior_predictive_chisquare")


def check_against_simulation(method, origin, x, s, truth, signal, level, size):
    toys = simulated(origin, x, s, truth, signal, size)
    ln_p = np.concatenate(
        [method.ln_p_before_beta(toys[i : i + 2000]) for i in range(0, size, 2000)]
    )
    rate = summed_rate(method, Estimate(x, s, (origin,)), level, truth, signal)
    error = np.sqrt(rate * (1 - rate) / size) + 1 / size
    assert np.mean(ln_p <= np.log(level)) == pytest.approx(rate, abs=4 * error)


@pytest.mark.parametrize("origin", ALL)
@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("case", [(5.7, 2, 7, 0), (5.7, 0.3, 5.5, 4), (3234, 140, 3300, 0)])
def test_summed_rates_match_simulation(name, origin, case):
    check_against_simulation(METHODS[name], origin, *case, level=0.02, size=100_000)


@pytest.mark.parametrize("origin", ALL)
def test_the_answers_rate_matches_simulation(origin):
    check_against_simulation(answer_rule(Origin.UNKNOWN), origin, 4, 2, 10, 0, 0.1, 4000)


def test_a_two_sided_method_counts_its_deficits():
    method = METHODS["prior_predictive_density"]
    check_against_simulation(method, Origin.GAUSSIAN, 30, 3, 30, 0, 0.2, 2000)


@pytest.mark.slow
@pytest.mark.parametrize("origin", ALL)
@pytest.mark.parametrize("name", [name for name in METHODS if name not in QUICK])
def test_every_methods_rate_matches_simulation(name, origin):
    check_against_simulation(METHODS[name], origin, 5.7, 2, 7, 0, level=0.1, size=10_000)


def test_a_control_count_read_as_gaussian_gives_five_sigma_200_times_too_often():
    level = stats.norm.sf(5)
    n, m = np.meshgrid(np.arange(1, 90), np.arange(70))
    is_alarm = stats.norm.sf(np.sqrt(brute_force.q(n, m, np.sqrt(np.maximum(m, 1))))) <= level
    exact = (stats.poisson.pmf(n, 10) * stats.poisson.pmf(m, 10))[is_alarm].sum()
    rate = summed_rate(METHODS["likelihood_ratio"], Estimate(4, 2, (Origin.COUNT,)), level, 10.0)
    assert rate == pytest.approx(exact, rel=0.02)
    assert 150 < rate / level < 250


@pytest.mark.parametrize("experiment", [(25, 4, 2), (12, 5.7, 0.47), (9, 0.5, 0.05), (190, 60, 4)])
def test_rates_far_beyond_simulation_match_the_exact_sum(experiment):
    n, x, s = experiment
    level = stats.norm.sf(np.sqrt(brute_force.q(n, x, s)))
    k = brute_force.counts_up_to(n)[1:]
    exact = brute_force.rejection(k, brute_force.likelihood_boundary(k, n, x, s), s, 1.1 * x)
    rate = summed_rate(
        METHODS["likelihood_ratio"], Estimate(x, s, (Origin.GAUSSIAN,)), level, 1.1 * x
    )
    assert rate == pytest.approx(exact, rel=0.02, abs=0)


@pytest.mark.parametrize("s", [0.1, 0.5, 2])
def test_the_gaussian_answer_is_not_liberal(s):
    subject = studies.Subject(Estimate(1, s, (Origin.GAUSSIAN,)), Origin.GAUSSIAN, "plug_in", 1e-9)
    for truth in (0.05, 2, 20):
        study = final(studies.uniformity(subject, truth))
        ratios = np.exp(study.ln_rate["answer", Origin.GAUSSIAN] - study.x)
        assert ratios[3:].max() < 1.2


def test_the_table_fills_row_by_row_with_the_worst_rate():
    steps = false_alarms(17, Estimate(5.7, 2, (Origin.GAUSSIAN,)), Origin.GAUSSIAN, SIX_SIGMA_BETA)
    tables = [step for step in steps if not isinstance(step, Progress)]
    assert [len(table) for table in tables] == list(range(1, len(METHODS) + 2))
    table = tables[-1]
    assert table["confidence_interval_n"] is None  # no excess
    verdicts = {"answer": "exact", "plug_in": "conservative", "known_background": "liberal"}
    assert {name: table[name].calibration for name in verdicts} == verdicts

    nu = np.linspace(1, 20, 2000)
    ln_l = stats.poisson.logpmf(17, nu) + stats.norm.logpdf(5.7, nu, 2)
    k = np.arange(1.0, 100)
    boundary = brute_force.likelihood_boundary(k, 17, 5.7, 2)
    worst = max(brute_force.rejection(k, boundary, 2, v) for v in nu[ln_l > ln_l.max() - 1.92])
    assert table["likelihood_ratio"].actual.p == pytest.approx(worst, rel=0.02)


def test_with_a_known_background_power_and_uniformity_are_poisson_tails():
    subject = studies.Subject(Estimate(5.7, 0, ALL), Origin.UNKNOWN, "confidence_interval_n", 1e-4)
    power = final(studies.power(subject, 8.0, 0.01))
    critical = stats.poisson.isf(0.01, 8)
    expected = stats.poisson.logsf(critical, 8 + power.x)
    assert power.ln_rate["answer", Origin.GAUSSIAN] == pytest.approx(expected)

    uniformity = final(studies.uniformity(subject, 8.0))
    levels = np.exp(uniformity.x)
    expected = stats.poisson.logsf(stats.poisson.isf(levels, 8), 8)
    assert uniformity.ln_rate["answer", Origin.GAUSSIAN] == pytest.approx(expected)
    never = uniformity.ln_rate["confidence_interval_n", Origin.GAUSSIAN] == -np.inf
    assert never[levels < 0.9e-4].all()
    assert not never[levels > 1.1e-4].any()
