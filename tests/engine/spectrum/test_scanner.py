from dataclasses import replace

import numpy as np
import pytest

from engine.core.quantities import Amount
from engine.spectrum import fitter
from engine.spectrum.directions import ln_davies_bound
from engine.spectrum.families import Shape
from tests.engine.spectrum.workloads import WORKLOADS, Workload, diphoton, q_by_scipy


def falling(shape, first_bin, slope, bins=30):
    means = first_bin * np.exp(-slope * np.arange(bins))
    return Workload(shape, np.arange(bins + 1.0), means, Amount(1), np.linspace(2, bins - 2, 14))


HARD = {
    "sparse": diphoton(events=30),
    "steep, in wide bins": falling(Shape("exppoly", 2), 1e6, 1.2, bins=14),
    "a polynomial pressed against zero": falling(Shape("poly", 2), 12, 0.2),
}


@pytest.mark.parametrize("name", [*WORKLOADS, *HARD])
def test_q_agrees_with_a_general_minimiser(name):
    workload = (WORKLOADS | HARD)[name]
    workload = replace(workload, positions=workload.positions[:: len(workload.positions) // 7])
    counts = workload.toys(3)
    scans = workload.scanner().curves(counts)
    expected = [q_by_scipy(workload, row) for row in counts]
    assert not scans.failed.any()
    assert np.max(expected) > 0.5
    np.testing.assert_allclose(scans.q, expected, atol=0.01)


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_screened_maximum_is_the_full_scans_on_10000_toys(name):
    scanner = WORKLOADS[name].scanner()
    for counts in np.split(WORKLOADS[name].toys(10_000), 20):
        screened, full = scanner.maxima(counts), scanner.curves(counts)
        assert not (screened.failed | full.failed).any()
        np.testing.assert_allclose(screened.q.max(axis=1), full.q.max(axis=1), atol=0.01)


def test_the_screen_holds_with_a_third_of_an_event_a_bin():
    workload = HARD["sparse"]
    scanner, counts = workload.scanner(), workload.toys(300)
    screened, full = scanner.maxima(counts), scanner.curves(counts)
    np.testing.assert_allclose(screened.q.max(axis=1), full.q.max(axis=1), atol=0.01)


def test_an_overflowing_step_is_not_taken_for_a_perfect_fit():
    workload = replace(
        falling(Shape("exppoly", 1), 7.9, 0.47, bins=81),
        width=Amount(1.73),
        positions=np.array([3.47]),
    )
    counts = np.zeros((1, 81))
    counts[0, :7] = 5, 4, 2, 5, 2, 2, 1
    scans = workload.scanner().curves(counts)
    assert not scans.failed.any()
    assert scans.q[0, 0] >= q_by_scipy(workload, counts[0])[0] - 0.01


@pytest.mark.parametrize("name", ["sparse", "a polynomial pressed against zero"])
def test_a_toy_with_no_events_has_no_excess(name):
    scans = HARD[name].scanner().maxima(np.zeros((1, len(HARD[name].means))))
    assert scans.q.max() < 0.01
    assert not scans.failed.any()


def test_a_fit_that_cannot_converge_is_retried_and_then_reported(monkeypatch):
    scanner, counts = WORKLOADS["W2"].scanner(), WORKLOADS["W2"].toys(4)
    monkeypatch.setattr(fitter, "_newton_step", lambda g, *_: (0 * g.T, np.ones(g.shape[1])))
    scans = scanner.maxima(counts)
    assert scans.retried.all()
    assert scans.failed.all()


def test_blocks_of_a_narrow_scan_give_the_q_of_single_positions():
    means = 50 * np.exp(-np.arange(400) / 300)
    positions = np.linspace(2, 398, 700)
    workload = Workload(Shape("exppoly", 1), np.arange(401.0), means, Amount(0.8), positions)
    scanner, counts = workload.scanner(), workload.toys(1)
    assert len(scanner.directions.templates.blocks) > 1
    q = scanner.curves(counts).q[0]
    highest = np.sort(np.argsort(q)[-40::8])
    expected = q_by_scipy(replace(workload, positions=positions[highest]), counts[0])
    np.testing.assert_allclose(q[highest], expected, atol=0.01)


def test_the_path_length_on_a_flat_background_has_its_closed_form():
    # K = range/(√2 σ), for a background so well known that fitting it changes nothing.
    positions = np.linspace(400, 600, 801)
    workload = Workload(
        Shape("poly", 0), np.linspace(0, 1000, 8001), np.ones(8000), Amount(1), positions
    )
    assert workload.scanner().directions.path_length == pytest.approx(200 / 2**0.5, rel=0.005)


def test_directions_match_a_projection_by_least_squares():
    workload = WORKLOADS["W1"]
    directions = workload.scanner().directions
    root = np.sqrt(workload.means)
    background = workload.columns((workload.edges[1:] + workload.edges[:-1]) / 2) / root[:, None]
    signals = (workload.templates() / root).T
    left = signals - background @ np.linalg.lstsq(background, signals)[0]
    unit = left / np.linalg.norm(left, axis=0)
    np.testing.assert_allclose(directions.project(np.eye(100)), unit, atol=1e-6)
    chords = np.linalg.norm(np.diff(unit, axis=1), axis=0).sum()
    assert directions.path_length == pytest.approx(chords, rel=0.01)


def test_the_davies_bound():
    bound = np.exp(ln_davies_bound(np.array([4.0, 9, 16]), 16.8717))
    np.testing.assert_allclose(bound, [0.386, 0.0312, 9.3e-4], rtol=0.005)
