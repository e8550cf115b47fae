import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.formula import MOST_CHARACTERS, MOST_NESTING, Formula


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2*x^2", 19),
        ("-x^2", -9),
        ("2^x^2", 512),
        ("2**-x", 0.125),
        ("2^-1*x", 1.5),
        ("(-x)^3 + x^4", 54),
        ("12/x/2", 2),
        ("10 - x - 2", 5),
        ("x² − 2·x × 1e-1", 8.4),
        ("x⁻¹", 1 / 3),
        (".5e1 + 5.", 10),
        ("ln(e) + log10(100) + cos(pi) + abs(-x)", 5),
        ("erf(x/sqrt(2))", math.erf(3 / math.sqrt(2))),
        ("min(x, 2) + max(x, 2)", 5),
        ("(x >= 3) + (x ≤ 2) + (x = 3) + (x != 3)", 2),
        ("x > 1 and not x > 5 or x < 0", 1),
        ("1 + 2 >= x", 1),
        ("1/0", math.inf),
        ("9^9^9^9", math.inf),
        ("+".join("x" * 400), 1200),
    ],
)
def test_arithmetic(text, expected):
    assert Formula.parse(text)({"x": 3}).item() == pytest.approx(expected)


def test_summaries_run_along_each_row():
    x = np.array([[1.0, 2, 6], [0, 0, 3]])
    for text, expected in {
        "max(x) - min(x)": [5, 3],
        "median(x) + sum(1)": [5, 3],
        "sum((x - mean(x))^2) / var(x)": [2, 2],
        "std(x * a)": [2 * math.sqrt(7), math.sqrt(3)],
        "sum(a)": [6, 3],
    }.items():
        assert Formula.parse(text)({"x": x, "a": [[2], [1]]})[:, 0] == pytest.approx(expected)


def test_names_and_copies():
    formula = Formula.parse(" b*exp(-x/τ_1) + b*pi ")
    assert formula.names == ("b", "x", "τ_1")
    assert pickle.loads(pickle.dumps(formula)).steps == formula.steps
    assert Formula.parse(str(formula)) == formula
    with pytest.raises(InputError, match="τ_1 is unknown here; the formula can use b, x"):
        formula({"b": 1, "x": 1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing at the end"),
        ("x +", "missing at the end"),
        ("x * / 2", "missing before /"),
        ("2x", "missing between 2 and x"),
        ("(x", "not closed"),
        ("x)", "not opened"),
        ("1,5*x", "decimals with a point"),
        ("a(x + 1)", r"a is not a function. For a product write a\*"),
        ("exp", "needs brackets"),
        ("exp(x, 2)", "takes 1 argument, not 2"),
        ("max(1, 2, 3)", "takes 1 or 2 arguments, not 3"),
        ("0 < x < 1", "cannot be chained"),
        ("1e999", "too large"),
        ("x.real", "'.' cannot be used"),
        ("x[0]", r"'\[' cannot be used"),
        ("open('a')", "cannot be used"),
        ("x+" * MOST_CHARACTERS + "x", "1,000 characters"),
        ("(" * (MOST_NESTING + 1) + "x" + ")" * (MOST_NESTING + 1), "nested too deeply"),
        ("-" * 900 + "x", "nested too deeply"),
        ("x^" * 400 + "x", "nested too deeply"),
    ],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula.parse(text)


_PIECES = [*"x2.+-*/^(),<=²", "exp", "max", "sum", " and ", " not ", "e"]


@given(st.lists(st.sampled_from(_PIECES), max_size=8).map("".join))
def test_any_text_is_computed_or_refused(text):
    try:
        value = Formula.parse(text)({"x": [1.0, 2.0]})
    except InputError:
        return
    assert value.shape in ((1,), (2,))
