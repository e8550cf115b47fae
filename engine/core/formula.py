"""Formulas as people type them, such as "a * exp(-x/b) + x^2". They are parsed, never executed."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf, erfc

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.quantities import FROM_SUPERSCRIPT, parse_number

MOST_CHARACTERS = 1000
MOST_NESTING = 30

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
# By name and number of arguments.
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    **{
        (name, 1): getattr(np, name)
        for name in ("abs", "sign", "floor", "ceil", "sqrt", "exp", "log", "log10", "log2")
    },
    **{(name, 1): getattr(np, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{(name, 1): getattr(np, name) for name in ("sinh", "cosh", "tanh")},
    ("ln", 1): np.log,
    ("erf", 1): erf,
    ("erfc", 1): erfc,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
}
# Each turns the values along the last axis into one. var and std divide by n − 1.
SUMMARIES: dict[str, Callable[[Floats], Any]] = {
    "sum": lambda x: np.einsum("...i->...", x),  # several times faster than sum, on short rows
    "mean": lambda x: SUMMARIES["sum"](x) / x.shape[-1],
    "median": lambda x: np.median(x, axis=-1),
    "var": lambda x: x.var(axis=-1) * x.shape[-1] / (x.shape[-1] - 1),
    "std": lambda x: np.sqrt(SUMMARIES["var"](x)),
    "min": lambda x: x.min(axis=-1),
    "max": lambda x: x.max(axis=-1),
}

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}
_OPERATORS: dict[tuple[str, int], Callable[..., Any]] = {
    **{(sign, 2): compare for sign, compare in _COMPARISONS.items()},
    ("or", 2): np.logical_or,
    ("and", 2): np.logical_and,
    ("not", 1): np.logical_not,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("+", 1): np.positive,
    ("-", 1): np.negative,
    ("^", 2): np.power,
}
_BINDING = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "^": 8}
_BINDING |= dict.fromkeys(_COMPARISONS, 4)
_PREFIX_BINDING = {"not": 3, "+": 7, "-": 7}  # so −x^2 is −(x^2)
_SPELLINGS = {"**": "^", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!=", "=": "=="}
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    r"|(?P<power>⁻?[⁰¹²³⁴-⁹]+)"
    r"|(?P<name>[^\W\d⁰¹²³⁴-⁹][^\W⁰¹²³⁴-⁹]*)"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/^(),<>=−×·≤≥≠])"
    r"|(?P<stray>\S)"
)

# A number, a variable, or an operation with the number of operands that it takes off the stack.
Step = float | str | tuple[str, int]


@dataclass(frozen=True)
class Formula:
    """Arithmetic on arrays. A comparison is 1 where it holds, and 0 elsewhere.

    >>> Formula.parse("-x^2 + 2*a")({"x": [1, 2], "a": 3}).tolist()
    [5.0, 2.0]
    >>> Formula.parse("sum(x > 1)")({"x": [[1, 2, 3], [0, 0, 5]]}).tolist()
    [[2.0], [1.0]]
    """

    text: str
    steps: tuple[Step, ...] = field(compare=False, repr=False)  # in postfix order

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"the limit on a formula is {MOST_CHARACTERS:,} characters")
        return cls(text, _Parser(text).whole())

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> tuple[str, ...]:
        """Its variables, in order of appearance."""
        return tuple(dict.fromkeys(step for step in self.steps if isinstance(step, str)))

    @property
    def summaries(self) -> tuple[str, ...]:
        return tuple(
            step[0] for step in self.steps if isinstance(step, tuple) and _is_summary(step)
        )

    def check_names(self, known: Collection[str]) -> None:
        for name in self.names:
            if name not in known:
                raise InputError(f"{name} is unknown here; the formula can use {', '.join(known)}")

    @np.errstate(all="ignore")
    def __call__(self, variables: Mapping[str, ArrayLike]) -> Floats:
        """NaN where it is undefined. Variables broadcast, and a summary keeps its axis, as 1."""
        self.check_names(variables)
        arrays = {name: np.atleast_1d(np.asarray(each, float)) for name, each in variables.items()}
        width = max((array.shape[-1] for array in arrays.values()), default=1)
        stack: list[Floats] = []
        for step in self.steps:
            if isinstance(step, tuple):
                operands, stack = stack[-step[1] :], stack[: -step[1]]
                if _is_summary(step):
                    spread = np.broadcast_to(operands[0], (*operands[0].shape[:-1], width))
                    value = np.asarray(SUMMARIES[step[0]](spread))[..., None]
                elif step[0] == "^":
                    value = _power(*operands)
                else:
                    value = (_OPERATORS.get(step) or FUNCTIONS[step])(*operands)
            else:
                value = arrays[step] if isinstance(step, str) else np.array([step])
            stack.append(np.asarray(value, float))
        return stack[0]


def _is_summary(operation: tuple[str, int]) -> bool:
    return operation[0] in SUMMARIES and operation[1] == 1


def _power(base: Floats, exponent: Floats) -> Floats:
    """NumPy's power is ten times slower than multiplying, and worse for a negative base."""
    if exponent.shape != (1,) or exponent[0] not in (2, 3, 4):
        return np.asarray(base**exponent)
    square = base * base
    return square if exponent[0] == 2 else square * (base if exponent[0] == 3 else square)


class _Parser:
    """Precedence climbing, from tokens to postfix steps."""

    def __init__(self, text: str) -> None:
        self._tokens: list[tuple[str, str]] = []  # kind and text
        for match in _TOKEN.finditer(text):
            kind, token = str(match.lastgroup), match[0]
            if kind == "stray":
                raise InputError(f"{token!r} cannot be used in a formula")
            if kind == "power":
                self._tokens += [("sign", "^"), ("number", token.translate(FROM_SUPERSCRIPT))]
            else:
                kind = "sign" if token in ("and", "or", "not") else kind
                self._tokens.append((kind, _SPELLINGS.get(token, token)))
        self._tokens.append(("end", ""))
        self._at = 0

    def whole(self) -> tuple[Step, ...]:
        steps = self._expression(0, 0)
        if self._next:
            self._refuse_next()
        return tuple(steps)

    @property
    def _next(self) -> str:
        return self._tokens[self._at][1]

    def _take(self) -> tuple[str, str]:
        self._at += 1
        return self._tokens[self._at - 1]

    def _expression(self, binding: int, depth: int) -> list[Step]:
        if depth > MOST_NESTING:
            raise InputError(f"the formula is nested too deeply: the limit is {MOST_NESTING}")
        steps = self._operand(depth)
        while _BINDING.get(self._next, 0) > binding:
            sign = self._take()[1]
            # A power groups from the right.
            steps += [*self._expression(_BINDING[sign] - (sign == "^"), depth + 1), (sign, 2)]
            if sign in _COMPARISONS and self._next in _COMPARISONS:
                raise InputError("comparisons cannot be chained; write a < x and x < b")
        return steps

    def _operand(self, depth: int) -> list[Step]:
        kind, token = self._take()
        if kind == "number":
            return [parse_number(token)]
        if kind == "name":
            return self._call(token, depth) if self._next == "(" else [self._variable(token)]
        if token in _PREFIX_BINDING:
            return [*self._expression(_PREFIX_BINDING[token], depth + 1), (token, 1)]
        if token == "(":
            steps = self._expression(0, depth + 1)
            self._close()
            return steps
        where = f"before {token}" if token else "at the end of the formula"
        raise InputError(f"a number or a name is missing {where}")

    def _variable(self, name: str) -> Step:
        if _arities(name):
            raise InputError(f"{name} is a function, and needs brackets: {name}(x)")
        return CONSTANTS.get(name, name)

    def _call(self, name: str, depth: int) -> list[Step]:
        if not (arities := _arities(name)):
            known = ", ".join(dict.fromkeys([*(each for each, _ in FUNCTIONS), *SUMMARIES]))
            raise InputError(
                f"{name} is not a function. For a product write {name}*(…); the functions are "
                + known
            )
        steps: list[Step] = []
        count = 0
        while not count or self._next == ",":
            self._take()
            steps += self._expression(0, depth + 1)
            count += 1
        self._close()
        if count not in arities:
            wanted = " or ".join(map(str, arities))
            raise InputError(f"{name} takes {wanted} argument{'s' * (wanted != '1')}, not {count}")
        return [*steps, (name, count)]

    def _close(self) -> None:
        if self._next != ")":
            self._refuse_next()
        self._take()

    def _refuse_next(self) -> NoReturn:
        causes = {
            "": "a bracket is not closed",
            ")": "a bracket is closed that was not opened",
            ",": "a comma only separates arguments; write decimals with a point",
        }
        between = f"{self._tokens[self._at - 1][1]} and {self._next}"
        missing = f"an operator, such as *, is missing between {between}"
        raise InputError(causes.get(self._next, missing))


def _arities(name: str) -> list[int]:
    return [1] * (name in SUMMARIES) + [count for each, count in FUNCTIONS if each == name]
