"""A made-up analysis with a field of every sort, whose answer repeats its inputs."""

from types import SimpleNamespace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from app.panels.panel import Form, Panel
from app.report import Answer, Report, Row, Table
from engine.core.analysis import Analysis, Part, Slot
from engine.core.check import Check, Verdict
from engine.core.errors import InputError
from engine.core.monte_carlo import Goal
from engine.core.progress import Progress
from engine.core.quantities import Span
from engine.core.spec import AsText, Input, Number, Spec, WholeNumber
from engine.data.histogram import Histogram
from engine.data.sample import Sample, read_sample
from engine.data.spectra import read_histogram


class Measured(Spec):
    kind: Literal["measured"] = "measured"
    value: Annotated[Number, Input("Level", "The measured level.", option="level")]
    spread: Annotated[Number, Field(ge=0), Input("Spread", "Its σ.")] = 0.5


class Counted(Spec):
    kind: Literal["counted"] = "counted"
    off: Annotated[WholeNumber, Input("Control count", "Events in the control region.")]
    spread: Annotated[Number, Field(ge=0), Input("Spread", "Of the ratio.")] = 0.0


class Plain(Spec):
    kind: Literal["plain"] = "plain"


class Robust(Spec):
    kind: Literal["robust"] = "robust"


class Region(Spec):
    name: Annotated[str, Input("Region", "")] = ""
    observed: Annotated[WholeNumber, Field(ge=0), Input("Observed events", "")]
    background: Annotated[Number, Input("Background", "")]
    uncertainty: Annotated[Number, Input("Uncertainty", "")] = 0.0


TOTAL, THREADS = Slot("total"), Slot("threads")


def _total(data, shift):
    yield Progress("Adding", 0.5)
    if shift == 13:
        raise InputError("is unlucky", "pedestal_shift")
    if shift == 130:
        raise KeyboardInterrupt
    yield data.contents.sum() + shift


def _threads(sampling):
    return sampling.workers.count, sampling.workers.executor is not None


class Survey(Analysis):
    kind: Literal["survey"] = "survey"
    data: Annotated[Histogram, Input("Data", "A spectrum.", read=read_histogram)]
    level: Annotated[Measured | Counted, Field(discriminator="kind"), Input("Level", "")]
    method: Annotated[Plain | Robust, Field(discriminator="kind"), Input("Method", "")] = Plain()
    pedestal_shift: Annotated[Number, Input("Shift", "Added to the total.", unit="events")] = 0.0
    range: Annotated[Annotated[Span, AsText()] | None, Input("Range", "", blank="all")] = None
    control: Annotated[Sample | None, Input("Control", "", read=read_sample)] = None
    regions: Annotated[tuple[Region, ...], Input("Regions", "")] = ()

    def parts(self, results):
        yield Part(TOTAL, _total, (self.data, self.pedestal_shift))
        yield Part(THREADS, _threads, (), goal=Goal(1), essential=False)


def _report(spec, results, convention):
    verdict = Verdict.VOID if results[TOTAL] < 0 else Verdict.PASSED
    rows = tuple(
        Row((each.name, str(each.observed)), marked=each.observed > 9) for each in spec.regions
    )
    return Report(
        Answer(
            f"{results[TOTAL]:g}σ",
            "p = 2.9 × 10⁻⁷ ± 3%",
            (f"{convention.sides}, discovery at {convention.discovery_sigma:g}",),
        ),
        (Check("sign", verdict, "Sign", "χ² is fine."),),
        tables=(Table("regions", "Regions", ("Region", "Observed"), rows),),
    )


def _summary(spec, results):
    inputs = spec.model_dump(mode="json")
    return {"total": results[TOTAL], "threads": results.get(THREADS), "inputs": inputs}


def example():
    data = Histogram.from_edges(np.arange(4.0), np.array([3.0, 0.1, 7.0]), unit="µm")
    return Survey(data=data, level=Counted(off=4), pedestal_shift=1.9)


PANEL = Panel(Survey, Form(("data",)), {"Ψ survey: 3.5 bins": example}, _report, _summary)
ENTRY = SimpleNamespace(kind="survey", title="Survey", panel=PANEL)
