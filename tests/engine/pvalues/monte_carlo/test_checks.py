"""Bad input is named, and a doubtful answer is flagged."""

import numpy as np
import pytest

from engine.core.errors import InputError
from tests.engine.pvalues.monte_carlo.running import binned, checks, run

X = np.random.default_rng(2).normal(size=12)


@pytest.mark.parametrize(
    ("data", "null", "statistic", "field", "cause"),
    [
        (X, "normal sigma=0", "ad", "null.sigma", "above 0"),
        (X, "normal sigma=0:2", "ad", "null.sigma", "above 0"),
        (X, "normal mean=3:1", "ad", "null.mean", "is empty"),
        (X, "normal mean=1,5", "ad", "null.mean", "decimals with a point"),
        (X, "normal mean=nan", "ad", "null.mean", "not a number"),
        ([0, 1], "binomial probability=1.5", "runs", "null.probability", "below 1"),
        (X, "uniform", "ks", "null.range", "needs its range"),
        (X, "density density=a*x", "ks", "null.density", "a is unknown"),
        (X, "density density=x range=-9:9", "ks", "", "is negative at x"),
        ([1, -2], "exponential", "ks", "", "value 2 of the data is -2"),
        ([1, 2.5], "poisson", "mean", "", "only whole numbers"),
        ([0, 2], "binomial", "mean", "", "from 0 to 1"),
        ([0.1] * 3, "normal", "ad", "data.sample", "every value is 0.1"),
        ([0, 0], "poisson", "chi2", "data.sample", "every value is 0"),
        ([1, 2], "normal", "ad", "data.sample", "at least 3 values"),
        ([1e200, 2, 3], "normal", "ad", "data.sample", "the limit on a value"),
        ([1], "normal mean=0 sigma=1", "variance", "statistic", "with one value"),
        ([0, 1, 2], "exponential", "ad", "statistic", "infinite"),
        (X, "normal", "skew", "statistic", "give one of mean"),
        (X, "normal", "x - mean(x)", "statistic", "one number"),
        (X, "normal", "sum(y)", "statistic", "y is unknown"),
        (X, "normal", "sum(log(x))", "statistic", "not a finite number"),
        (binned([1.5, 2]), "uniform", "chi2", "data.histogram", "weighted"),
        (binned([-1, 2]), "uniform", "chi2", "data.histogram", "negative"),
        (binned([0, 0]), "uniform", "chi2", "data.histogram", "every bin is empty"),
        (binned([1, 2]), "normal mean=1", "chi2", "null.sigma", "known shape"),
        (binned([1, 2], [-1, 0, 1]), "exponential mean=1", "chi2", "", "no events from -1 to 0"),
        (binned([1, 2], [0, 2, 4]), "poisson", "chi2", "null", "1 wide"),
        (
            binned([1, 2]),
            "density density=1/x",
            "chi2",
            "null",
            "integrate, in the bin from 0 to 1",
        ),
        (binned([1, 2]), "poisson", "runs", "statistic", "does not keep the order"),
    ],
)
def test_bad_input_is_named(data, null, statistic, field, cause):
    with pytest.raises(InputError, match=cause) as caught:
        run(data, null, statistic)
    assert caught.value.field == field


@pytest.mark.parametrize(
    ("alternative", "cause"),
    [
        ("normal(1)", r"normal\(mean, sigma\)"),
        ("normal(0, -1)", "its sigma must be above 0"),
        ("exp(-abs(x))", "needs its range"),
        ("x on -1:1", "negative"),
    ],
)
def test_a_bad_alternative_is_named(alternative, cause):
    with pytest.raises(InputError, match=cause) as caught:
        run(X, "normal", "ad", toys=9, alternative=alternative)
    assert caught.value.field == "alternative"


@pytest.mark.parametrize(
    ("name", "verdict", "inputs", "settings"),
    [
        ("level", "passed", (X, "normal mean=0", "mean"), {}),
        ("level", "warning", (X, "normal mean=0", "mean"), {"method": "bootstrap"}),
        ("level", "warning", (X, "normal", "ad"), {"method": "posterior_predictive"}),
        ("method", "void", (X, "normal mean=0", "mean"), {"method": "supremum"}),
        ("method", "void", (X, "normal", "ad"), {"method": "prior_predictive"}),
        ("toys", "warning", (X + 9, "normal mean=0", "mean"), {}),
        ("blind", "warning", (X, "normal", "mean"), {}),
        ("undefined", "warning", (abs(X), "normal mean=1 sigma=1", "sum(log(x))"), {}),
        ("order", "warning", (np.sort(X), "normal", "runs"), {}),
        ("grid", "passed", (X, "normal mean=1:2 sigma=1", "mean"), {}),
        ("chains", "passed", (X, "density range=-9:9", "ad"), {}),
        ("chains", "warning", ([0.0], "density density=1+1e9*(x^2<1e-30) range=-1:2", "mean"), {}),
    ],
)
def test_checks(name, verdict, inputs, settings):
    assert checks(*inputs, toys=999, **settings)[name].verdict == verdict


@pytest.mark.parametrize("statistic", ["ks", "ad", "chi2"])
def test_rounding_alone_is_no_discovery(statistic):
    rng = np.random.default_rng(3)
    rounded = rng.normal(0, 3, 1000).round()
    assert checks(rounded, "normal", statistic, toys=199)["rounding"].verdict == "void"
    skewed = rng.exponential(3, 1000).round(1)
    assert checks(skewed, "normal", statistic, toys=199)["rounding"].verdict == "warning"


@pytest.mark.parametrize(
    ("alternative", "title"),
    [
        ("normal(0.5, 1)", "Small p favours the alternative"),
        ("normal(-0.5, 1)", "Biased against the alternative"),
        ("exp(-x^2/2) on -9:9", "Blind to the alternative"),
    ],
)
def test_stochastic_dominance(alternative, title):
    found = checks(X, "normal mean=0 sigma=1", "mean", tail="upper", alternative=alternative)
    assert found["dominance"].title == title
