"""One spectrum, saved in many ways; and tables that must be refused."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.data import spectra, text_file
from engine.data.spectra import parse_histogram, read_histogram

EDGES = [100.5, 101.5, 102.5, 103.5, 104.5, 105.5]
COUNTS = [1204, 1100, 987, 0, 15]


def table(header, row, order=range(5)):
    cells = [
        {"i": i, "j": i + 1, "lo": lo, "hi": lo + 1, "c": lo + 0.5, "n": n, "e": math.sqrt(n)}
        | {"fit": 1.01 * n + 0.3, "odd": (7, 3, 9, 1, 4)[i]}
        for i, (lo, n) in enumerate(zip(EDGES, COUNTS, strict=False))
    ]
    return header + "\n" * bool(header) + "".join(row.format(**cells[i]) + "\n" for i in order)


CLEAN = table("low,high,count", "{lo},{hi},{n}")
SAVINGS = {
    "clean": CLEAN,
    "no header": table("", "{lo},{hi},{n}"),
    "centres": table("", "{c} {n}"),
    "whole centres": table("", "{c:.0f},{n}"),
    "centre, low, high": table("", "{c},{lo},{hi},{n},{e:.2f}"),
    "low, high, centre": table("", "{lo},{hi},{c},{n}"),
    "low edges": table("bin_low,N", "{lo},{n}"),
    "high edges": table("upper edge,N", "{hi},{n}"),
    "closing edge": table("edges,counts", "{lo},{n}") + "105.5,\n",
    "centres and widths": table("mass,width,yield", "{c},1,{n}"),
    "x, dx, y, dy": table("", "{c} 0.5 {n} {e:.3f}"),
    "unknown names": table("von;bis;Treffer", "{lo};{hi};{n}"),
    "reversed columns": table("error,count,high,low", "{e},{n},{hi},{lo}"),
    "counts first": table("events,mass", "{n},{c}"),
    "descending": table("", "{c}\t{n}", [4, 3, 2, 1, 0]),
    "unsorted": table("x,y", "{c},{n}", [2, 0, 4, 1, 3]),
    "pandas": table(",mass,count", "{i},{c},{n}"),
    "pandas, unnamed": table(",0,1", "{i},{c},{n}"),
    "pandas, bare": table("0,1", "{c},{n}"),
    "R": table('"mass" "count"', '"{j}" {c} {n}'),
    "row numbers": table("", "{j} {lo} {hi} {n}"),
    "row numbers, centres": table("", "{i} {c} {n}"),
    "channel and energy": table("Channel,Energy (keV),Counts", "{i},{c},{n}"),
    "other columns": table("note,bkg,low,high,runs,data", "a b,{fit},{lo},{hi},{odd},{n}"),
    "a fit, unnamed": table("", "{c};{n};{fit}").replace(".", ","),
    "decimal commas": table("low;high;count", "{lo};{hi};{n}").replace(".", ","),
    "decimal commas, spaces": table("", "{lo} {hi} {n}").replace(".", ","),
    "decimal commas, quoted": table("a,b,n", '"{lo}","{hi}",{n}').replace(".", ","),
    "three decimals": table("x;n;error", "{c:.0f};{n};{e:.3f}"),
    "three decimals, commas": table("x;n;error", "{c:.0f};{n};{e:.3f}").replace(".", ","),
    "thousands commas": table("low,high,count", '{lo},{hi},"{n:,}"'),
    "thousands points": table("", "{lo};{hi};{n:_}").replace(".", ",").replace("_", "."),
    "thousands spaces": table("", "{lo}\t{hi}\t{n:_}").replace("_", "\u202f"),
    "no-break spaces": table("", "{c}\u00a0{n}"),
    "exponents": table("# low high n", "{lo:.18e} {hi:.18e} {n:.18e}"),
    "aligned": table("mass [GeV]   number of events", "{c:10} {n:8}"),
    "tabs and spaces": table("", "{lo}  {hi}\t{n}"),
    "padded": table("low, high, count,", "{lo}, {hi}, {n},") + ",,,\n",
    "titles": "Run 2012, final\nRows,5\n\n" + CLEAN + "\nSource: the logbook\n",
    "title, no header": "Dimuon mass spectrum of run 7\n" + table("", "{c} {n}"),
    "prose comment": "# Observed spectrum\n" + table("", "{c} {n}"),
    "stray quote": 'The 5" detector\n"Draft\n' + CLEAN,
    "units row": table("low,high,count\nGeV,GeV,events", "{lo},{hi},{n}"),
    "total": CLEAN + "Total,,3306\n",
    "blank rows": CLEAN.replace("\n", "\n \n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Excel's hint": "sep=,\n" + CLEAN,
    "Markdown": table("| x | n |\n|---|--:|", "| {c} | {n} |"),
    "end comments": table("", "{c} {n}  # bin {i}"),
}


@pytest.mark.parametrize("text", SAVINGS.values(), ids=SAVINGS)
def test_every_saving_gives_the_same_bins(text):
    histogram = parse_histogram(text)
    assert histogram.lows.tolist() == EDGES[:-1]
    assert histogram.highs.tolist() == EDGES[1:]
    assert histogram.contents.tolist() == COUNTS
    assert histogram.errors is None or histogram.errors == pytest.approx(np.sqrt(COUNTS), abs=0.01)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    path = tmp_path / "größe.csv"
    path.write_bytes(table("Größe [µm];Anzahl", "{c};{n}").replace("\n", "\r\n").encode(encoding))
    histogram = read_histogram(path)
    assert (histogram.name, histogram.quantity, histogram.unit) == ("größe.csv", "Größe", "µm")
    assert histogram.contents.tolist() == COUNTS


@pytest.mark.parametrize(
    ("header", "cells", "error"),
    [
        ("count,error", "400,30", 30),
        ("count,stat +,stat -,sys +,sys -", "400,32,-28,5,-5", 30),
        ("count,JES +,JES -,stat +,stat -", "400,5,-5,32,-28", 30),
        ("count,error (syst),error (stat)", "400,5,30", 30),
        ("count,err_low,err_high", "400,28,32", 30),
        ("count,error +,error -", "400,7.5%,-7.5%", 30),
        ("count,error [%]", "400,7.5", 30),
        ("count,rel. error", "400,0.075", 30),
        ("sumw,sumw2", "400,900", 30),
        ("x error,count,count error", "0.5,400,30", 30),
        ("total events,error on total events", "400,30", 30),
        ("data,error,fit,error", "400,30,390,2", 30),
        ("dN/dx,error", "400,30", 30),
        ("data,syst", "400,5", None),
        ("data,JES +,JES -", "400,5,-5", None),
        ("data,bkg,bkg error", "400,390,2", None),
        ("data,fit,error", "400,390,2", None),
        ("data,ZZ,DY", "400,30,25", None),
        ("data,stat +,stat -", "400,-,-", None),
        ("data,error", "400,0", None),
    ],
)
def test_only_the_statistical_error_of_the_contents_is_taken(header, cells, error):
    histogram = parse_histogram(f"x,{header}\n" + "".join(f"{x},{cells}\n" for x in (2, 4, 6)))
    assert histogram.contents.tolist() == [400] * 3
    assert histogram.errors is None if error is None else histogram.errors == pytest.approx(error)


def test_an_unnamed_third_column_is_an_error_unless_it_is_a_fit():
    assert parse_histogram("2 400 30\n4 350 28\n6 380 29").errors.tolist() == [30, 28, 29]
    assert parse_histogram("2 400 391.5\n4 350 376.2\n6 380 361.0").errors is None


def test_empty_bins_throughout_are_not_passed_over_for_the_next_column():
    assert not parse_histogram("2 0 0.7\n4 0 0.2\n6 0 0.1").contents.any()


def test_an_empty_bin_may_lack_its_error():
    assert parse_histogram("x,n,error\n1,4,2\n2,0,-\n3,9,3").errors.tolist() == [2, 0, 3]


@pytest.mark.parametrize(
    ("header", "quantity", "unit"),
    [
        (r"$m_{J/\psi p}$ [MEV],DN/DM [MEV**-1]", "m(J/ψ p)", "MeV"),
        (r"$M_{\mu^{+}\mu^{-}}$ [GEV/C**2],N", "M(μ⁺μ⁻)", "GeV/c²"),
        ("# Columns: m_gammagamma [GeV] | Events / 2 GeV", "m(γγ)", "GeV"),
        ("m(e+e-) count", "m(e+e-)", ""),
        ("Energy (meV),Counts", "Energy", "meV"),
        ("mass_centre_GeV,count", "mass", "GeV"),
        ("p_{T},count\n[GeV],", "pT", "GeV"),
        ("bin centre,count", "x", ""),
        ("", "x", ""),
    ],
)
def test_the_header_names_the_axis(header, quantity, unit):
    histogram = parse_histogram(table(header, "{c},{n}"))
    assert (histogram.quantity, histogram.unit) == (quantity, unit)
    assert histogram.contents.tolist() == COUNTS


@pytest.mark.parametrize("mark", ".,")
def test_centres_with_three_decimals_are_not_thousands(mark):
    histogram = parse_histogram("150.025;0\n150.075;4\n150.125;9".replace(".", mark))
    assert histogram.lows.tolist() == [150, 150.05, 150.1]


def test_gaps_stay_and_rounding_does_not_overlap():
    histogram = parse_histogram(f"low,high,n\n0.2,{0.1 + 0.2},5\n0.3,0.4,6\n0.7,0.8,-1.5")
    assert histogram.highs.tolist() == [0.3, 0.4, 0.8]
    assert histogram.contents.tolist() == [5, 6, -1.5]


REFUSALS = [
    ("", "it is empty"),
    ("low,high,count\n", "no rows of numbers"),
    (CLEAN.replace("987", ""), "line 4, column 'count': the value is missing"),
    (CLEAN.replace("987", "-"), "line 4, column 'count': the value is missing"),
    (CLEAN.replace("987", "inf"), "line 4, .*not a finite number"),
    (CLEAN.replace("987", "1e200"), "line 4, .*the limit"),
    (CLEAN.replace("987", "9%"), "line 4, .*percentage"),
    (CLEAN.replace("100.5", "ca. 100.5"), "line 2, column 'low': 'ca. 100.5' is not a number"),
    (CLEAN.replace("100.5", "#N/A"), "line 2, column 'low': '#N/A' is not a number"),
    (CLEAN.replace("100.5,101.5,1204", "n/a,n/a,n/a"), "line 2"),
    (CLEAN.replace("104.5,105.5,15", "n/a,n/a,n/a"), "line 6"),
    (CLEAN + "overflow,,3\n", "line 7"),
    (CLEAN.replace("1204", "1,204"), "line 2 .* has 4 cells"),
    (table("x,n", "{lo},{n}").replace(".", ","), "line 1 names 2 columns, but the rows have 3"),
    (table("", "{c} {n}").replace("101.0", "ca. 101.0"), "line 1 .* has 3 cells"),
    (table("", "{c} {n}").replace(" 1204", ""), "line 1 .* has 1 cell"),
    (table("", "{c} {n} 3").replace(" 987", ""), "line 3 .* has 2 cells"),
    (table("x;n", "{c:.0f};{n:,}"), "line 2, column 'n': '1,204' has two readings"),
    (table("x\tn", "{c:.0f}\t{n:,}").replace(",", "."), "'1.204' has two readings"),
    (table("", "{lo};{n}").replace("101.5", "101,5"), "line 2, .*decimal point"),
    (CLEAN + "\n" + CLEAN, "line 8 .*several tables"),
    (CLEAN + "101.5,102.5,7\n", "line 7, .*also on line 3"),
    (CLEAN.replace("101.5,102.5", "101.5,102.9"), "line 4, .*overlaps the one on line 3"),
    (CLEAN.replace("101.5,102.5", "101.5,101.5"), "line 3, .*no width"),
    (table("low,high", "{lo},{hi}"), "no column holds their contents"),
    (table("low,high,count,fit", "{lo},{hi},,{fit}"), "line 2, column 'count': .*missing"),
    (table("x,run1,run2", "{c},{n},{odd}"), "could be column 'run1' or column 'run2'"),
    ("x,n,error\n1,4,2\n2,5,-\n3,9,3", "line 3, column 'error': the value is missing"),
    ('x,n,note\n1,4,"two\nlines"\n2,5,', "line 2 ends inside a quoted cell"),
    ("1e-320,4\n1,5\n3,6", "line 1, .*a position must be"),
    (CLEAN + table("low,high,fit,error", "{lo},{hi},{fit},{e}"), "line 7 .*several tables"),
    ("x,n\n1,4", "one bin alone"),
    ("M\n91.2\n88.0\n93.4", "list of events"),
    ("Run,Event,M\n1,10,91.2\n1,20,88.0\n1,30,93.4", "list of events"),
    ("M,w\n91.2,1\n88.0,1\n93.4,1\n90.1,1\n90.3,1", "list of events"),
    ("M,w\n88.0,1\n90.1,1\n90.2,1\n93.4,1\n93.7,1\n99.9,1", "list of events"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_a_refusal_names_the_line_and_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_histogram(text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"root\0\0\xf0", "a ROOT file"),
        (b"PK\x03\x04\0", "a spreadsheet"),
        (b'{"values": [1, 2]}', "a JSON file"),
        (b"independent_variables:\n- header: 1", "a YAML file"),
        (bytes(range(256)) * 3 + b"\x81", "not text"),
    ],
)
def test_other_formats_are_named(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"^a.csv: .*{cause}"):
        read_histogram(tmp_path / "a.csv")


def test_limits(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text(CLEAN)
    with pytest.raises(InputError, match="more than 200 columns"):
        parse_histogram("1," * 201)
    with pytest.raises(InputError, match="more than 2,500,000 cells"):
        parse_histogram(("1," * 99 + "1\n") * 26_000)
    monkeypatch.setattr(spectra, "MOST_BINS", 4)
    with pytest.raises(InputError, match="more than 4 rows"):
        parse_histogram(CLEAN)
    monkeypatch.setattr(text_file, "MOST_BYTES", 20)
    with pytest.raises(InputError, match="too large"):
        read_histogram(tmp_path / "a.csv")


PIECES = [*'0123,,;\t\n\n\n .-"#%e|', "low", "high", "n", "error", "width", "Total", "1e-320", "\0"]


@settings(max_examples=300)
@given(
    st.sampled_from(["", *SAVINGS.values()]), st.integers(0, 80), st.lists(st.sampled_from(PIECES))
)
def test_any_text_is_read_or_refused_and_nothing_crashes(text, place, pieces):
    with suppress(InputError):
        histogram = parse_histogram(text[:place] + "".join(pieces) + text[place:])
        assert (histogram.widths > 0).all()
