"""An analysis that uses every kind of field, part and layer, and computes next to nothing."""

import threading
import time
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from app import report
from app.catalogue import Entry, Tab
from app.panels.panel import Form, Panel
from app.report import Axis, Figure, Ink
from engine.core.analysis import Analysis, Pace, Part, Slot
from engine.core.check import Check, Verdict
from engine.core.errors import InputError
from engine.core.monte_carlo import Goal, run_toys
from engine.core.progress import Progress
from engine.core.quantities import Span
from engine.core.spec import AsText, Input, Number, Spec, WholeNumber
from engine.data.histogram import Histogram

STARTS = Counter()  # how often each part has begun
DRAWN = Counter()  # how many toys have been drawn
GATE = threading.Event()  # a level of 99 waits for it, and cannot be stopped
LEVEL, TOYS, EXTRA = Slot("level"), Slot("toys"), Slot("extra")


def parse_contents(text, name=""):
    try:
        contents = np.array(text.split(), dtype=float)
    except ValueError:
        raise InputError("the data are not numbers") from None
    return Histogram.from_edges(np.arange(contents.size + 1.0), contents, name=name)


def read_contents(path):
    return parse_contents(path.read_text(), path.name)


def falling(bins, name="falling.txt"):
    contents = np.random.default_rng(1).poisson(300 * np.exp(-np.linspace(0, 7, bins)))
    return Histogram.from_edges(np.linspace(0, 100, bins + 1), contents, name=name)


class Flat(Spec):
    model_config = ConfigDict(title="Flat")
    kind: Literal["flat"] = "flat"
    height: Annotated[Number, Field(gt=0), Input("Height", "Of the plateau.")] = 1


class Sloped(Spec):
    model_config = ConfigDict(title="Sloped")
    kind: Literal["sloped"] = "sloped"
    slope: Annotated[Number, Input("Slope", "It has no default.")]


class Region(Spec):
    name: Annotated[str, Input("Name", "Any text.")] = ""
    observed: Annotated[WholeNumber, Field(ge=0), Input("Observed", "A count.")]
    weight: Annotated[Number, Input("Weight", "Relative.")] = 1


class Fake(Analysis):
    kind: Literal["fake"] = "fake"
    data: Annotated[Histogram, Input("Data", "Bins.", read=read_contents, paste=parse_contents)]
    level: Annotated[Number, Input("Level", "Less than the ceiling.", unit="GeV")] = 3
    ceiling: Annotated[Number, Input("Ceiling", "More than the level.")] = 100
    window: Annotated[
        Annotated[Span, AsText()] | None, Input("Window", "A range.", blank="everything")
    ] = None
    shape: Annotated[Flat | Sloped, Field(discriminator="kind"), Input("Shape", "Which.")] = Flat()
    model: Annotated[str, Input("Model", "Any.", suggestions={"a": "Automatic", "b": "Bent"})] = "a"
    scale: Annotated[
        Literal["log", "lin"], Input("Scale", "Of y.", choices={"log": "Log", "lin": "Linear"})
    ] = "log"
    toys: Annotated[WholeNumber, Field(ge=1), Input("Toys", "Ten take 1 ms.")] = 50
    extra: Annotated[bool, Input("Slow extra", "Waits for Run.")] = False
    regions: Annotated[tuple[Region, ...], Input("Regions", "A table.")] = (Region(observed=3),)

    @model_validator(mode="after")
    def _level_is_below_ceiling(self):
        if self.level >= self.ceiling:
            raise InputError("must be above the level", "ceiling")
        return self

    def parts(self, results):
        yield Part(LEVEL, double, (self.level,))
        if results.final(LEVEL) is not None or self.level == 99:
            yield Part(TOYS, toss, (self.data,), Pace.WHEN_QUIET, Goal(self.toys))
        if self.extra:
            yield Part(EXTRA, extra, (), Pace.ON_REQUEST, essential=False)


def double(level):
    STARTS["level"] += 1
    if level == 99:
        GATE.wait(10)
    if level == 13:
        raise InputError("13 is unlucky", "level")
    if level == 14:
        raise InputError("these inputs disagree")
    return 2 * level + 0 / (level - 15)


def extra():
    STARTS["extra"] += 1
    yield Progress("Extra", 0.5)
    yield "done"


@dataclass(frozen=True)
class Sum:
    toys: int
    total: float
    relative_error: float = 1.0

    def __add__(self, other):
        return Sum(self.toys + other.toys, self.total + other.total)


def draw(task, generator, toys):
    time.sleep(0.001)
    DRAWN["toys"] += toys
    return Sum(toys, float(generator.random(toys).sum()))


def toss(data, *, sampling):
    STARTS["toys"] += 1
    yield from run_toys(draw, None, seed=1, chunk_toys=10, sampling=sampling)


def figures(spec):
    data, is_log = spec.data, spec.scale == "log"
    x, n = data.centres, data.contents

    def height(values):
        with np.errstate(divide="ignore"):
            return np.log10(values) if is_log else values

    smooth = 300 * np.exp(-0.07 * x)
    window = spec.window or Span(data.lows[0], data.highs[-1])
    bars = height(np.maximum(n - np.sqrt(n), 0)), height(n + np.sqrt(n + 1) + 0.8)
    spectrum = (
        report.Band("band", x, height(0.8 * smooth), height(1.2 * smooth), "Uncertainty"),
        report.Points("data", x, height(n), data.name, y_bars=bars),
        report.Curve("fit", x, height(smooth), "Background", dashed=True),
        report.Handle("window", "window", (window.low, window.high), "Window"),
    )
    pulls = report.Bars("pulls", data.lows, data.highs, (n - smooth) / np.sqrt(smooth + 1))
    strip = report.Strip(Axis("Pull"), (pulls, report.Rule("zero", 0)))
    dip = -spec.level * 5 * np.exp(-((x - 40) ** 2) / 20) - 0.3
    sigmas = [-0.8, -1.64, -2.87, -4.5, -6.54]
    tail = (
        *(report.Rule(f"{z}", p, f"{z + 1}σ", ink=Ink.RED) for z, p in enumerate(sigmas)),
        report.Curve("p", x, dip, "Observed", Ink.DATA),
        report.Note("least", 40, dip.min(), "{least} <b>p</b>"),
        report.Handle("level", "level", (spec.level,)),
    )
    names = Axis("", categories=("Plug-in", "Prior-predictive, truncated Gaussian", "Supremum"))
    dots = report.Points("z", np.array([3.1, 3.9, 4.4]), np.arange(3.0), ink=Ink.BLUE)
    five = report.Rule("five", 4, "discovery", vertical=True)
    return (
        Figure(
            "spectrum", "Spectrum", Axis("m [GeV]"), Axis("Events", is_log), spectrum, strip, True
        ),
        Figure("tail", "Local p-value", Axis("<i>m</i> [GeV]"), Axis("Local p", log=True), tail),
        Figure("methods", "Methods", Axis("Z"), names, (dots, five)),
    )


def make_report(spec, results, convention):
    if spec.level == 16:
        raise KeyError("no such thing")
    toys = results.get(TOYS)
    rows = [report.Row((each.name, str(each.observed))) for each in spec.regions]
    rows += [
        report.Row(("Answer", "1"), marked=True),
        report.Row(("Variant", "–"), folded=True, note="It is undefined here. " * 9),
    ]
    verdict = Verdict.VOID if spec.level == 50 else Verdict.PASSED
    return report.Report(
        report.Answer(
            f"{results[LEVEL]:g} from {spec.level:g}",
            f"{toys.tally.toys if toys else 0} toys",
            (str(convention.sides),),
        ),
        (Check("sane", verdict, "Level & sense", "Try a <b>lower</b> level."),),
        figures(spec)[: 3 if toys else 2],
        (report.Table("regions", "Regions", ("Name", "Observed"), tuple(rows), "A footnote."),),
        (report.FollowUp("Raise the level", spec.edited({"level": spec.level + 0.5})),),
    )


@dataclass(frozen=True)
class FakeEntry(Entry):
    panel = Panel(
        Fake,
        Form(
            ("data", "level", "ceiling", "window", "shape", "model", "scale"),
            ("toys", "extra", "regions"),
            applies=lambda spec, field: field != "model" or spec.scale == "log",
        ),
        {"Small": lambda: Fake(data=falling(60)), "Large": lambda: Fake(data=falling(10_000))},
        make_report,
        lambda spec, results: {},
    )


FAKE = FakeEntry("fake", Tab.POOLING, "Fake", "")
