import mpmath as mp
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from engine.core.check import Verdict, is_trusted
from engine.core.errors import InputError
from engine.core.progress import final
from engine.pvalues.counting.experiment import ANSWER, CountingExperiment
from engine.pvalues.counting.null import null_distribution


def spec(observed, kind, settings=None, **background):
    values = {"observed": observed, "background": {"kind": kind, **background}}
    return CountingExperiment.of(values | (settings or {}))


def result(experiment):
    return final(experiment.steps(essential_only=True))


def answer(*arguments, **background):
    return result(spec(*arguments, **background))[ANSWER]


def test_the_origin_decides_the_answer():
    found = answer(25, "measured", value=4, uncertainty="50 %")
    assert round(found.p.z(), 1) == 3.9
    assert found.by_origin["gaussian"].z() == pytest.approx(5.00, abs=0.005)
    assert found.by_origin["count"].z() == pytest.approx(3.88, abs=0.005)


@pytest.mark.parametrize(
    ("on", "off", "ratio", "z_bi", "li_ma"),
    [(4, 5, 5, 1.66, 1.95), (50, 55, 2, 2.93, 3.02), (200, 10, 0.1, 2.20, 2.38)],
)
def test_on_off_matches_cousins_linnemann_and_tucker(on, off, ratio, z_bi, li_ma):
    found = answer(on, "control", off=off, ratio=ratio)
    assert found.p.z() == pytest.approx(z_bi, abs=0.005)
    assert found.methods["li_ma"].p.z() == pytest.approx(li_ma, abs=0.005)


def test_an_empty_control_region_is_not_a_zero_background():
    assert answer(6, "control", off=0, ratio=3).p.p == pytest.approx(0.25**6)


@pytest.mark.parametrize(
    ("on", "off", "ratio", "spread"), [(18, 4, 1, 0.1), (900, 2000, 4, 0.3), (9, 0, 5, 0.5)]
)
def test_an_uncertain_ratio_averages_the_binomial_tail(on, off, ratio, spread):
    v = np.log1p(spread**2)

    def integrand(z):
        tau = ratio * np.exp(z * v**0.5 - v / 2)
        return stats.norm.pdf(z) * stats.binom.sf(on - 1, on + off, 1 / (1 + tau))

    expected = quad(integrand, -12, 12, epsabs=0, limit=200)[0]
    found = answer(on, "control", off=off, ratio=ratio, ratio_uncertainty=f"{100 * spread}%")
    assert found.p.p == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_range_gives_the_tail_at_its_top():
    assert answer(20, "range", range="4:7").p.p == pytest.approx(stats.poisson.sf(19, 7))


def predictive_pmf(k, origin, value, uncertainty=None, weight=None):
    if origin == "count":
        return stats.nbinom.pmf(k, value + 1, 1 / (1 + weight))
    if uncertainty == 0:
        return stats.poisson.pmf(k, value)
    prior = stats.truncnorm(-value / uncertainty, np.inf, value, uncertainty)
    if origin == "factor":
        v = np.log1p(prior.var() / prior.mean() ** 2)
        prior = stats.lognorm(v**0.5, scale=prior.mean() * np.exp(-v / 2))
    ends = np.sqrt([max(value - 10 * uncertainty, 0), min(k[-1], value + 2000 * uncertainty)])
    root = np.linspace(*ends, 4001)
    nu = ((root[1:] + root[:-1]) / 2) ** 2
    return stats.poisson.pmf(k[:, None], nu) @ (prior.pdf(nu) * np.diff(root**2))


@pytest.mark.parametrize(
    ("n", "rows"),
    [
        (25, [("gaussian", 3, 0.5), ("factor", 2, 0.6), ("count", 0, None, 1.5)]),
        (200, [("gaussian", 100, 1), ("count", 0, None, 10)]),
        (4, [("count", 0, None, 0.001), ("count", 3, None, 0.002), ("factor", 0.01, 0.004)]),
        (130, [("factor", 20, 3), ("factor", 2, 2), ("gaussian", 30, 0), ("count", 40, None, 0.1)]),
        (90, [("count", 5, None, 0.2)] * 12),
        (400, [("gaussian", 100, 0), ("factor", 1, 0.26)]),
        (400, [("gaussian", 100, 1), ("factor", 1, 0.265)]),
        (3, [("gaussian", 5, 1), ("count", 2, None, 1)]),
    ],
)
def test_components_match_the_convolution_of_their_counts(n, rows):
    k = np.arange(3 * n + 150)
    pmf = np.array([1.0])
    for row in rows:
        pmf = np.convolve(pmf, predictive_pmf(k, *row))
    names = ("origin", "value", "uncertainty", "weight")
    found = answer(n, "components", components=[dict(zip(names, r, strict=False)) for r in rows])
    assert found.methods["prior_predictive_components"].p.p == pytest.approx(
        pmf[n:].sum(), rel=2e-3, abs=0
    )


def test_components_at_a_large_count_match_one_control_count():
    # Gamma priors of one rate add up to a gamma prior.
    rows = [{"origin": "count", "value": m, "weight": 50} for m in (9_999_999, 5_999_999, 4e6)]
    whole = answer(1_002_000_000, "control", off=20_000_000, ratio=0.02)
    parts = answer(1_002_000_000, "components", components=rows)
    assert whole.p.z() == pytest.approx(8.85, abs=0.01)
    assert parts.p.ln == pytest.approx(whole.p.ln, abs=2e-3)


@pytest.mark.parametrize("observed", [9, 30, 600])
@mp.workdps(1500)
def test_a_trials_factor_is_sidaks(observed):
    found = answer(observed, "measured", {"trials": 40}, value=4)
    local = mp.gammainc(observed, 0, 4, regularized=True)
    assert found.p.ln == pytest.approx(float(mp.log(1 - (1 - local) ** 40)))


@pytest.mark.parametrize(
    ("background", "verdict"),
    [
        ({"value": 4, "uncertainty": 2}, Verdict.PASSED),
        ({"value": 1, "uncertainty": 3}, Verdict.WARNING),
        ({"value": -1, "uncertainty": 2, "origin": "gaussian"}, Verdict.WARNING),
        ({"value": 0}, Verdict.VOID),
        ({"value": 0, "uncertainty": 1}, Verdict.VOID),
        ({"value": -1, "uncertainty": 2, "origin": "count"}, Verdict.VOID),
    ],
)
def test_the_background_check(background, verdict):
    experiment = spec(9, "measured", **background)
    checks = experiment.checks(result(experiment))
    assert checks[0].verdict is verdict
    assert is_trusted(checks) == (verdict is not Verdict.VOID)


def test_the_null_distribution_of_a_control_count_is_negative_binomial():
    found = final(null_distribution(18, spec(18, "control", off=4, ratio=2).background))
    expected = stats.nbinom.logpmf(found.edges[:-1], 5, 2 / 3)
    assert found.ln_chance["count"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("field", "text", "reason"),
    [
        ("observed", "-1", "at least 0"),
        ("observed", "2.5", "whole number"),
        ("observed", "nan", "not a number"),
        ("observed", "1e13", "at most"),
        ("background.value", "many", "not a number"),
        ("background.value", "1e-40", "at least"),
        ("background.uncertainty", "-2", "at least 0"),
        ("background.uncertainty", "NaN", "not a number"),
        ("trials", "0.5", "at least 1"),
        ("signal", "-3", "above 0"),
        ("beta", "0", "at least"),
        ("method", "best", "one of"),
        ("uncertainties", "0:5:100000", "200"),
    ],
)
def test_bad_input_is_marked_on_its_field(field, text, reason):
    with pytest.raises(InputError, match=reason) as error:
        spec(25, "measured", value=4, uncertainty=2).edited({field: text})
    assert error.value.field == field


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"origin": "count", "value": 3}, "weight"),
        ({"origin": "count", "value": 2.5, "weight": 1}, "value"),
        ({"origin": "count", "value": 3, "weight": 1, "uncertainty": 1}, "uncertainty"),
        ({"value": 3}, "uncertainty"),
        ({"value": 3, "uncertainty": 1, "weight": 2}, "weight"),
        ({"origin": "factor", "value": 0, "uncertainty": 1}, "value"),
    ],
)
def test_a_bad_component_is_marked_on_its_cell(row, field):
    with pytest.raises(InputError) as error:
        spec(9, "components", components=[{"value": 1, "uncertainty": 0}, row])
    assert error.value.field == f"background.components.1.{field}"
