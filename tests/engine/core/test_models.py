import numpy as np
import pytest
from scipy import stats

from engine.core.formula import Formula
from engine.core.models.continuous import Exponential, Normal
from engine.core.models.density import Density, bin_integrals
from engine.core.models.discrete import Binomial, Poisson
from engine.core.models.model import Bounds
from engine.core.quantities import Span

MODELS = [
    (Normal(), (2.0, 3.0), stats.norm),
    (Exponential(), (2.0,), lambda mean: stats.expon(scale=mean)),
    (Poisson(), (2.5,), stats.poisson),
    (Binomial(4), (0.3,), lambda p: stats.binom(4, p)),
]
each_model = pytest.mark.parametrize(("model", "truth", "reference"), MODELS)


def drawn(model, truth, shape):
    return model.draw(np.random.default_rng(1), np.array(truth)[:, None], shape)


def unknown(model):
    return [each.domain.value for each in model.parameters]


@each_model
def test_distribution_and_likelihood(model, truth, reference):
    theta, values = np.array(truth)[:, None], drawn(model, truth, (200, 50))
    assert model.cdf(values - 1, theta) == pytest.approx(reference(*truth).cdf(values - 1))
    far = values + 2
    assert model.survival(far, theta) == pytest.approx(reference(*truth).sf(far))
    assert values.mean() == pytest.approx(reference(*truth).mean(), abs=0.04 * values.std())
    assert values.var() == pytest.approx(reference(*truth).var(), rel=0.1)

    def ln_likelihood(scale):
        frozen = reference(*np.multiply(truth, scale))
        return getattr(frozen, "logpmf" if hasattr(frozen, "pmf") else "logpdf")(values[0]).sum()

    ours = model.ln_likelihood(values[0], theta * [1, 1.3])
    assert ours[1] - ours[0] == pytest.approx(ln_likelihood(1.3) - ln_likelihood(1))


def test_intervals_are_the_textbook_ones():
    x = np.array([1.0, 0, 4, 2, 3])
    mean, sigma = Normal().intervals(x, unknown(Normal()), 0.1)
    assert mean == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval(0.9))
    assert sigma == pytest.approx(np.sqrt(10 / stats.chi2(4).ppf([0.95, 0.05])))
    known = Normal().intervals(x, [unknown(Normal())[0], Bounds(2, 2)], 0.1)[0]
    assert known == pytest.approx(stats.norm(2, 2 / np.sqrt(5)).interval(0.9))
    lifetime = Exponential().intervals(x, [], 0.1)[0]
    assert lifetime == pytest.approx(20 / stats.chi2(10).ppf([0.95, 0.05]))
    rate = Poisson().intervals(x, [], 0.1)[0]
    assert rate == pytest.approx(stats.chi2([20, 22]).ppf([0.05, 0.95]) / 10)
    efficiency = Binomial(4).intervals(x, [], 0.1)[0]
    assert efficiency == pytest.approx(stats.binomtest(10, 20).proportion_ci(0.9))


@each_model
def test_conditional_draws_keep_the_estimate(model, truth, reference):
    sample = drawn(model, truth, (1, 12))[0]
    alike = model.draw_alike(np.random.default_rng(2), sample, unknown(model), 50)
    assert alike.mean(axis=1) == pytest.approx(sample.mean())
    assert len(np.unique(alike, axis=0)) > 40
    for ours, theirs in zip(
        *(model.estimate(x, unknown(model)) for x in (alike, sample)), strict=True
    ):
        assert ours == pytest.approx(theirs.item())


def test_an_estimate_keeps_within_its_bounds():
    mean, sigma = Normal().estimate(np.array([4.0, 6.0]), [Bounds(0, 1), Bounds(1, 9)])
    assert (mean.item(), sigma.item()) == pytest.approx((1, np.sqrt(34)))


def test_a_typed_density_is_integrated_and_walked():
    formula, edges = Formula.parse("7*x^2*exp(-x)"), np.array([0, 0.5, 3, 40])
    expected = 14 * np.diff(stats.gamma(3).cdf(edges))
    assert bin_integrals(formula, edges[:-1], edges[1:]) == pytest.approx(expected, rel=1e-10)
    model, rng = Density(formula, Span(0, 40)), np.random.default_rng(3)
    assert model.cdf(edges, ()) == pytest.approx(stats.gamma(3).cdf(edges), abs=1e-6)
    walked = model.walk(rng, np.array([0.01, 30.0]), 20_000, steps=4)
    for values in (walked.ravel(), model.draw(rng, (), (1, 40_000))[0]):
        assert stats.kstest(values, stats.gamma(3).cdf).pvalue > 0.01
