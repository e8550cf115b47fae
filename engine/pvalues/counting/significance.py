"""The answer for one count, and every method's p-value beside it."""

import math
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, replace

from engine.core.logspace import ln_any_of
from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.pvalues.counting.backgrounds import Background, Bounded, ControlCount, Estimate
from engine.pvalues.counting.counts import Counts, null_estimate
from engine.pvalues.counting.interval import background_interval
from engine.pvalues.counting.likelihood import statistic
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.origins import FLOOR, METHOD_FOR, Origin


@dataclass(frozen=True)
class PValue:
    title: str
    p: Probability | None
    reason: str = ""  # why it is undefined


@dataclass(frozen=True)
class Significance:
    """The answer is the largest p-value among the methods `behind` it."""

    observed: int
    estimate: Estimate
    methods: Mapping[str, PValue]  # those behind the answer, and an asymptotic one
    behind: tuple[str, ...]
    by_origin: Mapping[Origin, Probability | None]  # what each would give, if it is an input
    trials: float = 1.0

    @property
    def decided_by(self) -> str | None:
        """In a tie, as at s = 0, the known background is named."""
        defined = {name: p for name in self.behind[::-1] if (p := self.methods[name].p)}
        return max(defined, key=defined.__getitem__, default=None)

    @property
    def local(self) -> Probability | None:
        return self.methods[self.decided_by].p if self.decided_by else None

    @property
    def p(self) -> Probability | None:
        return self.local and self.after_trials(self.local)

    def after_trials(self, local: Probability) -> Probability:
        return Probability(float(ln_any_of(local.ln, self.trials)))


@dataclass(frozen=True)
class Comparison:
    methods: Mapping[str, PValue]
    null_fit: float  # ν̂
    q: float
    interval: tuple[float, float]  # for ν, at confidence 1 − β


def p_value(name: str, c: Counts) -> PValue:
    method = METHODS[name]
    ln_p = float(method.ln_p(c)[0])
    if method.limit and math.isnan(ln_p):
        return PValue(method.title, None, method.limit.reason)
    return PValue(method.title, Probability(ln_p))


def significance(
    observed: int, background: Background, trials: float = 1.0
) -> Iterator[Significance | Progress]:
    yield replace((yield from local_significance(observed, background)), trials=trials)


def local_significance(
    observed: int, background: Background
) -> Generator[Progress, None, Significance]:
    estimate, rule = background.estimate, background.answered_by
    c = estimate.counts(observed)
    asymptotic = "li_ma" if isinstance(background, ControlCount) else "likelihood_ratio"
    if not isinstance(rule, Origin):
        own = Probability((yield from background.ln_own_tail(observed)))
        methods = {rule.id: PValue(rule.title, own)}
        if isinstance(background, Bounded):
            return Significance(observed, estimate, methods, (rule.id,), {})
        methods |= {name: p_value(name, c) for name in (FLOOR, asymptotic)}
        return Significance(observed, estimate, methods, (rule.id, FLOOR), {})

    is_chosen = not isinstance(background, ControlCount)
    names = (Origin.UNKNOWN if is_chosen else rule).method_ids
    methods = {name: p_value(name, c) for name in (*names, asymptotic)}
    by_origin = {
        origin: max(filter(None, (methods[name].p for name in origin.method_ids)), default=None)
        for origin in (METHOD_FOR if is_chosen else ())
    }
    return Significance(observed, estimate, methods, rule.method_ids, by_origin)


def comparison(observed: int, estimate: Estimate, beta: float) -> Iterator[Comparison | Progress]:
    c = estimate.counts(observed, beta)
    methods = {}
    for done, name in enumerate(METHODS):
        yield Progress("Methods", done / len(METHODS))
        methods[name] = p_value(name, c)
    low, high = background_interval(c) if estimate.s else (c.x, c.x)
    fit, q = null_estimate(c.n, c.x, c.s), statistic(c)
    yield Comparison(methods, float(fit[0]), float(q[0]), (float(low[0]), float(high[0])))
