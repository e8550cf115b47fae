import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings

from app.catalogue import CATALOGUE
from app.jobs import Runner
from app.window import MainWindow
from tests.app.gui import fakes
from tests.app.gui.user import User


@pytest.fixture(autouse=True)
def _collect_on_the_gui_thread(qapp):
    """As in the application, no worker thread may collect Qt's objects."""
    gc.disable()
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()


@pytest.fixture(autouse=True)
def _fake_analysis(monkeypatch):
    monkeypatch.setitem(CATALOGUE, "fake", fakes.FAKE)
    fakes.STARTS.clear()
    fakes.DRAWN.clear()
    fakes.GATE.clear()
    yield
    fakes.GATE.set()


@pytest.fixture
def runner():
    runner = Runner(workers=1)
    yield runner
    runner.close()


@pytest.fixture
def user(qtbot, tmp_path):
    """Someone at a 1280 × 720 window that shows no analysis yet."""
    window = MainWindow(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
    window.showNormal()
    window.resize(1280, 720)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    yield User(qtbot, window)
    fakes.GATE.set()
    window.document.undo_stack.setClean()
    window.close()
    window.deleteLater()
