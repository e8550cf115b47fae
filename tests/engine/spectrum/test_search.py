import numpy as np
import pytest
from scipy import stats

from engine.core.check import Verdict, is_trusted
from engine.core.errors import InputError
from engine.core.progress import final
from engine.data.histogram import Histogram
from engine.data.spectra import read_histogram
from engine.spectrum.adequacy import bin_significances, deviance_moments, goodness_of_fit
from engine.spectrum.analysis import SEARCH, BumpSearch
from engine.spectrum.choice import Contest, fit_candidates
from engine.spectrum.signals import default_widths, gaussian_signals

EDGES = np.linspace(100, 200, 101)
X = (EDGES[1:] + EDGES[:-1]) / 2
CURVED = 1e5 * (X / 100) ** -4 / (1 + np.exp(-(X - 95) / 8))


def spectrum(means, seed=1, edges=EDGES):
    return Histogram.from_edges(edges, np.random.default_rng(seed).poisson(means))


def peak(events, position, sigma):
    return events * np.diff(stats.norm.cdf(EDGES, position, sigma))


def analyse(data, **options):
    spec = BumpSearch.of({"data": data, "method": "bound", **options})
    results = final(spec.steps(essential_only=True))
    return results[SEARCH], spec.answer(results), spec.checks(results)


def voids(checks):
    return {check.name for check in checks if check.verdict is Verdict.VOID}


def returned(generator):
    try:
        while True:
            next(generator)
    except StopIteration as stop:
        return stop.value


class TestAutomaticBackground:
    @pytest.mark.parametrize("seed", range(3))
    def test_a_curved_background_is_no_discovery(self, seed):
        _, answer, checks = analyse(spectrum(CURVED, seed), width="2")
        assert is_trusted(checks)
        assert answer.p.z() < 2.5

    def test_a_stiff_background_fakes_a_peak_and_is_voided(self):
        found, _, checks = analyse(spectrum(CURVED), width="2", background="exppoly:2")
        assert found.local_p.z() > 10
        assert {"goodness_of_fit", "better_background"} <= voids(checks)

    def test_a_peak_is_found_with_no_settings(self):
        found, answer, checks = analyse(spectrum(CURVED + peak(6000, 151, 1.5)))
        assert is_trusted(checks)
        assert found.best.position == pytest.approx(151, abs=0.5)
        assert answer.p.z() > 10

    def test_every_width_tried_is_paid_for(self):
        data = spectrum(CURVED + peak(2500, 151, 1.5))
        found, answer, _ = analyse(data)
        _, one_width, _ = analyse(data, width=str(found.width))
        assert len(found.widths_tried) == 5
        assert answer.p.p == pytest.approx(5 * one_width.p.p)

    def test_a_huge_peak_survives_a_slightly_wrong_width(self):
        found, _, checks = analyse(spectrum(CURVED + peak(5e4, 151.2, 1.8)), width="1.5")
        assert found.local_p.z() > 50
        assert is_trusted(checks)

    def test_a_step_is_not_a_discovery(self):
        _, answer, checks = analyse(
            spectrum(np.where(X < 150, 1000, 1250)), width="2", background="poly:1"
        )
        assert answer.p.z() > 5
        assert "peak_or_edge" in voids(checks)

    @pytest.mark.parametrize("events", [0, 1500, 20000])
    def test_pruning_finds_the_lowest_score_of_all(self, events):
        data = spectrum(CURVED + peak(events, 140, 3))
        families = returned(fit_candidates(data))
        signals = gaussian_signals(data, default_widths(data)[2], None)
        contest = Contest(data, families, signals, None)
        chosen = returned(contest.choose()).peak.background.shape
        peaks = [returned(contest.peak(fitted)) for family in families for fitted in family]
        lowest = min(peaks, key=lambda one: returned(contest.score(one))[0]).background.shape
        assert chosen.family == lowest.family
        assert 0 <= chosen.order - lowest.order <= 2

    def test_empty_ends_are_left_out_only_when_nothing_is_set(self):
        data = spectrum(np.where((X > 120) & (X < 180), 400, 0))
        found, _, checks = analyse(data, width="2")
        assert (found.spectrum.lows[0], found.spectrum.highs[-1]) == (120, 180)
        assert found.empty_bins_left_out == 40
        assert is_trusted(checks)
        assert len(analyse(data, width="2", background="poly:0")[0].background) == 100


class TestLargePeaks:
    FALLING = 300 * np.exp(-(X - 100) / 40)

    def test_a_wide_peak_off_the_grid_is_not_swallowed(self):
        found, answer, checks = analyse(spectrum(self.FALLING + peak(2e4, 150, 6)), width="6")
        assert is_trusted(checks)
        assert found.best.position == pytest.approx(150, abs=1)
        assert found.best.events == pytest.approx(2e4, rel=0.1)
        assert answer.p.z() > 50

    def test_a_width_between_those_tried_leaves_no_ripple_to_discover(self):
        found, _, checks = analyse(spectrum(self.FALLING + peak(1e5, 147.3, 5)))
        assert is_trusted(checks)
        assert found.best.position == pytest.approx(147.3, abs=1)

    def test_the_true_background_is_not_called_stiff(self):
        data = spectrum(self.FALLING + peak(2e4, 150, 6))
        assert is_trusted(analyse(data, width="6", background="exppoly:1")[2])

    def test_more_parameters_never_fit_worse(self):
        data = spectrum(self.FALLING + peak(1e6, 150, 2))
        options = {"width": "2", "positions": "150:150:1"}
        fits = [analyse(data, background=f"exppoly:{k}", **options)[0].best for k in (1, 3, 5)]
        deviances = [fit.deviance for fit in fits]
        assert deviances == sorted(deviances, reverse=True)
        assert deviances[0] < 140

    def test_a_peak_that_the_background_takes_for_itself_is_pointed_out(self):
        data = spectrum(peak(1000, 150, 3))
        assert "background_bump" in {check.name for check in analyse(data, width="3")[2]}
        _, answer, checks = analyse(data, width="3", background="poly:0")
        assert is_trusted(checks)
        assert answer.p.z() > 30

    def test_a_spike_on_no_background_is_not_an_edge(self):
        _, answer, checks = analyse(
            spectrum(peak(500, 150, 0.7)), width="0.7", background="exppoly:0"
        )
        assert is_trusted(checks)
        assert answer.p.z() > 30

    @pytest.mark.parametrize("seed", range(2))
    def test_the_shoulders_of_a_dip_are_no_discovery(self, seed):
        means = 1000 * self.FALLING * (1 - peak(0.7, 150, 3))
        _, answer, checks = analyse(spectrum(means, seed), width="4")
        assert answer.p.z() > 5
        assert not is_trusted(checks)


class TestDefaults:
    def test_positions_keep_two_sigma_from_the_ends_in_steps_of_a_quarter(self):
        for width, sigmas in (("3", lambda x: 3), ("2%", lambda x: 0.02 * x)):
            x = analyse(spectrum(CURVED), width=width, background="explog:5")[0].positions
            assert x[0] - 2 * sigmas(x[0]) == pytest.approx(100)
            assert x[-1] + 2 * sigmas(x[-1]) == pytest.approx(200)
            assert np.all(np.diff(x) <= sigmas(x[:-1]) / 4 * (1 + 1e-9))

    def test_widths_are_relative_where_bins_grow(self):
        edges = np.geomspace(100, 1000, 49)
        widths = default_widths(spectrum(np.full(48, 9.0), edges=edges))
        assert [str(width) for width in widths] == ["19.2%", "9.59%", "4.8%", "2.4%"]

    @pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e6, 0), (1, -1000), (1, 1e7)])
    def test_the_unit_and_origin_of_x_do_not_matter(self, scale, shift):
        counts = spectrum(CURVED + peak(2500, 151, 1.5)).contents
        q = [
            analyse(
                Histogram.from_edges(EDGES * a + b, counts), width=2 * a, background="exppoly:6"
            )[0].q
            for a, b in ((1, 0), (scale, shift))
        ]
        np.testing.assert_allclose(*q, atol=1e-3)

    def test_new_data_drop_the_old_settings(self):
        spec = BumpSearch.of({"data": spectrum(CURVED), "range": "110:150", "width": 2, "seed": 7})
        fresh = spectrum(CURVED, seed=2)
        assert spec.with_data("data", fresh) == BumpSearch(data=fresh, seed=7)


class TestGoodnessOfFit:
    def test_deviance_moments_match_a_sum(self):
        means = np.array([1e-3, 0.3, 2, 39, 41, 500])
        k = np.arange(1000)[:, None]
        deviance = 2 * (stats.poisson.logpmf(k, k) - stats.poisson.logpmf(k, means))
        chance = stats.poisson.pmf(k, means)
        first, second = (chance * deviance).sum(0), (chance * deviance**2).sum(0)
        np.testing.assert_allclose(deviance_moments(means), [first, second - first**2], rtol=1e-4)

    @pytest.mark.parametrize("mean", [0.3, 2, 100])
    def test_its_p_value_is_near_uniform_however_sparse_the_bins(self, mean):
        means = np.full(150, float(mean))
        toys = np.random.default_rng(1).poisson(means, (300, 150))
        p = [goodness_of_fit(counts, means, 0).p for counts in toys]
        assert stats.kstest(p, "uniform").pvalue > 0.001

    def test_bin_significances_are_poisson_tails(self):
        z = bin_significances(np.array([9.0, 0, 2]), np.array([2.0, 7, 2.1]))
        expected = [stats.norm.isf(stats.poisson.sf(8, 2)), stats.norm.ppf(np.exp(-7)), 0]
        np.testing.assert_allclose(z, expected)


@pytest.mark.parametrize(
    ("options", "field", "cause"),
    [
        ({"range": "300:400"}, "range", "no whole bin"),
        ({"range": "100:102"}, "range", "3 to 20,000 bins"),
        ({"range": "100:108", "background": "poly:7"}, "background", "too many for 8 bins"),
        ({"background": "spline:3"}, "background", "not a background"),
        ({"background": "poly"}, "background", "needs an order"),
        ({"background": "poly:21"}, "background", "0 to 20"),
        ({"background": "dijet:4"}, "sqrt_s", "needs the collision energy"),
        ({"background": "dijet:4", "sqrt_s": "13"}, "sqrt_s", "at least the range's upper end"),
        ({"width": "0"}, "width", "above 0"),
        ({"width": "40"}, "width", "does not fit"),
        ({"width": "1e-9"}, "width", "the limit"),
        ({"width": "5000", "positions": "150:150:1", "background": "poly:4"}, "width", "imitate"),
        ({"positions": "50:150:10"}, "positions", "in the fitted range"),
        ({"positions": "110:150:1e9"}, "positions", "the limit"),
        ({"precision": "5"}, "precision", "below 1"),
        ({"toys": "0"}, "toys", "at least 1"),
        ({"data": spectrum(np.zeros(100))}, "range", "no events"),
        ({"data": Histogram.from_edges(EDGES, CURVED)}, "data", "not whole"),
    ],
)
def test_bad_input_names_its_field_and_cause(options, field, cause):
    with pytest.raises(InputError, match=cause) as caught:
        analyse(**{"data": spectrum(CURVED), **options})
    assert caught.value.field == field


class TestRealSpectra:
    @pytest.fixture
    def read(self, public_data):
        return lambda name: read_histogram(public_data / "spectra" / name)

    @pytest.mark.parametrize("width", ["6", None])
    def test_the_pentaquark_is_found(self, read, width):
        found, _, checks = analyse(
            read("lhcb_pentaquark_table2_cut.csv"), range="4220:4400", width=width
        )
        assert is_trusted(checks)
        assert found.local_p.z() > 7
        assert found.best.position == pytest.approx(4312, abs=2)

    def test_three_pentaquarks_at_once_are_voided(self, read):
        assert not is_trusted(analyse(read("lhcb_pentaquark_table2_cut.csv"), width="6")[2])

    @pytest.mark.parametrize("options", [{"range": "175:250", "width": "1"}, {}])
    def test_apex_has_no_signal(self, read, options):
        _, answer, checks = analyse(read("apex_ee_mass_0p05MeV.txt"), **options)
        assert is_trusted(checks)
        assert answer.p.z() < 2

    @pytest.mark.parametrize(("background", "z"), [("exppoly:2", 50), ("exppoly:6", 6.4)])
    def test_false_discoveries_in_apex_are_voided(self, read, background, z):
        data = read("apex_ee_mass_0p05MeV.txt")
        found, _, checks = analyse(data, range="175:250", width="1", background=background)
        assert found.local_p.z() == pytest.approx(z, rel=0.02)
        assert not is_trusted(checks)

    @pytest.mark.parametrize(
        "name", ["lhcb_pentaquark_table3_weighted.csv", "lhcb_tcc_subtracted.csv"]
    )
    def test_weighted_and_subtracted_spectra_are_refused(self, read, name):
        with pytest.raises(InputError, match="raw number of events"):
            analyse(read(name))


def test_the_default_toys_are_budgeted_for_the_cost_of_a_large_peak():
    data = spectrum(TestLargePeaks.FALLING + peak(2e4, 150, 6))
    spec = BumpSearch.of({"data": data, "width": "6"})
    results = next(step for step in spec.steps() if getattr(step, "finished", None))
    _, weighted, *_ = spec.parts(results)
    assert results[SEARCH].seconds_per_peak > 5 * results[SEARCH].seconds_per_scan
    assert weighted.goal.most_toys * results[SEARCH].seconds_per_peak < 5
