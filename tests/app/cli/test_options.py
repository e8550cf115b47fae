from pathlib import Path

import pytest


def test_options_fill_the_spec_and_the_rest_are_its_defaults(fivesigma):
    result = fivesigma("survey bins.csv --level -1e-3 --pedestal-shift -2.5 --range -3:-1 --json")
    inputs = result.json["inputs"]
    assert result.json["total"] == 7.5
    assert inputs["level"] == {"kind": "measured", "value": -0.001, "spread": 0.5}
    assert (inputs["range"], inputs["control"], inputs["regions"]) == ("-3:-1", None, [])


def test_the_options_given_select_the_alternative(fivesigma):
    inputs = fivesigma("survey bins.csv --spread 2 --off 4 --json").json["inputs"]
    assert inputs["level"] == {"kind": "counted", "off": 4, "spread": 2}
    assert inputs["method"] == {"kind": "plain"}


def test_alternatives_that_no_option_tells_apart_are_named(fivesigma):
    inputs = fivesigma("survey bins.csv --off 4 --method robust --json").json["inputs"]
    assert inputs["method"] == {"kind": "robust"}


def test_further_files_are_options(fivesigma):
    Path("control.txt").write_text("1.5\n2.5\n")
    Path("regions.csv").write_text("observed;region;background\n30;A;8,5\n")
    line = "survey bins.csv --off 1 --control control.txt --regions regions.csv --json"
    inputs = fivesigma(line).json["inputs"]
    assert inputs["control"]["values"] == [1.5, 2.5]
    assert inputs["regions"] == [{"name": "A", "observed": 30, "background": 8.5, "uncertainty": 0}]


def test_a_bad_cell_is_named_by_row_and_field(fivesigma):
    Path("regions.csv").write_text("A,30,8\nB,-1,2\n")
    complaint = fivesigma("survey bins.csv --off 1 --regions regions.csv").complaint
    assert "--regions, row 2, observed: must be at least 0" in complaint


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--off 1", "FILE is needed"),
        ("bins.csv", "give --level --spread; or --off"),
        ("bins.csv --spread 1", "--level is needed"),
        ("bins.csv --level 1 --off 2", "--level and --off do not go together"),
        ("bins.csv --level nan", "--level: 'nan' is not a number"),
        ("bins.csv --level=", "--level: a value is needed"),
        ("bins.csv --off 1.5", "--off: 1.5 is not a whole number"),
        ("bins.csv --off 1 --spread -1", "--spread: must be at least 0"),
        ("bins.csv --off 1 --range 5:1", "--range: the range 5:1 is empty"),
        ("bins.csv --off 1 --method best", "--method: 'best' is not one of plain, robust"),
        ("bins.csv --off 1 --pedestal-shift 13", "--pedestal-shift: is unlucky"),
        ("bins.csv --off 1 --control gone.txt", "--control: gone.txt: there is no such file"),
        ("gone.csv --off 1", "gone.csv: there is no such file"),
        (". --off 1", "it is a folder"),
        ("bins.csv --off", "'--off' requires an argument"),
        ("bins.csv --of 1", "--off"),
        ("bins.csv bins.csv --off 1", "unexpected extra argument"),
        ("bins.csv --off 1 --workers 0", "--workers: must be above 0"),
        ("bins.csv --off 1 --discovery five", "--discovery: 'five' is not a number"),
        ("bins.csv --off 1 --save no/where.fivesigma", "--save: cannot write"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(fivesigma, line, cause):
    assert cause in fivesigma(f"survey --json {line}").complaint


def test_help_comes_from_the_spec(fivesigma):
    text = " ".join(fivesigma("survey --help").out.split())
    assert "FILE: A spectrum." in text
    assert "--pedestal-shift VALUE Added to the total. In events. [default: 0]" in text
    assert "--spread VALUE Its σ. [default: 0.5] Or: Of the ratio. [default: 0]" in text
