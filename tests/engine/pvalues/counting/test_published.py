"""Demortier's slides (Banff 2006), and log10 p of hard cases computed at high precision."""

import csv
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from engine.core.probability import Probability, Sides
from engine.pvalues.counting import answer, ln_p_values, p_values
from engine.pvalues.counting.counts import Counts, null_estimate
from engine.pvalues.counting.interval import background_interval
from engine.pvalues.counting.likelihood import statistic
from engine.pvalues.counting.methods import METHODS


def read(name):
    return list(csv.DictReader((Path(__file__).parent / name).read_text().splitlines()))


def experiment(row):
    return [float(row[key]) for key in "nxs"]


SLIDES, HIGH_PRECISION = read("slides.csv"), read("high_precision.csv")


@pytest.mark.parametrize("table", sorted({row["table"] for row in SLIDES}))
def test_every_cell_of_the_slides_to_its_printed_digits(table):
    for row in (row for row in SLIDES if row["table"] == table):
        c, method = Counts.of(*experiment(row)), METHODS[row["method"]]
        p = Probability(method.ln_p(c)[0])
        ours = {"p": p.p, "sigma_two_sided": p.z(Sides.TWO)}
        ours |= {"nu_hat": null_estimate(c.n, c.x, c.s)[0], "q": statistic(c)[0]}
        if row["sup"]:
            (ours["lower"],), (ours["upper"],) = background_interval(c)
            ours["sup"] = np.exp(method.ln_p_before_beta(c)[0])
        for column, value in ours.items():
            if row[column]:
                printed = Decimal(row[column])
                half_digit = 0.5 * 10.0 ** printed.as_tuple().exponent
                assert abs(value - float(printed)) <= half_digit, (row, column, value)


@pytest.mark.parametrize("method", list(HIGH_PRECISION[0])[3:])
@pytest.mark.parametrize("together", [True, False])
def test_high_precision_values_to_a_millionth(method, together):
    rows = [row for row in HIGH_PRECISION if row[method]]
    expected = np.log(10) * np.array([float(r[method].replace("undefined", "nan")) for r in rows])
    if together:
        ours = ln_p_values(method, *np.transpose([experiment(row) for row in rows]))
    else:
        ours = [ln_p_values(method, *experiment(row)) for row in rows]
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-6)


def test_variants_of_the_summary_table():
    p = p_values(17, 5.7, 2)
    assert p["prior_predictive_gamma_plain"].p == pytest.approx(0.00353703088499)
    assert p["prior_predictive_lognormal_plain"].p == pytest.approx(0.00446687311041)
    assert p["confidence_interval_wald_textbook"].p == pytest.approx(0.00683419806867)


def test_a_small_uncertainty_never_raises_the_significance():
    # The calibrated value alone is 0.0111.
    assert answer(12, 5.7, 0.47, "gaussian").p == pytest.approx(0.0141, abs=5e-5)
