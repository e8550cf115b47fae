"""How soon the window paints and answers, and how smooth it stays during toys.

    python -m tests.benchmarks.window [--workers N]

It opens a real window: without a display, put `xvfb-run -a` first. Run it on a quiet machine.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from app.main import tune_process

STARTS = 5
KEYSTROKES = 20
STOPS = 5
TOY_SECONDS = 2.0  # before each Stop
ENDLESS_TOYS = {"precision": "0.001"}
# A shared or virtual machine can freeze every process at once. This one does nothing but notice.
IDLER = f"""
import time
began = last = time.perf_counter()
while last < began + {STOPS * TOY_SECONDS}:
    time.sleep(0.005)
    print(-last + (last := time.perf_counter()))
"""


def spin(until, seconds=30):
    """Run the event loop, asleep between events as in the application, until something holds."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, deadline = QEventLoop(), time.perf_counter() + seconds
    poll = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)

    def look():
        if (holds := until()) or time.perf_counter() > deadline:
            poll.stop()
            loop.exit(0 if holds else 1)

    poll.timeout.connect(look)
    poll.start()
    if loop.exec():
        raise TimeoutError


def pause(seconds):
    end = time.perf_counter() + seconds
    spin(lambda: time.perf_counter() > end)


def paint_times(widget):
    """A list that gains the time of each of the widget's paints."""
    from PySide6.QtCore import QEvent, QObject, QTimer

    times = []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() is QEvent.Type.Paint:  # timed once the whole frame is out
                QTimer.singleShot(0, lambda: times.append(time.time()))
            return False

    widget.installEventFilter(Watcher(widget))
    return times


def open_window(folder):
    """By the same steps as the `fivesigma` program, but with settings of its own."""
    tune_process()
    import_module("app.cli.program")
    if problem := import_module("app.display").obstacle():
        sys.exit(problem)
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from app import desktop

    settings = QSettings(str(Path(folder, "settings.ini")), QSettings.Format.IniFormat)
    return desktop.open_window(QApplication([]), settings, None)


def print_start_times(window):
    painted = paint_times(window)
    spin(lambda: window.page and window.page.view.report)
    answered = time.time()
    spin(lambda: window.page.view.is_drawn)
    window.repaint()
    print(painted[0], answered, time.time())


def start_up():
    """Seconds from starting the process to the first paint, the first answer, and its plots."""
    command = [sys.executable, "-m", "tests.benchmarks.window", "--start-only"]
    # An installed program has its bytecode, so a first, untimed start is allowed to write it.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run(command, check=True, capture_output=True, env=environment)
    runs = []
    for _ in range(STARTS):
        began = time.time()
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        runs.append([float(word) - began for word in output.split()])
    return zip(*runs, strict=True)


def keystrokes(window):
    """Seconds from a key to the painted answer, and to its plots. Every count is a new one."""
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    view, line = window.page.view, window.page.form.editors["observed"].line
    answers, plots = [], []
    for count in range(30, 30 + KEYSTROKES):
        line.setText(str(count // 10))
        began = time.time()
        QTest.keyClicks(line, str(count % 10))
        spin(lambda: not view.is_stale)
        view.answer.repaint()
        answers.append(time.time() - began)
        spin(lambda: view.is_drawn)
        QApplication.processEvents()  # paints the last of them
        plots.append(time.time() - began)
        pause(0.1 if count % 2 else 0.5)  # so that half the keys land on slower parts at work
    window.stop_analysis()
    return answers, plots


def toy_counts(page):
    tasks = page.calculation.tasks
    return [task.result.tally.toys for task in tasks if task.part.goal and task.result]


def toys(window):
    """The gaps between ticks of a 5 ms timer during toys, and the seconds that Stop takes."""
    from PySide6.QtCore import Qt, QTimer

    from app.catalogue import CATALOGUE

    window.show_tab(CATALOGUE["scan"].tab)
    page = window.page
    spin(lambda: page.is_settled)
    for path, text in ENDLESS_TOYS.items():
        page.entries.enter(path, text)
    before = sum(toy_counts(page))
    ticks, stalls, shown, ended = [], [], [], []
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    idler = subprocess.Popen([sys.executable, "-c", IDLER], stdout=subprocess.PIPE, text=True)
    for _ in range(STOPS):
        ticks.clear()
        window.run_analysis()
        pause(TOY_SECONDS)
        assert page.calculation.active, "the toys ended before Stop"
        stalls += [later - earlier for earlier, later in pairwise(ticks)]
        began = time.perf_counter()
        window.menus.stop.trigger()
        window.run_bar.repaint()
        shown.append(time.perf_counter() - began)
        spin(lambda: window.runner.is_idle)
        ended.append(time.perf_counter() - began)
    timer.stop()
    done = sum(toy_counts(page)) - before
    floor = [float(word) for word in idler.communicate()[0].split()]
    return stalls, floor, shown, ended, done / (STOPS * TOY_SECONDS)


def show(what, seconds, target=None):
    median, worst = 1000 * statistics.median(seconds), 1000 * max(seconds)
    high = 1000 * sorted(seconds)[int(0.99 * len(seconds))]
    print(f"{what:<38}{median:>8.0f}{high:>8.0f}{worst:>8.0f}{target or '':>8}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, help="threads for toys; by default, as the window")
    parser.add_argument("--start-only", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.start_only:
            window = open_window(folder)
            print_start_times(window)
        else:
            print(f"{'Milliseconds':<38}{'median':>8}{'99%':>8}{'worst':>8}{'target':>8}")
            painted, answered, plotted = start_up()
            show("Process start to first paint", painted, 1000)
            show("  to the example's answer", answered)
            show("  to its plots", plotted)
            if options.workers:
                tune_process()
                import_module("app.jobs").smooth_worker_count = lambda: options.workers
            window = open_window(folder)
            spin(lambda: window.page and window.page.is_settled)
            answers, plots = keystrokes(window)
            show("Keystroke to a count's answer", answers, 100)
            show("  to its plots", plots)
            stalls, floor, shown, ended, rate = toys(window)
            show("Gap in the event loop during toys", stalls, 50)
            show("  in an idle process meanwhile", floor)
            show("Stop, until the window says so", shown, 100)
            show("  until the job's thread has ended", ended, 100)
            print(f"Toys per second in the window: {rate:,.0f}")
        window.document.undo_stack.setClean()
        window.close()


if __name__ == "__main__":
    main()
