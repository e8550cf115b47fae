"""The families of background shapes, and their fits to the data, order by order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.special import eval_legendre

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.quantities import parse_whole_number
from engine.data.histogram import Histogram
from engine.spectrum.backgrounds import Background, ExponentialBackground, LinearBackground
from engine.spectrum.fitter import fit

HIGHEST_ORDER = 20

FAMILIES = {
    "poly": "polynomial of degree {}",
    "exppoly": "exp(polynomial) of degree {}",
    "explog": "exp(polynomial in ln x) of degree {}",
    "expsqrt": "exp(polynomial in √(x − x₀)) of degree {}",
    "dijet": "dijet function with {} parameters",
}


@dataclass(frozen=True)
class Shape:
    """A family and its order, written "exppoly:2".

    The order is the polynomial's degree, except that dijet:k is
    p₀ (1 − z)^p₁ z^(p₂ + p₃ ln z + …) with k parameters, where z = x/√s.
    """

    family: str
    order: int

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            known = ", ".join(f"{family}:k" for family in FAMILIES)
            raise InputError(f"{self.family!r} is not a background; use auto, {known}")
        lowest = 2 if self.family == "dijet" else 0
        if not lowest <= self.order <= HIGHEST_ORDER:
            raise InputError(f"the order of {self.family} must be {lowest} to {HIGHEST_ORDER}")

    @classmethod
    def parse(cls, text: str) -> Self:
        family, colon, order = (piece.strip() for piece in text.lower().partition(":"))
        if family in FAMILIES and not order:
            raise InputError(f"{family} needs an order, as in {family}:3")
        return cls(family, parse_whole_number(order) if colon else 0)

    def __str__(self) -> str:
        return f"{self.family}:{self.order}"

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.order + (self.family != "dijet")

    @property
    def title(self) -> str:
        return FAMILIES[self.family].format(self.order)


@dataclass(frozen=True, eq=False)
class BackgroundFit:
    shape: Shape
    model: Background  # centred on the fit
    deviance: float
    converged: bool


def fit_family(
    spectrum: Histogram, family: str, most_parameters: int, sqrt_s: float | None = None
) -> Iterator[BackgroundFit]:
    """Fit each order in turn, starting from the one before, so that no start values are needed."""
    counts = spectrum.contents
    model, new_slopes = _first_order(spectrum, family, sqrt_s)
    for size in range(1, most_parameters + 1):
        if size > 1:
            model = model.extended(new_slopes(size - 1, model)[..., None])
        fits = fit(model, counts[None])
        if np.isfinite(fits.deviance[0]):
            model = model.centred(fits.parameters[0])
        if family != "dijet" or size > 1:
            shape = Shape(family, size - (family != "dijet"))
            yield BackgroundFit(shape, model, float(fits.deviance[0]), not fits.failed[0])


def _first_order(
    spectrum: Histogram, family: str, sqrt_s: float | None
) -> tuple[Background, Callable[[int, Background], Floats]]:
    """A constant density, and a function that gives each further parameter's slopes."""
    lows, highs = spectrum.lows, spectrum.highs
    if family in ("explog", "dijet"):
        if lows[0] <= 0:
            raise InputError(f"the {family} background needs a range above zero", "background")
        lows, highs = np.log(lows), np.log(highs)
    elif family == "expsqrt":
        lows, highs = np.sqrt(lows - lows[0]), np.sqrt(highs - lows[0])
    # Integrate in the family's own variable t, where its density is smooth.
    bins = len(lows)
    points, weights = leggauss(
        11 if family == "poly" else 8 if bins < 1000 else 4 if bins < 5000 else 2
    )
    t = lows + (highs - lows) * (points[:, None] + 1) / 2
    dx_dt = np.exp(t) if family in ("explog", "dijet") else t if family == "expsqrt" else 1.0
    events = weights[:, None] * (highs - lows) * dx_dt
    total = spectrum.contents.sum()
    events *= total / events.sum()
    scaled = 2 * (t - lows[0]) / (highs[-1] - lows[0]) - 1
    constant = np.full((*t.shape, 1), total**-0.5)

    def polynomial(degree: int, _: Background) -> Floats:
        return np.asarray(eval_legendre(degree, scaled))

    def integrated(degree: int, model: Background) -> Floats:
        return np.asarray((events * polynomial(degree, model)).sum(axis=0) / model.means)

    if family == "poly":
        flat = events.sum(axis=0)
        return LinearBackground(flat, constant[0], flat), integrated
    first = ExponentialBackground(np.log(events), constant, np.arange(bins), np.log(events[0]))
    if family != "dijet":
        return first, polynomial
    if sqrt_s is None:
        raise InputError("the dijet background needs the collision energy √s", "sqrt_s")
    if sqrt_s < spectrum.highs[-1]:
        raise InputError(
            f"√s must be at least the range's upper end, {spectrum.highs[-1]:g}, in the same unit",
            "sqrt_s",
        )
    end_point = np.log1p(-np.exp(t) / sqrt_s)
    return first, lambda term, model: end_point if term == 1 else polynomial(term - 1, model)
