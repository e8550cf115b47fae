"""Curves of how a method behaves in repeated experiments: by level, by background, by signal."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats
from engine.core.logspace import ln_difference
from engine.core.probability import Sides
from engine.core.progress import Progress
from engine.pvalues.counting.backgrounds import Estimate
from engine.pvalues.counting.counts import null_estimate
from engine.pvalues.counting.false_alarms import has_rate
from engine.pvalues.counting.methods import METHODS, Method
from engine.pvalues.counting.origins import Origin, answer_rule
from engine.pvalues.counting.regions import Question, ln_rates
from engine.pvalues.counting.remeasurement import Exact, Remeasurement, remeasurements

LN_LEVELS = np.log([0.3, *10.0 ** -np.arange(1, 10)])


@dataclass(frozen=True)
class Subject:
    """What is studied: the answer, if it follows a `rule`, and one method beside it."""

    estimate: Estimate
    rule: Origin | None
    method_id: str
    beta: float

    @property
    def methods(self) -> tuple[Method, ...]:
        chosen = METHODS[self.method_id]
        return (answer_rule(self.rule), chosen) if self.rule else (chosen,)

    def models_at(self, background: float) -> dict[Origin, Remeasurement]:
        """A background that is known exactly is known wherever it truly lies."""
        return {
            origin: replace(model, x=background) if isinstance(model, Exact) else model
            for origin, model in remeasurements(self.estimate).items()
        }


@dataclass(frozen=True, eq=False)
class Study:
    x: Floats
    ln_rate: Mapping[tuple[str, Origin], Floats]  # by method and origin
    ln_level: Mapping[str, float]  # by method, where α is not the x axis


def best_fit_background(observed: int, estimate: Estimate) -> float:
    c = estimate.counts(observed)
    return max(float(null_estimate(c.n, c.x, c.s)[0]), estimate.s / 100)


def uniformity(subject: Subject, background: float) -> Iterator[Study | Progress]:
    """The actual rate against the nominal one (x is ln α), at one true background."""
    models, truth = subject.models_at(background), np.array([background])
    curves: dict[tuple[str, Origin], Floats] = {}
    for method in subject.methods:
        questions = [
            Question(model, level, truth, 0 * truth)
            for model in models.values()
            for level in LN_LEVELS
        ]
        rates = yield from _rates(subject, method, questions, "Uniformity")
        lines = np.reshape(rates, (len(models), LN_LEVELS.size))
        curves |= {(method.id, origin): line for origin, line in zip(models, lines, strict=True)}
        yield Study(LN_LEVELS, dict(curves), {})


def power(subject: Subject, background: float, level: float) -> Iterator[Study | Progress]:
    """The chance of p ≤ level against the signal. Below the level, it shows a biased test."""
    z, spread = float(Sides.ONE.z(math.log(level))), math.sqrt(background + subject.estimate.s**2)
    signals = np.linspace(0, 1, 25) ** 1.5 * (z + 3) * (1.5 * spread + (z + 3) / 3)
    levels = {method.id: math.log(level) for method in subject.methods}
    truths = np.full(signals.size, background)
    yield from _curves(subject, subject.models_at(background), levels, truths, signals, "Power")


def rate_by_background(subject: Subject, observed: int) -> Iterator[Study | Progress]:
    """The rate at each method's own p-value, over twice the 95% interval of the background."""
    models = remeasurements(subject.estimate)
    ends = np.array([model.null_interval(observed) for model in models.values()] or [(0, 0)])
    low, high = ends.min(), ends.max()
    truths = np.linspace(max(low - (high - low) / 2, low / 3), high + (high - low) / 2, 33)
    c = subject.estimate.counts(observed, subject.beta)
    own = {method.id: float(method.ln_p(c)[0]) for method in subject.methods}
    levels = {name: ln_p for name, ln_p in own.items() if has_rate(ln_p) and low < high}
    yield from _curves(subject, models, levels, truths, 0 * truths, "False alarms")


def _curves(
    subject: Subject,
    models: Mapping[Origin, Remeasurement],
    levels: Mapping[str, float],
    backgrounds: Floats,
    signals: Floats,
    label: str,
) -> Iterator[Study | Progress]:
    curves: dict[tuple[str, Origin], Floats] = {}
    for method in subject.methods:
        if (level := levels.get(method.id)) is not None:
            questions = [Question(model, level, backgrounds, signals) for model in models.values()]
            rates = yield from _rates(subject, method, questions, label)
            curves |= {(method.id, o): rate for o, rate in zip(models, rates, strict=True)}
        yield Study(signals if signals.any() else backgrounds, dict(curves), levels)


def _rates(
    subject: Subject, method: Method, questions: Sequence[Question], label: str
) -> Generator[Progress, None, list[Floats]]:
    """A method that adds β never rejects at a level below it."""
    ln_beta = math.log(subject.beta) if method.adds_beta else -math.inf
    reachable = [
        replace(question, ln_level=float(ln_difference(question.ln_level, ln_beta)))
        for question in questions
        if question.ln_level > ln_beta
    ]
    progress = Progress(label, subject.methods.index(method) / len(subject.methods))
    found = iter(
        (yield from ln_rates(method, reachable, subject.beta, progress)) if reachable else ()
    )
    return [
        next(found) if question.ln_level > ln_beta else np.full(question.signals.size, -np.inf)
        for question in questions
    ]
