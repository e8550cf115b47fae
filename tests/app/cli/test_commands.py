import io
import sys
from pathlib import Path

import pytest

from app.catalogue import CATALOGUE
from app.cli.characters import encodable
from app.version import VERSION

SURVEY = "survey bins.csv --off 4"


def test_json_carries_the_checks(fivesigma):
    assert fivesigma(f"{SURVEY} --json").json["trusted"] is True
    result = fivesigma(f"{SURVEY} --pedestal-shift -11 --json").json
    assert result["trusted"] is False
    assert result["checks"] == [
        {"name": "sign", "verdict": "void", "title": "Sign", "explanation": "χ² is fine."}
    ]


@pytest.mark.parametrize(
    ("options", "threads"),
    [("", None), ("--full --workers 1", [1, False]), ("--full --workers 3", [3, True])],
)
def test_json_leaves_out_inessential_parts_unless_asked(fivesigma, options, threads):
    assert fivesigma(f"{SURVEY} --json {options}").json["threads"] == threads


def test_the_report_reads_answer_checks_tables(fivesigma):
    Path("regions.csv").write_text("信号,30,8\nsideband,2,3\n", encoding="utf-8")
    assert fivesigma(f"{SURVEY} --regions regions.csv --two-sided --discovery 3") == (
        0,
        "10σ    p = 2.9 × 10⁻⁷ ± 3%\n"
        "two-sided, discovery at 3\n\n"
        "Checks\n"
        "  ok       Sign: χ² is fine.\n\n"
        "Regions\n"
        "  Region    Observed\n"
        "> 信号      30\n"
        "  sideband  2\n",
        "",
    )


def test_control_characters_in_a_file_or_its_name_stay_text(fivesigma):
    Path("regions.csv").write_text("\x1b[2Jred,30,8\nblue,1,1\n")
    assert "\\x1b[2Jred" in fivesigma(f"{SURVEY} --regions regions.csv").out
    assert "two lines\\x07" in fivesigma("show", "two\nlines\a").complaint


def test_an_ascii_terminal_gets_symbols_spelled_out(fivesigma, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert fivesigma(SURVEY).status == fivesigma("survey --help").status == 0
    assert stream.buffer.getvalue().startswith(b"10sigma    p = 2.9 x 10^-7 +/- 3%")


def test_an_exponent_is_never_half_spelled():
    assert encodable("1 × 10⁻¹²", "cp1252") == "1 × 10^-12"


def test_progress_is_drawn_on_a_terminal_and_wiped(fivesigma, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    *_, drawn, _, wiped, _ = fivesigma(SURVEY).err.split("\r")
    assert "50% Adding" in drawn
    assert wiped.isspace()


def test_ctrl_c_is_passed_up(fivesigma):
    with pytest.raises(KeyboardInterrupt):
        fivesigma(f"{SURVEY} --pedestal-shift 130")


def test_a_saved_analysis_runs_again_without_its_file(fivesigma):
    first = fivesigma(f"{SURVEY} --two-sided --save kept.fivesigma --json").json
    Path("bins.csv").unlink()
    again = fivesigma("run kept.fivesigma --json").json
    assert again == {"analyses": [{"name": "Survey", "kind": "survey", **first}]}
    assert "two-sided" in fivesigma("run kept.fivesigma").out
    assert "one-sided" in fivesigma("run kept.fivesigma --one-sided").out


def test_saving_never_overwrites_a_data_file(fivesigma):
    assert "bins.csv exists" in fivesigma(f"{SURVEY} --save bins.csv").complaint
    assert Path("bins.csv").read_text().startswith("low,high")


def test_examples_are_listed_run_and_saved(fivesigma):
    assert "psi-survey-3.5-bins" in fivesigma("examples --json").json["examples"]
    assert fivesigma("examples psi-survey-3.5-bins --json").json["total"] == 12
    assert fivesigma("examples --save e.fivesigma", "Ψ survey: 3.5 bins").status == 0
    assert fivesigma("run e.fivesigma --json").json["analyses"][0]["total"] == 12
    assert "did you mean 'psi-survey-3.5-bins'" in fivesigma("examples psi-survey").complaint


def test_show(fivesigma):
    shown = fivesigma("show bins.csv --json").json
    assert (shown["edges"], shown["counts"], shown["gaps"]) == ([0, 1, 2, 4], [3, 0, 7], [])
    Path("gap.csv").write_text("low,high,count\n0,1,3\n2,4,7\n")
    assert fivesigma("show gap.csv --json").json["gaps"] == [[1, 2]]
    assert "No bin from 1 to 2" in fivesigma("show gap.csv").out


def test_no_command_or_a_file_opens_the_window(fivesigma):
    assert fivesigma("") == (7, "window None\n", "")
    assert fivesigma("bins.csv") == (7, "window bins.csv\n", "")
    assert "did you mean 'count'" in fivesigma("cuont").complaint
    assert "put a command first" in fivesigma("bins.csv --json").complaint
    assert "--nope" in fivesigma("--nope").complaint


def test_version(fivesigma):
    assert fivesigma("--version") == (0, f"FiveSigma {VERSION}\n", "")


@pytest.mark.parametrize("command", [*CATALOGUE, "show", "examples", "run"])
def test_every_command_is_listed_and_has_help(fivesigma, command):
    assert f"\n  {command} " in fivesigma("--help").out
    assert "--json" in fivesigma(f"{command} --help").out
