from typing import Annotated

import pytest

from engine.core.errors import InputError
from engine.core.quantities import Amount
from engine.core.spec import AsText, Input, Number, Spec
from engine.data.rows import parse_rows
from engine.data.sample import parse_sample, read_sample


class Region(Spec):
    name: Annotated[str, Input("Region", "")] = ""
    observed: Annotated[Number, Input("Observed events", "")]
    background: Annotated[Number, Input("Background", "")]
    uncertainty: Annotated[Annotated[Amount, AsText()] | None, Input("Uncertainty", "")] = None


@pytest.mark.parametrize(
    "text",
    [
        "SR 1,30,8.5,5%\nSR 2,1204,5.7,0.5",
        "SR 1\t30\t8,5\t5 %\nSR 2\t1.204\t5,7\t0,5",
        '"SR 1" 30 8.5 5%\n"SR 2" 1204 5.7 0.5',
        "a;b;c;d\nSR 1;30;8,5;5%\nSR 2;1204;5,7;0,5\nTotal;1234;14,2;",
        "UNCERTAINTY,Background,observed_events,where\n5%,8.5,30,SR 1\n0.5,5.7,1204,SR 2",
        "unc,back,obs,name\n5%,8.5,30,SR 1\n0.5,5.7,1204,SR 2",
        ",name,observed,background,uncertainty,run\n0,SR 1,30,8.5,5%,7\n1,SR 2,1204,5.7,0.5,8",
    ],
)
def test_rows(text):
    assert parse_rows(text, Region) == [
        {"name": "SR 1", "observed": "30", "background": "8.5", "uncertainty": "5%"},
        {"name": "SR 2", "observed": "1204", "background": "5.7", "uncertainty": "0.5"},
    ]


def test_rows_may_leave_out_optional_columns():
    assert parse_rows("30 8", Region) == [{"observed": "30", "background": "8"}]


class Source(Spec):
    name: Annotated[str, Input("Name", "")] = ""
    value: Annotated[Number, Input("Value", "")]
    origin: Annotated[str | None, Input("Origin", "", choices={"count": "Weighted count"})] = None


def test_a_choice_is_given_by_value_or_label_and_never_passed_over():
    rows = parse_rows("value,origin\n1,COUNT\n2,weighted count", Source)
    assert [row["origin"] for row in rows] == ["count", "count"]
    with pytest.raises(InputError, match="column 'type' is not known"):
        parse_rows("name,value,type\nA,1,count", Source)


def test_a_first_row_with_a_bad_cell_is_kept_for_validation():
    rows = parse_rows("A,lots,8\nB,3,2\nC,4,1", Region)
    assert [row["observed"] for row in rows] == ["lots", "3", "4"]


@pytest.mark.parametrize("header", ["name,value\n", ""])
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    ("cell", "read"),
    [("3 × 10⁻⁹", "3e-9"), ("2.5x10^4", "2.5e4"), ("<0.001", "<0.001"), ("-0.4σ", "-0.4σ")],
)
def test_a_row_is_never_taken_for_a_title_or_a_footnote(header, place, cell, read):
    cells, expected = ["0.5", "0.2"], ["0.5", "0.2"]
    cells.insert(place, cell)
    expected.insert(place, read)
    text = header + "\n".join(map(",".join, zip("ABC", cells, strict=True)))
    assert [row["value"] for row in parse_rows(text, Source)] == expected


def test_rows_need_no_plain_number_under_a_known_header():
    assert [row["value"] for row in parse_rows("name,value\nA,3σ\nB,4σ", Source)] == ["3σ", "4σ"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,observed,background\nA,,\nB,3,2\nC,4,1", "line 2 .* text among the rows"),
        ("name,observed,background\nA,3,2\nB,4,1\nC,n/a,?", "line 4 .* text among the rows"),
        ('name,observed,background\n"two\nlines",3,2\nB,4,1', "line 2 ends inside a quoted cell"),
        ('name,"observed\nevents",background\nA,3,2', "line 1 ends inside a quoted cell"),
        ("observed,uncertainty\n3,1", "no column gives 'Background'"),
        ("observed,background,err\n3,1,0.5", "column 'err' is not known"),
        ("bkg,obs\n8,30", "column 'bkg' is not known"),
        ("observed,observed,background\n3,1,2", "two columns are named"),
        ("1,2,3,4,5", "has 5 columns"),
    ],
)
def test_rows_that_do_not_match(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_rows(text, Region)


@pytest.mark.parametrize(
    "text",
    [
        "1.5\n-2\n40.25",
        "mass [GeV]\r\n1.5\r\n−2\r\n4.025e1\r\n\r\n",
        "1,5\n-2\n40,25",
        "Masse\n1,5\n-2,0\n40,25",
        "15 × 10⁻¹\n-2\n4.025 x 10^1",
        "2018-05-01\n1.5\n-2\n40.25",
        "01.05.2018\n1.5\n-2\n40.25",
        "1.5,-2,40.25",
        "1.5, -2, 40.25",
        "1,5 -2 40,25",
        "1,5; -2; 40,25",
        ",mass\n0,1.5\n1,-2\n2,40.25",
    ],
)
def test_samples(text):
    assert parse_sample(text).values.tolist() == [1.5, -2, 40.25]


def test_a_long_line_of_values():
    assert parse_sample(" ".join(map(str, range(1000)))).values.tolist() == list(range(1000))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n2\nthree\n4", "line 3, .*'three' is not a number"),
        ("x\nNaN\n2\n4", "line 2, .*missing"),
        ("x\n1.2.3\n2\n4", "line 2, .*'1.2.3' is not a number"),
        ("1\n2\n-", "line 3, .*missing"),
        ("a,b\n1,2\n3,4", "one column of numbers, but there are 2"),
        ("1,5\n2,25", "if the commas are decimal"),
    ],
)
def test_samples_that_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_sample(text)


def test_a_sample_is_named_after_its_file(tmp_path):
    (tmp_path / "times.txt").write_text("3\n1\n2\n")
    sample = read_sample(tmp_path / "times.txt")
    assert (sample.name, sample.describe()) == ("times.txt", "3 values, 1 – 3")
