import json

import numpy as np
import pytest

from app.panels.pvalues.monte_carlo import PANEL
from app.report import Convention
from engine.core.analysis import Results
from engine.core.probability import Sides
from engine.pvalues.monte_carlo.analysis import MonteCarloTest
from engine.pvalues.monte_carlo.methods import COMPOSITE
from tests.engine.pvalues.monte_carlo.running import binned, run, spec_of

X = np.random.default_rng(2).normal(size=12)


def reports(spec):
    """At every stage of the work."""
    for step in spec.steps(essential_only=True):
        if isinstance(step, Results):
            json.dumps(PANEL.summary(spec, step), allow_nan=False)
            yield PANEL.report(spec, step, Convention())


@pytest.mark.parametrize("title", PANEL.examples)
def test_an_example_is_stored_whole_and_says_that_it_is_simulated(title):
    spec = PANEL.examples[title]()
    assert MonteCarloTest.of(spec.model_dump(mode="json")) == spec
    assert "simulated" in title
    *_, report = reports(spec.edited({"toys": 1999, "alternative": None}))
    assert "σ" in report.answer.headline
    assert "of 1,999 toys reach the data, seed 1 · one-sided σ" in report.answer.details[1]


@pytest.mark.parametrize("method", COMPOSITE)
def test_an_approximate_method_says_so_in_the_headline(method):
    spec = spec_of(X + 1, "normal mean=-1:0 sigma=1:2", "ks", method=method, toys=19)
    *_, report = reports(spec)
    assert (", approximate" in report.answer.headline) == ("bootstrap" in method)
    assert (", Bayesian" in report.answer.headline) == ("predictive" in method)
    assert [row.marked for row in report.tables[0].rows] == [each is method for each in COMPOSITE]


def test_the_red_bars_hold_the_toys_that_reach_the_data():
    spec, results = run([3, 1, 4, 6], "poisson mean=3", "maximum", toys=999)
    every, reaching, rule = PANEL.report(spec, results, Convention()).figures[0].layers
    assert (10**every.y).sum() == pytest.approx(999)
    assert (10**reaching.y).sum() == pytest.approx(spec.answer(results).run.tally.reached)
    assert (every.lows % 1 == 0.5).all()
    assert rule.value == 6


def test_too_few_toys_give_their_least_p_and_an_offer_of_more():
    spec, results = run(X + 9, "normal mean=0 sigma=1", "maximum", toys=999)
    report = PANEL.report(spec, results, Convention(Sides.TWO))
    assert report.answer.headline == "3.3σ, limited by the toys"
    assert report.answer.beside == "p = 0.0010 ± 100%"
    assert report.follow_ups[0].spec.toys == 99_999


def test_an_undefined_method_shows_no_sigma():
    spec, results = run(X, "normal mean=0", "mean", method="supremum")
    assert PANEL.report(spec, results, Convention()).answer.headline == "No trustworthy answer"
    assert PANEL.summary(spec, results)["answer"]["log10_p"] is None


@pytest.mark.parametrize(
    "statistic", ["mean", "variance", "maximum", "runs", "chi2", "deviance", "ks", "ad", "sum(1)"]
)
@pytest.mark.parametrize(
    ("data", "null"),
    [
        ([0.5, 0.5], "uniform range=0:1"),
        ([0, 0], "poisson mean=0:1"),
        ([1e11, 1e11 + 3e5], "poisson"),
        ([1, 1], "binomial probability=0:1"),
        (binned([0, 0], total="0.1"), "uniform"),
        (binned([3], total="1:2"), "normal mean=0 sigma=1"),
    ],
)
def test_odd_data_still_give_a_report(data, null, statistic):
    spec = spec_of(data, null, statistic, toys=19)
    *_, report = reports(spec)
    assert report.answer.beside.startswith("p = ")
