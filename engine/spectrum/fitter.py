"""Poisson maximum likelihood for thousands of spectra at once, by Newton's method.

Each row is one spectrum with the mean background(θ) + s · template, where s ≥ 0 is the last
parameter and every bin's mean must stay positive. A row drops out as soon as it has converged.
"""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.spectrum.backgrounds import LIFTED, Background, LinearBackground, Response, pairs

# A fit stops when Newton's step promises less deviance than this. That last step is then taken
# on trust, which leaves an error of the order of tolerance^1.5.
TOY_TOLERANCE = 2e-3
DATA_TOLERANCE = 1e-7

_EMPTY = 1e-200  # stands for a count of 0, so that n ln n needs no special case
_BARRIERS = (0.3, 1e-2, 3e-4, 1e-5)


@dataclass(frozen=True)
class Fits:
    parameters: Floats  # [row, parameter]
    deviance: Floats  # 2 Σ [n ln(n/μ) + μ − n]
    retried: Flags
    failed: Flags
    evaluations: int  # of the likelihood, over all rows


def fit(
    model: Background,
    counts: Floats,
    templates: Floats | None = None,
    *,
    start: Floats | None = None,
    first_step: Floats | None = None,
    start_deviance: Floats | None = None,
    tolerance: float = DATA_TOLERANCE,
) -> Fits:
    """Fit counts [row, bin], with each row's own signal template if there are templates.

    A `first_step` from `start` is a guess at the answer. It is shortened until the deviance is
    below `start_deviance`, which may be an upper bound.
    """
    shape = (len(counts), model.size + (templates is not None))
    start = np.zeros(shape) if start is None else start
    first_step = np.zeros(shape) if first_step is None else first_step
    ceiling = np.full(len(counts), np.inf) if start_deviance is None else start_deviance
    counts = np.maximum(counts, _EMPTY)
    with np.errstate(all="ignore"):  # a step too far gives inf or NaN, and is taken back
        # A polynomial that keeps running into zero needs the barrier of the second attempt. With no
        # empty bin, an exponential has a minimum, however slow the way there.
        setbacks = 3 if isinstance(model, LinearBackground) else 30 if counts.min() < 1 else 300
        parameters, deviance, failed, evaluations = _descend(
            model, counts, templates, start, first_step, ceiling, tolerance, setbacks
        )
        retried = failed.copy()
        if retried.any():
            own_templates = None if templates is None else templates[retried]
            parameters[retried], deviance[retried], failed[retried], more = _second_attempt(
                model, counts[retried], own_templates, tolerance
            )
            evaluations += more
    return Fits(parameters, deviance, retried, failed, evaluations)


def _second_attempt(
    model: Background, counts: Floats, templates: Floats | None, tolerance: float
) -> tuple[Floats, Floats, Flags, int]:
    """Start afresh, with a small count in each empty bin that shrinks from one fit to the next.

    This is the log-barrier method for the constraint mean ≥ 0 (Boyd and Vandenberghe, §11.3).
    """
    parameters = np.zeros((len(counts), model.size + (templates is not None)))
    stages = [(barrier, barrier / 20) for barrier in _BARRIERS]
    if isinstance(model, LinearBackground):
        parameters[:, : model.size] = model.flat_parameters
    else:
        stages.append((_EMPTY, tolerance))
    still, unknown = np.zeros_like(parameters), np.full(len(counts), np.inf)
    evaluations = 0
    for barrier, stage_tolerance in stages:
        padded = np.maximum(counts, barrier)
        parameters, _, failed, more = _descend(
            model, padded, templates, parameters, still, unknown, stage_tolerance, 40
        )
        evaluations += more
    return parameters, _expand(model, counts, templates, parameters)[0], failed, evaluations


def _descend(
    model: Background,
    counts: Floats,
    templates: Floats | None,
    parameters: Floats,
    step: Floats,
    deviance: Floats,
    tolerance: float,
    most_setbacks: int,
) -> tuple[Floats, Floats, Flags, int]:
    """The parameters, the deviance, which rows did not converge, and the evaluations made."""
    final_parameters, final_deviance = np.empty_like(parameters), np.empty(len(counts))
    failed = np.empty(len(counts), dtype=bool)
    rows, evaluations = np.arange(len(counts)), 0
    setbacks = np.zeros(len(counts), dtype=int)
    rounding = 1e-10 + 4e-15 * model.means.sum()
    for steps_left in range(40 + 2 * most_setbacks, -1, -1):
        trial, evaluations = parameters + step, evaluations + len(rows)
        trial_deviance, gradient, hessian = _expand(model, counts, templates, trial)
        newton, gain = _newton_step(gradient, hessian, None if templates is None else trial[:, -1])
        better = (trial_deviance <= deviance + rounding) & np.isfinite(trial_deviance + gain)
        if not better.all():
            worse = ~better
            start, end = parameters[worse], trial[worse]
            shapes = np.zeros(1) if templates is None else templates[worse]
            signals = (start[:, -1:] * shapes, end[:, -1:] * shapes)
            shrink = model.retreat(start[:, : model.size], end[:, : model.size], signals)
            newton[worse] = shrink[:, None] * step[worse]
            trial[worse], trial_deviance[worse] = parameters[worse], deviance[worse]
            setbacks += worse
        parameters, deviance, step = trial, trial_deviance, newton
        # The promised gain can be believed only if the step changes no mean by much.
        gentle = np.abs(step[:, : model.size]).sum(axis=1) * model.spread.max() < 0.5
        settled = better & gentle & (gain < tolerance)
        converged = settled | better & (gain < tolerance * 1e-4)
        leaving = converged | (setbacks > most_setbacks) | (steps_left == 0)
        if not leaving.any():
            continue
        final_parameters[rows] = np.where(settled[:, None], parameters + step, parameters)
        final_deviance[rows] = np.where(settled, deviance - gain, deviance)
        failed[rows] = ~converged
        if leaving.all():
            break
        kept = np.flatnonzero(~leaving)
        rows, counts, setbacks = rows[kept], counts[kept], setbacks[kept]
        parameters, deviance, step = parameters[kept], deviance[kept], step[kept]
        templates = None if templates is None else templates[kept]
    return final_parameters, final_deviance, failed, evaluations


def _expand(
    model: Background, counts: Floats, templates: Floats | None, parameters: Floats
) -> tuple[Floats, Floats, Floats]:
    """The deviance [row], the gradient [p, row] of ln L, and the Hessian [p, p, row] of −ln L."""
    size, total, bins = model.size, parameters.shape[1], counts.shape[1]
    signal = parameters[:, size:]
    terms = model.evaluate(parameters[:, :size])
    means = terms[:, :bins]
    if templates is not None:
        means = templates * signal
        means += terms[:, :bins]
    ratio = counts / means
    deviance = 2 * (np.vecdot(counts, np.log(ratio)) + (means - counts) @ np.ones(bins))
    if means.min() < LIFTED:
        deviance += 2 * np.vecdot(counts * (means < LIFTED), model.lifts(parameters[:, :size]))
    weight = ratio / means
    pull = np.subtract(ratio, 1, out=ratio)
    weighted_templates = np.empty(0) if templates is None else weight * templates
    derivatives = model.derivatives(terms, Response(pull, weight, weighted_templates, signal))

    gradient = np.empty((total, len(counts)))
    hessian = np.zeros((total, total, len(counts)))
    gradient[:size], hessian[pairs(size)] = derivatives.gradient.T, derivatives.hessian.T
    if templates is not None:
        gradient[-1] = np.vecdot(pull, templates)
        hessian[:size, -1] = derivatives.with_signal.T
        hessian[-1, -1] = np.vecdot(weighted_templates, templates)
    return deviance, gradient, hessian


def _newton_step(gradient: Floats, hessian: Floats, signal: Floats | None) -> tuple[Floats, Floats]:
    """Solve H · step = gradient from H's upper triangle; also the deviance that the step promises.

    Elimination runs along all rows at once, which is quicker than LAPACK on small matrices. It also
    lets a negative pivot be flipped, so that the step goes downhill, and the signal stop at 0.
    """
    total = len(gradient)
    pivots = 1e-14 * np.abs(np.diagonal(hessian).T) + 1e-300
    for i in range(total):
        pivots[i] = np.maximum(np.abs(hessian[i, i]), pivots[i])
        factors = hessian[i, i + 1 :] / pivots[i]
        hessian[i + 1 :, i + 1 :] -= factors[:, None] * hessian[i, i + 1 :]
        gradient[i + 1 :] -= factors * gradient[i]
        hessian[i, i + 1 :] = factors
    step = gradient / pivots
    if signal is not None:
        step[-1] = np.maximum(step[-1], -signal)
    gain = (step * (2 * gradient - pivots * step)).sum(axis=0)
    for i in range(total - 1, 0, -1):
        step[:i] -= hessian[:i, i] * step[i]
    return step.T.copy(), gain
