"""Every method that claims it is subuniform: Pr(p ≤ u) ≤ u when the data come from the null."""

import numpy as np
import pytest
from scipy import stats

from engine.core.errors import InputError
from engine.pvalues.monte_carlo.dominance import p_value_of
from tests.engine.pvalues.monte_carlo.running import binned, run

LEVELS = np.array([0.05, 0.1, 0.25, 0.5])
QUICK = {"toys": 19}


def gamma(rng):
    return rng.gamma(3, size=6)


# The data, null, statistic, settings, and whether p should also be uniform.
CASES = {
    "direct": (lambda rng: rng.normal(1, 2, 9), "normal mean=1 sigma=2", "ad", {}, True),
    "pivot": (lambda rng: rng.exponential(7, 5), "exponential", "ks", {}, True),
    "conditioning": (lambda rng: rng.normal(3, 9, 4), "normal", "maximum", {}, True),
    "conditioning on counts": (lambda rng: rng.poisson(2, 8), "poisson", "variance", {}, False),
    "histogram": (
        lambda rng: binned(rng.poisson([1, 3, 5, 7])),
        "density density=x",
        "deviance",
        {},
        False,
    ),
    "supremum": (lambda rng: rng.exponential(2, 5), "exponential mean=1:2", "maximum", {}, False),
    "berger-boos": (lambda rng: rng.normal(1, 3, 5), "normal mean=0:1", "mean", {}, False),
    "one-step chains": (
        gamma,
        "density density=x^2*exp(-x) range=0:50",
        "mean(x)",
        {"chain_steps": 1},
        True,
    ),
}


def rates(name, experiments):
    draw, null, statistic, settings, _ = CASES[name]
    rng, p_values = np.random.default_rng(5), []
    for seed in range(experiments):
        try:
            spec, results = run(draw(rng), null, statistic, seed=seed, **QUICK, **settings)
        except InputError:  # nothing but zeros
            continue
        assert spec.answer(results).level in ("exact", "conservative")
        p_values.append(spec.answer(results).p.p)
    return np.mean(np.array(p_values)[:, None] <= LEVELS + 1e-12, axis=0)


@pytest.mark.parametrize("experiments", [60, pytest.param(5000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CASES)
def test_the_level_holds(name, experiments):
    low, high = np.array(stats.binom(experiments, LEVELS).interval(0.999)) / experiments
    found = rates(name, experiments)
    assert (found <= high).all()
    assert (found >= low).all() or not CASES[name][-1]


def test_chains_that_barely_mix_are_still_valid():
    """The table cannot see this comb, so most moves are refused."""
    comb = "density density=exp(9*cos(2*pi*65536*x))*(1+x) range=0:1"
    spec, results = run([0.5] * 3, comb, "mean(x)", toys=1, chain_steps=1)
    plan, rng = spec.answer(results).run.plan, np.random.default_rng(6)
    teeth = np.floor(65536 * (np.sqrt(1 + 3 * rng.random((400, 3))) - 1))
    samples = abs(teeth + rng.vonmises(0, 9, teeth.shape) / (2 * np.pi)) / 65536
    p_values = np.array([p_value_of(plan, values, rng) for values in samples])
    assert (np.mean(p_values[:, None] <= LEVELS, axis=0) <= LEVELS + 0.04).all()
    assert np.mean(p_values <= 0.5) > 0.1
