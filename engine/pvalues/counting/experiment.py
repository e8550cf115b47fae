"""The counting experiment as an analysis: its inputs and its parts."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from engine.core.analysis import Analysis, Pace, Part, Results, Slot
from engine.core.check import Check, is_trusted
from engine.core.errors import InputError
from engine.core.quantities import Grid
from engine.core.spec import AsText, Input, Number, WholeNumber
from engine.pvalues.counting import studies
from engine.pvalues.counting.backgrounds import Background, Bounded, Size
from engine.pvalues.counting.checks import checks, false_alarm_check
from engine.pvalues.counting.counts import LARGEST, SIX_SIGMA_BETA, size_fault
from engine.pvalues.counting.expected import Expectation, expectation
from engine.pvalues.counting.false_alarms import FalseAlarms, false_alarms
from engine.pvalues.counting.methods import METHODS
from engine.pvalues.counting.null import NullDistribution, null_distribution
from engine.pvalues.counting.origins import Origin
from engine.pvalues.counting.sensitivity import (
    Sweep,
    Trend,
    answer_by_uncertainty,
    default_grid,
    sweep,
)
from engine.pvalues.counting.significance import Comparison, Significance, comparison, significance

ANSWER = Slot[Significance]("answer")
NULL = Slot[NullDistribution]("null")
COMPARISON = Slot[Comparison]("methods")
EXPECTED = Slot[Expectation]("expected")
FALSE_ALARMS = Slot[Mapping[str, FalseAlarms | None]]("false alarms")
SWEEP = Slot[Sweep]("sweep")
MARGIN = Slot[Trend]("margin")
RATES = Slot[studies.Study]("rates")
UNIFORMITY = Slot[studies.Study]("uniformity")
POWER = Slot[studies.Study]("power")

MOST_UNCERTAINTIES = 200


class CountingExperiment(Analysis):
    """How significant is a count over an uncertain background?"""

    kind: Literal["count"] = "count"
    observed: Annotated[
        WholeNumber,
        Field(ge=0, le=LARGEST),
        Input("Observed", "The count in the signal region.", "events"),
    ]
    background: Annotated[
        Background,
        Field(discriminator="kind"),
        Input("Background", "What is known about the count expected with no signal."),
    ]
    trials: Annotated[
        Number,
        Field(ge=1, le=LARGEST),
        Input("Trials factor", "How many independent places were searched."),
    ] = 1.0
    signal: Annotated[
        Annotated[Size, Field(gt=0)] | None,
        Input(
            "Expected signal",
            "Gives the median expected significance, and the exposure needed.",
            "events",
            blank="none",
        ),
    ] = None
    beta: Annotated[
        Annotated[Number, Field(ge=1e-30, le=0.1)] | None,
        Input(
            "β",
            "The confidence-interval methods use a 1 − β interval. Fix it before seeing the data.",
            blank="1.97e-9 (6σ)",
        ),
    ] = None
    uncertainties: Annotated[
        Annotated[Grid, AsText()] | None,
        Input(
            "Uncertainties tried",
            "For significance against uncertainty, as first:last:count.",
            blank="automatic",
        ),
    ] = None
    method: Annotated[
        str,
        Input(
            "Method studied",
            "Drawn beside the answer in the plots of false alarms, uniformity and power.",
            choices={name: method.title for name, method in METHODS.items()},
        ),
    ] = "likelihood_ratio"
    true_background: Annotated[
        Annotated[Size, Field(gt=0)] | None,
        Input(
            "True background",
            "Assumed in the plots of uniformity and power. It can also be dragged.",
            "events",
            blank="best fit",
        ),
    ] = None
    power_level: Annotated[
        Number,
        Field(ge=1e-30, lt=0.5),
        Input("Level for power", "The p-value that counts as a detection in the power plot."),
    ] = 0.00135

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.method not in METHODS:
            raise InputError(f"must be one of {', '.join(METHODS)}", "method")
        if self.signal and self.background.estimate.x <= 0:
            raise InputError("an expected significance needs a background above zero", "signal")
        if grid := self.uncertainties:
            if grid.first < 0 or not 2 <= grid.count <= MOST_UNCERTAINTIES:
                need = f"from 2 to {MOST_UNCERTAINTIES} uncertainties are needed, none negative"
                raise InputError(need, "uncertainties")
            if fault := size_fault(grid.first) or size_fault(grid.last):
                raise InputError(f"each end {fault}", "uncertainties")
        return self

    @property
    def studied_background(self) -> float:
        fitted = studies.best_fit_background(self.observed, self.background.estimate)
        return self.true_background or fitted

    def checks(self, results: Results) -> tuple[Check, ...]:
        alarms = (results.get(FALSE_ALARMS) or {}).get("answer")
        later = [false_alarm_check(alarms)] if alarms else []
        return (*checks(self.background, results[ANSWER]), *later)

    def parts(self, results: Results) -> Iterator[Part]:
        n, background, beta = self.observed, self.background, self.beta or SIX_SIGMA_BETA
        estimate = background.estimate
        rule = background.answered_by if isinstance(background.answered_by, Origin) else None

        yield Part(ANSWER, significance, (n, background, self.trials))
        null = Part(NULL, null_distribution, (n, background), essential=False)
        is_slow_to_draw = rule is None and not isinstance(background, Bounded)
        if not is_slow_to_draw:
            yield null
        if not isinstance(background, Bounded):
            yield Part(COMPARISON, comparison, (n, estimate, beta))
        if self.signal:
            yield Part(EXPECTED, expectation, (self.signal, background, self.trials))
        if is_slow_to_draw:
            yield replace(null, pace=Pace.WHEN_QUIET)
        is_void = results.get(ANSWER) is not None and not is_trusted(self.checks(results))
        if is_void or isinstance(background, Bounded) or estimate.x == estimate.s == 0:
            return

        grid = self.uncertainties or default_grid(estimate.x, estimate.s)
        subject = studies.Subject(estimate, rule, self.method, beta)
        truth = self.studied_background
        later: list[tuple[Slot[Any], Callable[..., Any], tuple[Hashable, ...]]] = [
            (FALSE_ALARMS, false_alarms, (n, estimate, rule, beta)),
            (SWEEP, sweep, (n, estimate.x, rule, grid, beta)),
            (RATES, studies.rate_by_background, (subject, n)),
            (UNIFORMITY, studies.uniformity, (subject, truth)),
            (POWER, studies.power, (subject, truth, self.power_level)),
        ]
        if rule and estimate.x > 0:
            later.insert(0, (MARGIN, answer_by_uncertainty, (n, estimate.x, rule, self.trials)))
        for slot, compute, inputs in later:
            yield Part(slot, compute, inputs, Pace.WHEN_QUIET, essential=False)
