import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import poisson

from engine.core.errors import InputError
from engine.pvalues.counting import answer, ln_answers, ln_p_values, p_values
from tests.engine.pvalues.counting import brute_force


@pytest.mark.parametrize(
    "seed", [7, 44, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(100, 200))]
)
def test_every_method_against_its_definition(seed):
    experiment = brute_force.random_experiment(seed)
    ours = p_values(*experiment)
    for name, expected in brute_force.every_method(*experiment).items():
        tolerance = 0.01 if name == "supremum_likelihood_ratio" else 2e-7
        assert ours[name].p == pytest.approx(expected, rel=tolerance, abs=0), (name, experiment)


@pytest.mark.parametrize(
    "experiment",
    [(17, 5.7, 2), (9, -1, 1.5), (30, 7, 1.2), (4494, 55.8, 568)],
    ids=["plain", "negative", "lower end above zero", "Wald's cut in a wide sum"],
)
def test_another_beta(experiment):
    ours = p_values(*experiment, beta=1e-4)
    for name, expected in brute_force.confidence_intervals(*experiment, 1e-4).items():
        assert ours[name].p == pytest.approx(expected, rel=1e-6), name


def test_the_adjusted_plug_in_in_deficits():
    rng = np.random.default_rng(3)
    x = 10 ** rng.uniform(1.3, 3.3, 150)
    s = x**0.5 * 10 ** rng.uniform(-1, 0.2, x.size)
    n = np.maximum(np.rint(x - rng.uniform(0, 6, x.size) * x**0.5), 1)
    expected = [brute_force.adjusted_plug_in(*row) for row in zip(n, x, s, strict=True)]
    assert np.exp(ln_p_values("adjusted_plug_in", n, x, s)) == pytest.approx(expected, rel=1e-8)


def test_the_supremum_exceeds_the_asymptotic_value_at_a_small_uncertainty():
    # Demortier, PHYSTAT 2007: at s = 0.1 and q = 9 the tail reaches 1.04 times its limit.
    p = p_values(6, 1.3, 0.1)
    ratio = p["supremum_likelihood_ratio"].p / p["likelihood_ratio"].p
    assert ratio == pytest.approx(1.04, abs=0.01)


def sizes(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@settings(max_examples=25)
@given(sizes(-1, 12), sizes(-19, 12), st.sampled_from([1, 1, 0, -1]), sizes(-19, 12))
def test_any_allowed_input_gives_probabilities(n, x, sign, s):
    for name, p in p_values(round(n), sign * x, s).items():
        if sign > 0:
            assert p.ln > -np.inf, name
        else:
            assert p is None or p.ln <= 0, name


@given(st.integers(0, 300), sizes(-2, 2.3), sizes(-3, 1.5))
def test_the_answer_is_never_more_significant_than_with_no_uncertainty(n, x, s):
    unknown, *by_origin = ln_answers(n, x, s, ["unknown", "gaussian", "count", "factor"])
    assert unknown == pytest.approx(max(by_origin))
    assert min(by_origin) >= poisson.logsf(n - 1, x) - 1e-9


def test_many_rows_equal_one_at_a_time():
    rows = [brute_force.random_experiment(seed) for seed in range(150)]
    origins = np.resize(["unknown", "gaussian", "factor"], len(rows))
    singly = [answer(*row, origin).ln for row, origin in zip(rows, origins, strict=True)]
    assert ln_answers(*np.transpose(rows), origins) == pytest.approx(singly, abs=1e-9)
    assert ln_p_values("plug_in", [[1], [2]], [1, 2, 3]).shape == (2, 3)


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ((-1, 2, 1), "observed"),
        ((1.5, 2, 1), "observed"),
        ((1e13, 2, 1), "observed"),
        ((3, np.nan, 1), "background"),
        ((3, -1, 0), "background"),
        ((3, -1, 1, "count"), "background"),
        ((3, 2, -1), "uncertainty"),
        ((3, 2, np.inf), "uncertainty"),
        ((3, 2, 1, "poisson"), "origin"),
    ],
)
def test_bad_arguments_are_named(arguments, field):
    with pytest.raises(InputError) as error:
        answer(*arguments)
    assert error.value.field == field
