"""The null models as inputs. Each parameter is fixed, lies in a range, or is unknown."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator

from engine.core.errors import InputError
from engine.core.formula import Formula
from engine.core.models.continuous import Exponential, Normal, Uniform
from engine.core.models.density import Density
from engine.core.models.discrete import Binomial, Poisson
from engine.core.models.model import Bounds, Domain, Model
from engine.core.quantities import Span, number_text, parse_number
from engine.core.spec import AsText, Input, Spec, WholeNumber
from engine.data.counts import MOST_EVENTS

LARGEST = 1e100  # so that squares stay finite

_HOW = "A value, a range low:high, or blank if it is unknown."
_UNKNOWN = BeforeValidator(lambda value: None if str(value).strip() == "unknown" else value)


@dataclass(frozen=True)
class Setting:
    """What the null says of a parameter: "3", or "2:5"."""

    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(parse_number(text), parse_number(text))
        except InputError:
            if not any(mark in text.strip()[1:] for mark in (":", "–", "-", "..", " to ")):
                raise
        span = Span.parse(text)
        return cls(span.low, span.high)

    def __str__(self) -> str:
        return number_text(self.low) if self.low == self.high else str(Span(self.low, self.high))


def bounds_of(setting: Setting | None, domain: Domain) -> Bounds:
    if setting is None:
        return domain.value
    return Bounds(max(setting.low, domain.value.low), min(setting.high, domain.value.high))


def _within(low: float, high: float, *, is_scale: bool = False) -> AfterValidator:
    """A range may reach the ends of a count's or a probability's domain; a value may not."""

    def check(setting: Setting | None) -> Setting | None:
        if setting is None:
            return None
        if setting.low < low or setting.high <= low or (is_scale and setting.low <= low):
            raise InputError(f"must be above {low:g}, not {setting}")
        if setting.high > high or setting.low >= high:
            raise InputError(f"must be below {high:g}, not {setting}")
        if low == 0 and setting.high < 1 / LARGEST:
            raise InputError(f"must be at least {1 / LARGEST:g}, not {setting}")
        return setting

    return AfterValidator(check)


def _usable(span: Span | None) -> Span | None:
    if span and max(-span.low, span.high) > LARGEST:
        raise InputError(f"the limit on an end is ±{LARGEST:g}")
    return span


_Setting = Annotated[Annotated[Setting, AsText()] | None, _UNKNOWN]
_Scale = Annotated[_Setting, _within(0, LARGEST, is_scale=True)]
Rate = Annotated[_Setting, _within(0, MOST_EVENTS)]
_Range = Annotated[
    Annotated[Span, AsText()] | None,
    AfterValidator(_usable),
    Input(
        "Range",
        "low:high. The null gives no value outside it. A sample needs one; for a histogram, only "
        "the bins wholly inside it are tested.",
        blank="a histogram's own",
    ),
]


class NullSpec(Spec):
    def model(self, extent: Span | None) -> Model:
        """`extent` is that of the histogram, if the data are one."""
        raise NotImplementedError

    def settings(self) -> dict[str, Setting | None]:
        """By the name of the parameter."""
        return {name: value for name, value in self if name in ("mean", "sigma", "probability")}


class NormalNull(NullSpec):
    model_config = ConfigDict(title="Normal")
    kind: Literal["normal"] = "normal"
    mean: Annotated[_Setting, _within(-LARGEST, LARGEST), Input("Mean", _HOW, blank="unknown")] = (
        None
    )
    sigma: Annotated[_Scale, Input("Width σ", _HOW, blank="unknown")] = None

    def model(self, extent: Span | None) -> Model:
        return Normal()


class ExponentialNull(NullSpec):
    model_config = ConfigDict(title="Exponential")
    kind: Literal["exponential"] = "exponential"
    mean: Annotated[_Scale, Input("Mean", _HOW, blank="unknown")] = None

    def model(self, extent: Span | None) -> Model:
        return Exponential()


class PoissonNull(NullSpec):
    model_config = ConfigDict(title="Poisson")
    kind: Literal["poisson"] = "poisson"
    mean: Annotated[Rate, Input("Mean", _HOW, blank="unknown")] = None

    def model(self, extent: Span | None) -> Model:
        return Poisson()


class BinomialNull(NullSpec):
    model_config = ConfigDict(title="Binomial, or coin")
    kind: Literal["binomial"] = "binomial"
    trials: Annotated[
        WholeNumber,
        Field(ge=1, le=10**8),
        Input("Trials", "Behind each value. With 1, the values are 0 or 1, as for a coin."),
    ] = 1
    probability: Annotated[_Setting, _within(0, 1), Input("Probability", _HOW, blank="unknown")] = (
        None
    )

    def model(self, extent: Span | None) -> Model:
        return Binomial(self.trials)


def _span(given: Span | None, extent: Span | None) -> Span:
    if span := given or extent:
        return span
    raise InputError("for a sample, the model needs its range, as low:high", "null.range")


class UniformNull(NullSpec):
    model_config = ConfigDict(title="Uniform")
    kind: Literal["uniform"] = "uniform"
    range: _Range = None

    def model(self, extent: Span | None) -> Model:
        return Uniform(_span(self.range, extent))


class DensityNull(NullSpec):
    model_config = ConfigDict(title="Typed density")
    kind: Literal["density"] = "density"
    density: Annotated[
        Formula,
        AsText(),
        Input("Density ∝", "A formula in x, such as exp(-x^4). It need not be normalised."),
    ] = Formula.parse("exp(-x^2/2)")
    range: _Range = None

    @field_validator("density")
    @classmethod
    def _check_density(cls, density: Formula) -> Formula:
        density.check_names(["x"])
        if density.summaries:
            raise InputError(f"a density is a function of one x, so no {density.summaries[0]}(…)")
        return density

    def model(self, extent: Span | None) -> Model:
        return Density(self.density, _span(self.range, extent))


Null = NormalNull | ExponentialNull | PoissonNull | BinomialNull | UniformNull | DensityNull

_BY_NAME: dict[str, tuple[type[NullSpec], tuple[str, ...]]] = {
    "normal": (NormalNull, ("mean", "sigma")),
    "exponential": (ExponentialNull, ("mean",)),
    "poisson": (PoissonNull, ("mean",)),
    "binomial": (BinomialNull, ("trials", "probability")),
    "uniform": (UniformNull, ("low", "high")),
}


@dataclass(frozen=True)
class Alternative:
    """A model with nothing unknown: "normal(0.5, 1)", or a density, "exp(-abs(x)) on -9:9"."""

    text: str
    spec: NullSpec

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        name, _, inside = text.lower().partition("(")
        values: dict[str, Any]
        if (name := name.strip()) in _BY_NAME:
            spec_type, names = _BY_NAME[name]
            numbers = inside.removesuffix(")").split(",")
            if len(numbers) != len(names) or not inside.endswith(")"):
                raise InputError(f"write it as {name}({', '.join(names)})")
            values = dict(zip(names, map(number_text, map(parse_number, numbers)), strict=True))
            values = {"range": ":".join(values.values())} if name == "uniform" else values
        else:
            density, _, span = text.partition(" on ")
            spec_type, values = DensityNull, {"density": density, "range": span or None}
        try:
            return cls(text, spec_type.of(values))
        except InputError as error:
            named = f"its {error.field} " * str(error).startswith("must")
            raise InputError(f"{named}{error}") from None

    def __str__(self) -> str:
        return self.text
