"""The joint fit, against a general minimiser of the likelihood as written."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import xlogy

from engine.core.progress import final
from engine.pvalues.regions.joint import joint_fit
from engine.pvalues.regions.likelihood import Experiments, Model, statistic
from tests.engine.pvalues.regions.tables import EXAMPLE, columns, many


def least_misfit(rows, shared=0.0, strength=None, counted=False):
    """−2 ln L up to a constant, and the strength, minimised over all that is not given."""
    n, x, s, signal = np.array(rows, float).T
    scale = np.sqrt((n + 1 + s * s).sum()) / signal.sum()
    width = np.minimum(s, np.sqrt(n + 1))

    def misfit(values):
        mu, alpha, nu = scale * values[0], values[1], width * values[2:]
        mean = (1 + shared) ** alpha * nu + mu * signal
        constraint = 2 * x / s**2 * (nu - xlogy(x, nu)) if counted else ((nu - x) / s) ** 2
        return np.sum(2 * (mean - xlogy(n, mean)) + constraint) + alpha**2

    held = (0, None) if strength is None else (strength / scale,) * 2
    bounds = [held, (-30, 30), *[(1e-10, None)] * n.size]
    fits = [
        minimize(misfit, [mu, 0, *np.maximum(x, 0.1) / width], bounds=bounds, tol=1e-14)
        for mu in ((0.5, 4) if strength is None else (held[0],))
    ]
    best = min(fits, key=lambda fit: fit.fun)
    return best.fun, scale * best.x[0]


def test_the_two_channels_give_5_37_sigma():
    assert final(joint_fit(columns(EXAMPLE), 0)).asymptotic.z() == pytest.approx(5.37, abs=0.005)


@pytest.mark.parametrize(
    ("rows", "shared"),
    [
        (EXAMPLE, 0),
        (EXAMPLE, 0.3),
        ([(0, 0.5, 1, 1), (9, 0.2, 0.4, 3), (3, -1, 2, 1)], 0),
        ([(40, 10, 1, 5), (130, 100, 3, 0), (0, 1, 0.2, 0.1)], 0.5),
        (many(6, decades=(-1, 2)), 0.1),
    ],
)
def test_the_fit_is_the_minimiser_s(rows, shared):
    fit = final(joint_fit(columns(rows), shared))
    least, strength = least_misfit(rows, shared)
    assert fit.q == pytest.approx(least_misfit(rows, shared, 0)[0] - least, abs=1e-5)
    assert fit.strength == pytest.approx(strength, rel=1e-3)
    for end in fit.interval:
        assert least_misfit(rows, shared, end)[0] - least == pytest.approx(1, abs=1e-3)
    assert fit.scan[1][-1] == pytest.approx(9, abs=1e-3)


@pytest.mark.parametrize("shared", [0, 0.2])
def test_control_counts_are_profiled_as_poisson(shared):
    rows = [(25, 4, 2, 10), (0, 0.5, 0.4, 1), (14, 9, 1, 2)]
    n, x, s, signal = np.array(rows, float).T
    model = Model(signal / signal.sum(), np.empty(0), x / s**2, np.log1p(shared))
    expected = least_misfit(rows, shared, 0, True)[0] - least_misfit(rows, shared, None, True)[0]
    assert statistic(model, Experiments(n[None], x[None], np.zeros(1))) == pytest.approx(expected)


def test_a_deficit_has_no_signal():
    fit = final(joint_fit(columns([(0, 8, 0, 1), (0, 3, 0, 3)]), 0))
    assert (fit.q, fit.strength, fit.asymptotic.p) == (0, 0, 1)
    assert fit.interval == pytest.approx((0, 1 / 8), abs=1e-6)  # −2 ln L rises as 2 μ ΣS


@pytest.mark.parametrize("unit", [1e-12, 1, 1e9])
def test_a_billion_events_are_a_weighted_mean_in_any_unit_of_signal(unit):
    x, s, signal, excess = np.array([[1e9, 4e9], [3e4, 0], [1, 3], [1.5e5, 3e5]])
    fit = final(joint_fit(columns(np.transpose([x + excess, x, s, signal * unit])), 0))
    weights = signal / (x + s * s)
    assert np.sqrt(fit.q) == pytest.approx(weights @ excess / np.sqrt(weights @ signal), rel=1e-4)
