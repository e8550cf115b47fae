"""The job runner, through the calculation that drives it."""

import sys

import numpy as np
import pytest
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLabel

from app import calculation as calculation_module
from app import jobs
from app.calculation import Calculation, Status
from engine.core.analysis import Part, Results
from tests.app.gui.fakes import DRAWN, EXTRA, GATE, LEVEL, STARTS, TOYS, Fake, falling

SPEC = Fake(data=falling(10))
LONG = SPEC.edited({"toys": "1e9"})


@pytest.fixture
def calculation(runner, monkeypatch):
    monkeypatch.setattr(calculation_module, "QUIET_MS", 20)
    return Calculation(runner)


@pytest.fixture
def finish(qtbot, calculation):
    def finish(spec):
        calculation.set_spec(spec)
        qtbot.waitUntil(lambda: calculation.status is not Status.WORKING)
        return calculation.results

    return finish


def without_a_window(spec):
    return [step for step in spec.steps() if isinstance(step, Results)][-1]


def test_results_are_those_of_a_plain_run(finish):
    assert finish(SPEC) == without_a_window(SPEC)


def test_an_edit_restarts_only_what_it_touches_and_going_back_restarts_nothing(finish, calculation):
    finish(SPEC)
    assert finish(SPEC.edited({"level": 4}))[LEVEL] == 8
    calculation.set_spec(SPEC)
    assert calculation.status is Status.DONE
    assert STARTS == {"level": 2, "toys": 1}


def test_a_running_part_that_is_still_wanted_keeps_running(qtbot, calculation):
    calculation.set_spec(LONG)
    qtbot.waitUntil(lambda: calculation.results.get(TOYS) is not None)
    calculation.set_spec(LONG.edited({"level": 99}))
    toys = calculation.results[TOYS].tally.toys
    qtbot.waitUntil(lambda: calculation.results[TOYS].tally.toys > toys)
    assert STARTS["toys"] == 1
    GATE.set()


def test_a_late_result_never_replaces_a_newer_one(qtbot, runner, calculation, finish):
    calculation.set_spec(SPEC.edited({"level": 99}))
    finish(SPEC)
    GATE.set()
    qtbot.waitUntil(lambda: runner.is_idle)
    qtbot.wait(10)
    assert calculation.results[LEVEL] == 6


def test_a_slow_part_waits_for_quiet(qtbot, calculation, finish):
    finish(SPEC)
    for toys in range(60, 100, 10):
        calculation.set_spec(SPEC.edited({"toys": toys}))
    assert (STARTS["toys"], calculation.status) == (1, Status.WORKING)
    qtbot.waitUntil(lambda: calculation.status is Status.DONE)
    assert STARTS["toys"] == 2


def test_more_toys_continue_a_run_and_fewer_do_not(finish):
    finish(SPEC)
    more, fewer = SPEC.edited({"toys": 80}), SPEC.edited({"toys": 20})
    assert finish(more)[TOYS].tally.toys == DRAWN["toys"] == 80
    assert finish(more) == without_a_window(more)
    assert finish(fewer) == without_a_window(fewer)


def test_stop_keeps_a_partial_result_and_run_continues_it(qtbot, runner, calculation):
    calculation.set_spec(LONG)
    qtbot.waitUntil(lambda: calculation.results.get(TOYS) is not None)
    calculation.stop()
    kept = calculation.results[TOYS]
    qtbot.waitUntil(lambda: runner.is_idle)
    assert calculation.status is Status.STOPPED
    assert calculation.results[TOYS] is kept
    assert calculation.results.final(TOYS) is None
    seen = []
    calculation.changed.connect(lambda: seen.append(calculation.results[TOYS].tally.toys))
    calculation.run()
    qtbot.waitUntil(lambda: seen[-1] > kept.tally.toys)
    assert min(seen) == kept.tally.toys


def test_a_very_slow_part_waits_for_run(qtbot, calculation, finish):
    finish(SPEC.edited({"extra": True}))
    assert (calculation.status, STARTS["extra"]) == (Status.NEEDS_RUN, 0)
    calculation.run()
    qtbot.waitUntil(lambda: calculation.results.final(EXTRA) == "done")


def test_two_analyses_share_a_job_and_one_may_stop(qtbot, runner, calculation):
    other = Calculation(runner)
    for each in (calculation, other):
        each.set_spec(LONG)
    qtbot.waitUntil(lambda: other.results.get(TOYS) is not None)
    calculation.stop()
    toys = other.results[TOYS].tally.toys
    qtbot.waitUntil(lambda: other.results[TOYS].tally.toys > toys)
    assert STARTS == {"level": 1, "toys": 1}


def test_an_exception_is_kept_and_the_next_edit_works(calculation, finish):
    finish(SPEC.edited({"level": 15}))
    assert isinstance(calculation.error, ZeroDivisionError)
    assert calculation.status is Status.FAILED
    assert finish(SPEC)[LEVEL] == 6
    assert calculation.error is None


@pytest.mark.parametrize(("limit", "value"), [("CACHE_KEYS", 3), ("CACHE_BYTES", 3 * 80_100)])
def test_the_cache_forgets_the_least_recently_used(qtbot, runner, monkeypatch, limit, value):
    monkeypatch.setattr(jobs, limit, value)
    parts = [Part(LEVEL, np.zeros, (10_000 + extra,)) for extra in range(5)]
    for part in parts:
        runner.claim(runner.task(part), lambda: None)
        qtbot.waitUntil(lambda: runner.is_idle)
    assert [runner.task(part).finished for part in parts[::-1]] == [True] * 3 + [False] * 2


def test_signals_lose_no_references():
    """PySide6 6.12.0 on Python 3.11 lost one to True at each emit, and one to None at setText."""

    class Sender(QObject):
        sent = Signal(object)

    sender, label = Sender(), QLabel()
    sender.sent.connect(label.setText)
    before = sys.getrefcount(True), sys.getrefcount(None)
    for number in range(5000):
        sender.sent.emit(str(number))
        label.setText(label.text())
    assert label.text() == "4999"
    assert sys.getrefcount(True) > before[0] - 100
    assert sys.getrefcount(None) > before[1] - 100
