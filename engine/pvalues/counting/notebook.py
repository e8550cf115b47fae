"""The counting experiment as plain functions of numbers and arrays."""

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.probability import Probability
from engine.pvalues.counting.counts import LARGEST, SIX_SIGMA_BETA, SMALLEST, Counts, size_fault
from engine.pvalues.counting.methods import METHODS, Method
from engine.pvalues.counting.origins import Origin, answer_rule


def answer(
    observed: float, background: float, uncertainty: float = 0.0, origin: str = "unknown"
) -> Probability:
    """The product's answer for one count.

    >>> round(answer(25, 4, 2, "count").z(), 2), round(answer(25, 4, 2, "gaussian").z(), 2)
    (3.88, 5.0)
    """
    ln_p = ln_answers(observed, background, uncertainty, origin).item()
    if np.isnan(ln_p):
        raise InputError("no control count gives a negative background", "background")
    return Probability(ln_p)


def p_values(
    observed: float, background: float, uncertainty: float = 0.0, *, beta: float = SIX_SIGMA_BETA
) -> dict[str, Probability | None]:
    """Every method's p-value for one count, by ID; None where a method is undefined.

    >>> p_values(17, 5.7, 2)["plug_in"].text(3)
    '0.0127'
    """
    c, _ = _validated(observed, background, uncertainty, beta)
    ln_p = {name: method.ln_p(c).item() for name, method in METHODS.items()}
    return {name: None if np.isnan(ln) else Probability(ln) for name, ln in ln_p.items()}


def ln_answers(
    observed: ArrayLike,
    background: ArrayLike,
    uncertainty: ArrayLike = 0.0,
    origin: ArrayLike = "unknown",
) -> Floats:
    """ln p of the answer for many counts at once. All four arguments broadcast.

    It is NaN for a negative background whose origin is "count". No checks are run: the answer for a
    background at or below zero holds only if it has an uncertainty and a Gaussian origin.
    """
    *numbers, origins = np.broadcast_arrays(observed, background, uncertainty, origin)
    c, shape = _validated(numbers[0], numbers[1], numbers[2], SIX_SIGMA_BETA)
    ln_p = np.empty(c.n.size)
    for name in np.unique(origins):
        if name not in tuple(Origin):
            raise InputError(f"must be one of {', '.join(Origin)}, not {name}", "origin")
        rows = origins.ravel() == name
        ln_p[rows] = _in_batches(answer_rule(Origin(name)), c[rows])
    return ln_p.reshape(shape)


def ln_p_values(
    method: str,
    observed: ArrayLike,
    background: ArrayLike,
    uncertainty: ArrayLike = 0.0,
    *,
    beta: float = SIX_SIGMA_BETA,
) -> Floats:
    """ln p by one method for many counts at once; NaN where it is undefined."""
    if method not in METHODS:
        raise InputError(f"must be one of {', '.join(METHODS)}, not {method}", "method")
    c, shape = _validated(observed, background, uncertainty, beta)
    return _in_batches(METHODS[method], c).reshape(shape)


def _in_batches(method: Method, c: Counts) -> Floats:
    """Memory stays flat however many counts there are."""
    return np.concatenate([method.ln_p(batch) for batch in method.batches(c)])


def _validated(
    observed: ArrayLike, background: ArrayLike, uncertainty: ArrayLike, beta: float
) -> tuple[Counts, tuple[int, ...]]:
    c = Counts.of(observed, background, uncertainty, beta=beta)
    sizes = np.abs([c.n, c.x, c.s])
    is_usable = (sizes <= LARGEST) & ((sizes >= SMALLEST) | (sizes == 0))
    if np.count_nonzero(is_usable) < sizes.size:
        field, row = np.argwhere(~is_usable)[0]
        name = ("observed", "background", "uncertainty")[field]
        raise InputError(f"{name} {size_fault(sizes[field, row])}", name)
    for name, is_wrong, reason in (
        ("observed", c.n != np.floor(sizes[0]), "must be a whole number, from 0"),
        ("uncertainty", c.s < 0, "must be at least 0"),
        ("background", (c.x < 0) & (c.s == 0), "cannot be negative with no uncertainty"),
    ):
        if np.count_nonzero(is_wrong):
            raise InputError(f"{name} {reason}", name)
    if not 1e-30 <= beta <= 0.1:
        raise InputError("beta must be between 1e-30 and 0.1", "beta")
    return c, np.broadcast(observed, background, uncertainty).shape
