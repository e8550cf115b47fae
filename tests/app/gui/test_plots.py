import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.plots.figure import FigureView
from app.plots.scales import coordinate_text, dragged_value, thinned, ticks
from app.report import Axis, Band, Bars, Curve, Figure, Handle, Note, Points, Rule
from tests.app.gui.fakes import falling
from tests.app.gui.user import CONTROL

LINEAR, LOG = Axis("x"), Axis("p", log=True)
DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")


def read(label):
    """A tick label as its mantissa and its power of ten."""
    mantissa, _, power = label.rpartition("×")
    if power.startswith("10") and power[2:3] in tuple("⁻⁰¹²³⁴⁵⁶⁷⁸⁹"):
        return float(mantissa.translate(DIGITS) or 1), int(power[2:].translate(DIGITS))
    return float(label.translate(DIGITS)), 0


@given(st.floats(-5000, 12), st.floats(-3, 3.7), st.integers(2, 12))
def test_log_ticks_say_where_they_are(low, log_length, most):
    major, labels, _ = ticks(LOG, (low, low + 10**log_length), most)
    assert 2 <= len(major) <= 2.5 * most + 3
    for at, (mantissa, power) in zip(major, map(read, labels), strict=True):
        assert math.log10(mantissa) + power == pytest.approx(at, abs=1e-9)


@given(st.floats(-100, 100), st.floats(0.001, 100), st.integers(-12, 12), st.integers(2, 12))
def test_linear_ticks_say_where_they_are(low, length, scale, most):
    major, labels, _ = ticks(LINEAR, (low * 10.0**scale, (low + length) * 10.0**scale), most)
    assert len(major) >= 2
    values = [mantissa * 10.0**power for mantissa, power in map(read, labels)]
    assert values == pytest.approx(major, rel=1e-10, abs=0)


def test_coordinates_below_the_smallest_float():
    assert ticks(LOG, (-5000, 0), 2)[1] == ["10⁻⁵⁰⁰⁰", "1"]
    assert coordinate_text(LOG, -4442.5) == "3.16 × 10⁻⁴⁴⁴³"


def test_a_dragged_value_has_only_the_digits_that_pixels_give():
    assert dragged_value(LINEAR, 4312.3456, per_pixel=0.4) == 4312
    assert dragged_value(LINEAR, 0.123456, per_pixel=0.001) == 0.123
    assert dragged_value(LOG, -2.5, per_pixel=0.002) == 0.00316


def test_thinning_keeps_every_spike():
    x, y = np.arange(10_000.0), np.random.default_rng(0).normal(size=10_000)
    y[[1234, 7777, 5000]] = 50, -50, np.nan
    kept = thinned(x, y, (0, 10_000), columns=500)
    assert len(kept) <= 1002
    assert {1234, 7777} <= set(kept)


@pytest.mark.parametrize("y", [[], [-np.inf] * 2, [-np.inf, -4000, np.nan, -1], [2.0], [1, np.inf]])
@pytest.mark.parametrize("axis", [LINEAR, LOG])
def test_every_layer_draws_awkward_values(qtbot, axis, y):
    y = np.array(y, dtype=float)
    x, last = np.arange(y.size, dtype=float), y[-1] if y.size else np.nan
    layers = (
        Curve("a", x, y),
        Points("b", x, y, y_bars=(y - 1, y + 1), x_bars=(x - 1, x + 1)),
        Bars("c", x, x + 0.5, y),
        Band("d", x, np.full_like(y, -np.inf), y),
        Rule("e", last, "rule"),
        Note("f", 0, last, "note"),
    )
    qtbot.addWidget(view := FigureView(print))
    view.resize(500, 300)
    view.show_figure(Figure("f", "Title", LINEAR, axis, layers))
    view.grab()
    low, high = view.canvas.panes[0].stage.y
    assert math.isfinite(high - low)
    assert all(low <= value <= high for value in y[np.isfinite(y)])


def test_zoom_survives_an_edit_but_not_new_data(user):
    canvas = user.open("fake").view.figures["spectrum"].canvas
    pane, drawings = canvas.panes[0], dict(canvas.panes[0].drawings)
    user.drag(canvas, (20, 2), (30, 1), (40, 0.5))
    assert pane.stage.x == canvas.panes[1].stage.x == pytest.approx((20, 40), abs=0.2)
    user.type("level", "4")
    user.settle()
    assert pane.stage.x == pytest.approx((20, 40), abs=0.2)
    assert pane.drawings == drawings
    user.page.entries.enter("data", falling(10_000))
    user.settle()
    assert not canvas.is_zoomed


def test_dragging_a_handle_is_one_undo_step(user):
    canvas = user.open("fake").view.figures["spectrum"].canvas
    user.drag(canvas, (0, 1), (10, 1), (20, 1), (30, 1))
    assert user.spec.window.low == pytest.approx(30, abs=0.2)
    assert user.editor("window").line.text() == f"{user.spec.window.low:.3g}:100"
    assert user.document.undo_stack.count() == 1
    user.undo()
    user.settle()
    assert canvas.panes[0].drawings["window", Handle, 2].items[0].value() == 0


def test_a_handle_whose_drag_was_refused_returns_on_undo(user):
    canvas = user.open("fake").view.figures["tail"].canvas
    user.type("ceiling", "4")
    user.settle()
    user.drag(canvas, (3, -8), (30, -8), (60, -8))
    assert user.page.form.message("ceiling")
    user.undo()
    user.settle()
    assert canvas.panes[0].drawings["level", Handle, 1].items[0].value() == 3


def test_hovering_reads_the_nearest_point(user):
    pane = user.open("fake").view.figures["spectrum"].canvas.panes[0]
    x, count = user.spec.data.centres[31], user.spec.data.contents[31]
    mouse = pane.view.mapViewToScene(QPointF(x, math.log10(count))) + QPointF(1, 1)
    assert pane.read_out(mouse) == f"falling.txt\nm [GeV]: 52.5\nEvents: {count:g}"


@pytest.mark.parametrize("modifier", [Qt.KeyboardModifier.NoModifier, CONTROL])
def test_the_wheel_scrolls_the_page_and_zooms_only_with_control(user, modifier):
    view = user.open("fake").view
    canvas = view.figures["spectrum"].canvas
    QApplication.processEvents()
    at = QPointF(canvas.mapTo(user.window, QPoint(300, 60)))
    QTest.wheelEvent(user.window.windowHandle(), at, QPoint(0, -120), stateKey=modifier)
    has_scrolled = view.scroller.verticalScrollBar().value() > 0
    assert canvas.is_zoomed == (modifier == CONTROL) != has_scrolled
