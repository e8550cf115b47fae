"""Several regions as an analysis: separate searches, or channels of one signal."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from engine.core.analysis import Analysis, Pace, Part, Results, Slot
from engine.core.check import Check
from engine.core.errors import InputError
from engine.core.monte_carlo import Goal, Run
from engine.core.probability import Probability
from engine.core.quantities import Amount
from engine.core.spec import Input, Seed, WholeNumber
from engine.pvalues.counting.backgrounds import Uncertainty
from engine.pvalues.counting.origins import Origin
from engine.pvalues.multiplicity import Corrected, Level, Looks, check_looks, corrected
from engine.pvalues.regions.calibration import Calibration, calibrate, default_goal
from engine.pvalues.regions.checks import agreement_check, table_checks, toy_checks
from engine.pvalues.regions.joint import JointFit, joint_fit
from engine.pvalues.regions.table import ORIGINS, Region, Singly, singly

SINGLY = Slot[Singly]("regions")
CORRECTED = Slot[Corrected]("corrections")
JOINT = Slot[JointFit]("joint fit")
TOYS = Slot[Run[Calibration]]("toys")

MOST_REGIONS = 10_000
MOST_CHANNELS = 2_000
_UNASKED_CELLS = 4_000_000  # toys × channels in about 10 s


class Mode(StrEnum):
    SEPARATE = "separate"
    JOINT = "joint"


def _corrected(found: Singly, looks: int | None, level: float) -> Corrected:
    return corrected(found.ln_p, looks, level)


class SeveralRegions(Analysis):
    """How significant are the counts of several regions?"""

    kind: Literal["regions"] = "regions"
    regions: Annotated[
        tuple[Region, ...],
        Input("Regions", "A row for each region: observed, background, uncertainty and signal."),
    ]
    mode: Annotated[
        Mode,
        Input(
            "They are",
            "Separate searches are corrected for their number. Channels are fitted together.",
            choices={"separate": "Separate searches", "joint": "Channels of one signal"},
        ),
    ] = Mode.SEPARATE
    origin: Annotated[
        Origin,
        Input(
            "Origin",
            "Where the uncertainties come from. If unknown, the least significant is taken.",
            choices=ORIGINS,
        ),
    ] = Origin.UNKNOWN
    shared: Annotated[
        Uncertainty,
        Input(
            "Shared systematic",
            "A percentage by which all the backgrounds may be off together.",
        ),
    ] = Amount(0, percent=True)
    level: Level = 0.05
    looks: Looks = None
    toys: Annotated[
        Annotated[WholeNumber, Field(ge=100, le=10**9)] | None,
        Input("Toys", "How many weighted toys calibrate the joint fit.", blank="automatic"),
    ] = None
    seed: Seed = 1

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        most = MOST_CHANNELS if self.is_joint else MOST_REGIONS
        if not 1 <= len(self.regions) <= most:
            raise InputError(f"from 1 to {most:,} regions are needed", "regions")
        if self.shared.value and not self.shared.percent:
            raise InputError("must be a percentage, such as 5%", "shared")
        if self.shared.value > 100:
            raise InputError("must be at most 100%", "shared")
        if not self.is_joint:
            check_looks(self.looks, len(self.regions))
            return self
        yields = [region.signal for region in self.regions]
        if None in yields:
            need = "channels of one signal need its expected yield; write 0 for none"
            raise InputError(need, f"regions.{yields.index(None)}.signal")
        if not any(yields):
            raise InputError("at least one channel must expect a signal", "regions.0.signal")
        return self

    @property
    def is_joint(self) -> bool:
        return self.mode is Mode.JOINT

    @property
    def needs_toys(self) -> bool:
        """One channel by itself is the counting experiment, which is summed exactly."""
        return self.is_joint and (len(self.regions) > 1 or self.shared.value > 0)

    @property
    def names(self) -> list[str]:
        return [region.name or f"row {row}" for row, region in enumerate(self.regions, 1)]

    def answer(self, results: Results) -> Probability | None:
        """None until it is known, or if the backgrounds support none."""
        found = results[SINGLY]
        if not self.is_joint:
            correction = results.get(CORRECTED)
            return correction.p if correction else None
        if self.needs_toys:
            run = results.get(TOYS)
            return run.tally.p if run else None
        return Probability(found.ln_p[0]) if found.columns.is_usable[0] else None

    def checks(self, results: Results) -> tuple[Check, ...]:
        names = self.names
        checks = [*table_checks(results[SINGLY].columns, names, is_joint=self.is_joint)]
        if (fit := results.get(JOINT)) and len(names) > 1:
            checks.append(agreement_check(fit, names))
        if run := results.get(TOYS):
            checks += toy_checks(run.tally, finished=run.finished)
        return tuple(checks)

    def parts(self, results: Results) -> Iterator[Part]:
        shared = self.shared.of(1)
        yield Part(SINGLY, singly, (self.regions, self.origin, 0.0 if self.is_joint else shared))
        if (found := results.get(SINGLY)) is None:
            return
        columns = found.columns
        if not self.is_joint:
            if columns.is_usable.any():
                yield Part(CORRECTED, _corrected, (found, self.looks, self.level))
        elif columns.is_usable.all():
            yield Part(JOINT, joint_fit, (columns, shared))
            if self.needs_toys and (fit := results.get(JOINT)):
                goal = default_goal(columns.n.size, shared, math.sqrt(fit.q))
                goal = Goal(self.toys) if self.toys else goal
                is_slow = goal.most_toys * columns.n.size > _UNASKED_CELLS
                pace = Pace.ON_REQUEST if is_slow else Pace.AT_ONCE
                yield Part(TOYS, calibrate, (columns, shared, self.seed), pace, goal)
