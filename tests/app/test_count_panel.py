import json

import numpy as np
import pytest

from app.panels.pvalues.count import PANEL
from app.report import Convention, Handle
from engine.core.analysis import Results
from engine.core.probability import Sides
from engine.core.progress import final
from engine.pvalues.counting.experiment import CountingExperiment
from engine.pvalues.counting.methods import METHODS

OPENING = next(iter(PANEL.examples.values()))()


def brief(spec, sides=Sides.ONE):
    results = final(spec.steps(essential_only=True))
    return PANEL.report(spec, results, Convention(sides)), PANEL.summary(spec, results)


def test_it_opens_on_3_9_sigma_and_shows_the_gaussian_reading():
    spec, first = OPENING, next(s for s in OPENING.steps() if isinstance(s, Results))
    report = PANEL.report(spec, first, Convention())
    assert report.answer.headline == "3.9σ"
    assert "one-sided" in report.answer.details[0]
    assert "Gaussian 5.0σ" in report.answer.details[1]
    assert "Likelihood ratio, asymptotic" in [row.cells[0] for row in report.tables[0].rows]


def test_the_two_sided_table_is_the_slides():
    report, _ = brief(PANEL.examples["17 over 5.7 ± 2.0"](), Sides.TWO)
    cells = {row.cells[0]: row.cells[1:3] for row in report.tables[0].rows}
    assert cells["Plug-in"] == ("0.0127", "2.49σ")
    assert cells["Conditioning (Z_Bi)"] == ("0.00675", "2.71σ")


def test_a_deficit_reads_no_excess():
    report, summary = brief(OPENING.edited({"observed": "0"}))
    assert report.answer.headline == "No excess"
    assert summary["answer"] == {"log10_p": 0, "z": "-inf"}


def test_a_zero_background_shows_no_sigma():
    report, summary = brief(
        OPENING.edited({"background.value": "0", "background.uncertainty": "0"})
    )
    assert "σ" not in repr(report)
    assert summary["trusted"] is False
    assert summary["methods"]["plug_in"] == {"log10_p": "-inf", "z": "inf"}


def test_an_undefined_method_gives_its_reason_and_blanks_nothing_else():
    changes = {"background.value": "-1", "background.origin": "gaussian"}
    report, summary = brief(OPENING.edited(changes))
    undefined = {name for name, value in summary["methods"].items() if value["z"] is None}
    plain = {"prior_predictive_gamma_plain", "prior_predictive_lognormal_plain"}
    assert undefined == {"conditioning", "li_ma", "known_background", *plain}
    for row in report.tables[0].rows:
        assert bool(row.note) == (row.cells[1] == "undefined")


def test_a_trials_factor_and_an_expected_signal():
    report, summary = brief(OPENING.edited({"trials": "100", "signal": "21"}))
    assert report.answer.headline == "2.5σ global"  # p = 100 × 5.4e-5
    assert summary["expected"]["median_count"] == 25
    assert summary["expected"]["answer"]["z"] == summary["answer"]["z"]
    assert report.tables[1].columns[-2:] == ("Exposure for 3σ", "Exposure for 5σ")


@pytest.mark.parametrize("title", list(PANEL.examples)[3:])
def test_every_kind_of_background_reports_at_every_stage(title):
    spec = PANEL.examples[title]()
    for results in (step for step in spec.steps() if isinstance(step, Results)):
        report = PANEL.report(spec, results, Convention())
        assert all(len(row.cells) == len(t.columns) for t in report.tables for row in t.rows)
    summary = json.loads(json.dumps(PANEL.summary(spec, results), allow_nan=False))
    assert set(METHODS) <= set(summary["methods"])
    assert report.figures[0].id == "null"
    for layer in (layer for figure in report.figures for layer in figure.layers):
        if isinstance(layer, Handle):
            assert spec.edited({layer.field: "7"}).studied_background == 7


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_the_whole_report_at_odd_inputs(seed):
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-4, 10)
    s = size ** rng.uniform(0, 1) * 10 ** rng.uniform(-4, 1.5) * (rng.random() < 0.9)
    x = -s * rng.random() if rng.random() < 0.15 else size
    backgrounds = [
        {"kind": "measured", "value": x, "uncertainty": s},
        {"kind": "measured", "value": x, "uncertainty": s, "origin": "gaussian"},
        {
            "kind": "control",
            "off": int(size),
            "ratio": 10 ** rng.uniform(-1, 3),
            "ratio_uncertainty": f"{seed % 8 * 3 // 4}%",
        },
        {
            "kind": "components",
            "components": [
                {"value": size, "uncertainty": s},
                {"origin": "factor", "value": size * rng.random(), "uncertainty": "40%"},
                {"origin": "count", "value": seed % 3, "weight": 10 ** rng.uniform(-3, 3)},
            ],
        },
    ]
    spec = CountingExperiment.of({"observed": 0, "background": backgrounds[seed % 4]})
    x, s = spec.background.estimate.x, spec.background.estimate.s
    n = max(x, 0) + rng.choice([-2, 1, 5, 5, 30, 500]) * np.sqrt(abs(x) + s * s + 1)
    changes = {
        "observed": min(max(int(n), 0), 10**12),
        "method": list(METHODS)[seed % len(METHODS)],
    }
    spec = spec.edited(changes | {"signal": 3 * x**0.5 if x > 0 else None})
    results = final(spec.steps())
    assert "nan" not in repr(PANEL.report(spec, results, Convention()).tables)
    json.dumps(PANEL.summary(spec, results), allow_nan=False)


@pytest.mark.parametrize(("value", "is_trusted"), [("-5.9", True), ("-6.1", False)])
def test_a_background_over_three_uncertainties_below_zero_shows_no_sigma(value, is_trusted):
    changes = {"background.value": value, "background.origin": "gaussian"}
    report, summary = brief(OPENING.edited(changes))
    assert summary["trusted"] == ("σ" in report.answer.headline) == is_trusted


def test_an_excess_that_the_trials_explain_is_not_called_no_excess():
    assert brief(OPENING.edited({"trials": "1e6"}))[0].answer.headline == "Not significant"


def test_false_alarms_have_no_columns_until_they_are_summed():
    table = brief(OPENING)[0].tables[0]
    assert table.columns == ("Method", "p", "σ, one-sided")
    assert "False alarms" not in table.footnote
