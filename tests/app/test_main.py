"""The program as a process of its own."""

import json
import os
import signal
import subprocess
import sys

import pytest

from app import display

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems have one display")

BLOCKING = """
import sys
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()))
from app.main import main
main()
"""
NO_DISPLAY = {
    name: value
    for name, value in os.environ.items()
    if name not in {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
}


def fivesigma(line, blocked="PySide6 pyqtgraph", **variables):
    command = [sys.executable, "-c", BLOCKING, blocked, *line.split()]
    return subprocess.run(command, env=NO_DISPLAY | variables, capture_output=True, text=True)


def test_a_count_needs_neither_qt_nor_the_spectrum_code():
    line = "count --observed 25 --background 4 --uncertainty 2 --json"
    done = fivesigma(line, blocked="PySide6 pyqtgraph engine.spectrum")
    assert (done.returncode, done.stderr) == (0, "")
    assert round(json.loads(done.stdout)["answer"]["z"], 1) == 3.9


def test_a_scan_needs_no_qt(tmp_path, monkeypatch):
    counts = [100] * 30
    counts[14:17] = 140, 170, 140
    (tmp_path / "a.txt").write_text("".join(f"{x} {n}\n" for x, n in enumerate(counts, 100)))
    monkeypatch.chdir(tmp_path)
    done = fivesigma("scan a.txt --background poly:0 --width 1 --global bound --json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["local"]["position"] == pytest.approx(115, abs=0.3)


def test_help_and_version_load_no_numerics():
    assert fivesigma("--help", blocked="numpy pydantic").returncode == 0


@linux_only
def test_ctrl_c_stops_without_a_traceback(tmp_path):
    os.mkfifo(pipe := tmp_path / "slow.csv")
    command = [sys.executable, "-m", "app.main", "show", pipe]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        with pipe.open("w"):  # returns once the program is reading
            process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == "Stopped."
    assert process.returncode == 130


@linux_only
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "there is no display"),
        ({"QT_QPA_PLATFORM": "cocoa"}, "'cocoa', which Qt does not have"),
        # Without a display's libraries, those are reported first.
        ({"QT_QPA_PLATFORM": "xcb"}, "display does not answer"),
        ({"WAYLAND_DISPLAY": "/no/such/socket"}, "display does not answer"),
    ],
)
def test_without_a_display_it_says_so(variables, cause):
    done = fivesigma("", blocked="app.desktop", **variables)
    assert done.returncode == 1
    assert cause in done.stderr or "libraries that are missing" in done.stderr
    assert "fivesigma --help" in done.stderr


@linux_only
def test_a_library_that_cannot_be_loaded_is_named_with_its_package(tmp_path):
    (tmp_path / "libEGL.so.1").touch()
    variables = {"QT_QPA_PLATFORM": "offscreen", "LD_LIBRARY_PATH": str(tmp_path)}
    done = fivesigma("", blocked="app.desktop", **variables)
    assert done.returncode == 1
    assert (
        "missing: libEGL.so.1.\nOn Debian or Ubuntu: sudo apt-get install libegl1\n" in done.stderr
    )


def test_nothing_is_in_the_way_of_the_tests_own_platform():
    assert display.obstacle() is None
