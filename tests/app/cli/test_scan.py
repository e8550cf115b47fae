import math

import numpy as np
import pytest

from engine.spectrum.examples import diphoton_peak

FORCED = "scan peak.csv --background exppoly:2 --width 1.7 --positions 110:150:81"


@pytest.fixture(autouse=True)
def peak_file(tmp_path):
    data = diphoton_peak()
    np.savetxt(tmp_path / "peak.csv", np.c_[data.centres, data.contents], "%g", delimiter=",")


def test_json_has_the_fixed_names(fivesigma):
    printed = fivesigma(f"{FORCED} --precision 0.05 --json").json
    assert printed["positions"] == pytest.approx(np.linspace(110, 150, 81))
    assert printed["local"]["q"] == max(printed["q"])
    assert printed["local"]["position"] == 125
    assert printed["local"]["z"] == pytest.approx(math.sqrt(printed["local"]["q"]))
    assert printed["local"]["log10_p"] < printed["global"]["log10_p"] < -10
    assert 0 < printed["global"]["relative_error"] <= 0.05
    assert printed["trusted"] is True


def test_a_number_of_toys_is_exact_and_workers_change_no_digit(fivesigma):
    one, two = (
        fivesigma(f"{FORCED} --global toys --toys 1234 --seed 5 --workers {n} --json").json[
            "global"
        ]
        for n in (1, 2)
    )
    assert one == two
    assert (one["toys"], one["exceeding"], one["is_upper_limit"]) == (1234, 0, True)
    assert one["log10_p"] == pytest.approx(math.log10(3 / 1234), abs=0.01)
    assert 2.5 < one["mean_q"] < 4.5


def test_an_upper_limit_on_p_is_not_said_to_fall_short(fivesigma):
    text = fivesigma(f"{FORCED} --global toys --toys 1000 --brief").out
    assert text.startswith("> 2.7σ global")
    assert "too few toys to test the 5σ threshold" in text


def test_a_voided_answer_shows_no_sigma(fivesigma):
    options = "scan peak.csv --background poly:0 --width 1.7 --global bound"
    assert fivesigma(f"{options} --json").json["trusted"] is False
    text = fivesigma(f"{options} --brief").out
    assert text.startswith("No trustworthy answer")
    assert "σ" not in text


def test_a_spectrum_with_no_excess_anywhere(fivesigma):
    printed = fivesigma(
        "scan peak.csv --background exppoly:2 --width 1.7 --positions 118:118:1 --json"
    ).json
    assert printed["q"] == [0]
    assert (printed["global"]["log10_p"], printed["global"]["z"]) == (0, "-inf")
