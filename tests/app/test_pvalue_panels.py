"""Several regions, the calibrations of p-values and the Explore pages, as a user meets them."""

import json

import pytest
from scipy import stats

from app.catalogue import CATALOGUE
from app.cli.program import run
from app.report import Convention
from engine.core.analysis import Results
from engine.core.probability import Sides
from engine.core.progress import final
from engine.pvalues.counting import answer

KINDS = (
    "regions",
    "worth",
    "combine",
    "staircase",
    "error-rate",
    "incoherence",
    "problem-of-regions",
)
TWO_CHANNELS = "observed,background,uncertainty,signal\n30,8,1,20\n5,5.7,0.5,2\n"


@pytest.fixture
def command(capsys, tmp_path):
    """The JSON of a command, or its complaint. A table is given as its file."""

    def call(line, table=None):
        (file := tmp_path / "table.csv").write_text(table or "", encoding="utf-8")
        status = run([*line.split(), *[str(file)] * bool(table), "--json"], pytest.fail)
        out, err = capsys.readouterr()
        assert status == (2 if err else 0)
        return err or json.loads(out, parse_constant=pytest.fail)

    return call


def verdicts(found):
    return {check["name"]: check["verdict"] for check in found["checks"]}


@pytest.mark.parametrize("kind", KINDS)
def test_every_example_can_be_reported_at_every_stage(kind):
    panel = CATALOGUE[kind].panel
    for example in panel.examples.values():
        spec = example()
        for results in (step for step in spec.steps() if isinstance(step, Results)):
            json.dumps(panel.summary(spec, results), allow_nan=False)
            for sides in Sides:
                report = panel.report(spec, results, Convention(sides))
                for table in report.tables:
                    assert {len(row.cells) for row in table.rows} == {len(table.columns)}
        assert report.figures


def test_the_joint_answer_shows_the_asymptotic_one_beside_it():
    panel = CATALOGUE["regions"].panel
    spec = panel.examples["Two channels of one signal"]()
    report = panel.report(spec, final(spec.steps()), Convention())
    assert report.answer.headline == "5.3σ combined"
    assert report.answer.details[0].startswith("Asymptotically 5.37σ · one-sided")
    alone = report.follow_ups[0].spec
    assert (alone.observed, alone.background.value, alone.background.estimate.s) == (30, 8, 1)


def test_separate_searches_are_the_default_and_are_corrected(command):
    found = command("regions", "name,observed,background\nA,5,5\nB,12,3\nC,0,1\n")
    local = stats.poisson.sf(11, 3)
    assert found["best"] == 1
    assert 10 ** found["regions"][1]["log10_p"] == pytest.approx(local)
    assert 10 ** found["answer"]["log10_p"] == pytest.approx(3 * local)
    assert verdicts(found)["uncertainty"] == "warning"
    more = command("regions --looks 50", "observed,background\n12,3\n")
    assert 10 ** more["answer"]["log10_p"] == pytest.approx(50 * local)


@pytest.mark.parametrize("origin", ["unknown", "gaussian", "count", "factor"])
@pytest.mark.parametrize("mode", ["separate", "joint"])
def test_one_region_is_the_counting_experiment(command, mode, origin):
    table = "observed,background,uncertainty,signal\n25,4,2,10\n"
    found = command(f"regions --mode {mode} --origin {origin}", table)
    assert found["answer"]["z"] == pytest.approx(answer(25, 4, 2, origin).z())


def test_a_shared_systematic_is_never_ignored(command):
    found = command("regions --shared 50% --origin count", "observed,background\n25,4\n")
    assert 10 ** found["answer"]["log10_p"] == pytest.approx(stats.binom.sf(24, 29, 0.5))


@pytest.mark.parametrize(
    "table",
    [
        "30\t8\t1\t20\n5\t5.7\t0.5\t2\n",
        "Region;Obs;Bkg;Error;Sig\nA;30;8;12,5%;20\nB;5;5,7;0,5;2\n",
        "signal,observed,background\n20,30,8 ± 1\n2,5,5.7 +/- 0.5\n",
    ],
)
def test_tables_as_people_write_them(command, table):
    found = command("regions --mode joint --toys 100", table)
    assert found["asymptotic"]["z"] == pytest.approx(5.37, abs=0.005)


def test_an_empty_background_blanks_its_own_row_but_voids_a_joint_answer(command):
    table = "observed,background,signal\n3,0,1\n12,3,1\n"
    found = command("regions", table)
    assert found["regions"][0]["z"] is None
    assert 10 ** found["answer"]["log10_p"] == pytest.approx(2 * stats.poisson.sf(11, 3))
    found = command("regions --mode joint", table)
    assert (found["trusted"], found["answer"]["z"]) == (False, None)


def test_channels_that_disagree_are_flagged(command):
    found = command("regions --mode joint --toys 200", TWO_CHANNELS + "90,20,1,0.1\n")
    assert verdicts(found)["agreement"] == "warning"


def test_picked_results_are_corrected_but_not_combined(command):
    found = command("combine --method fisher --looks 20", "0.001\n0.002\n")
    assert (found["trusted"], found["answer"]["z"]) == (False, None)
    assert 10 ** found["methods"]["corrected"]["log10_p"] == pytest.approx(0.02)


def test_tiny_p_values_survive_the_table(command):
    found = command("combine", "p\n1e-400\n0.5\n")
    assert found["results"][0]["log10_p"] == pytest.approx(-400)
    found = command("combine --method stouffer", "z,weight\n5,4\n-1,3\n")
    assert found["answer"]["z"] == pytest.approx(3.4)


@pytest.mark.parametrize(
    ("line", "table", "cause"),
    [
        ("regions", "5,3,1\n-1,3,1\n", "row 2, observed: must be at least 0"),
        ("regions", "2.5,3,1\n", "row 1, observed: 2.5 is not a whole number"),
        ("regions", "5,3,-1\n", "row 1, uncertainty: must be at least 0"),
        ("regions", "5,3,1\n5,nan,1\n", "row 2, background"),
        ("regions", "5,3,1\n5,3,few\n", "row 2, uncertainty: 'few' is not a number"),
        ("regions --mode joint", "5,3,1\n", "row 1, signal: channels of one signal need"),
        ("regions --shared 0.1", TWO_CHANNELS, "--shared: must be a percentage"),
        ("regions --looks 1", TWO_CHANNELS, "--looks: must be at least the 2 rows"),
        ("combine", "p,weight\n0.1,2\n0.2,\n", "row 2, weight: a weight is needed"),
        ("combine", "2.5\n", "at most 1"),
        ("worth --sigma -1 --sides two-sided", None, "--sigma: a two-sided"),
        ("error-rate --p 0.05 --null-share 50", None, "--null-share: must be between"),
        ("problem-of-regions --outer 6", None, "--outer: must be above"),
    ],
)
def test_bad_input_is_named(command, line, table, cause):
    assert cause in command(line, table)


def test_a_last_row_that_is_no_plain_number_still_counts(command):
    found = command("combine", "name,p\nA,0.5\nB,0.2\nC,3 x 10^-9\n")
    assert 10 ** found["answer"]["log10_p"] == pytest.approx(3 * 3e-9)
    assert "row 3" in command("combine", "name,p\nA,0.5\nB,0.2\nC,<0.001\n")


def test_a_region_far_below_zero_gets_no_answer(command):
    found = command("regions --origin gaussian", "observed,background,error\n1,-50,1\n4,-2,1\n")
    assert [region["z"] is None for region in found["regions"]] == [True, False]
