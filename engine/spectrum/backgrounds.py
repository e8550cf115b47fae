"""Background models as the fitter sees them: mean counts per bin, for many parameter rows at once.

A model is centred and whitened: parameters of 0 give `means`, and there the Fisher matrix is the
identity. Without that, ill-conditioned forms such as the dijet function stop at wrong minima.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from engine.core.arrays import Floats, Indices
from engine.core.logspace import ln_total

_LOWEST_EXPONENT = -250.0  # means are lifted to this, which keeps 1/mean² finite
LIFTED = 1e-100  # every lifted mean is below this


class Response(NamedTuple):
    """How ln L depends on each bin's mean μ = background + s · template: arrays [row, bin]."""

    pull: Floats  # ∂ ln L / ∂μ = n/μ − 1
    weight: Floats  # −∂² ln L / ∂μ² = n/μ²
    weighted_templates: Floats  # weight · template; empty if there is no signal
    signal: Floats  # s: [row, 1], or empty


class Derivatives(NamedTuple):
    gradient: Floats  # of ln L: [row, parameter]
    hessian: Floats  # of −ln L, its upper triangle: [row, pair]
    with_signal: Floats  # the Hessian's column for s: [row, parameter], or empty


@cache
def pairs(size: int) -> tuple[Indices, Indices]:
    return np.triu_indices(size)


def _products(columns: Floats) -> Floats:
    first, second = pairs(columns.shape[1])
    return columns[:, first] * columns[:, second]


def _whitening(means: Floats, slopes: Floats) -> Floats:
    return np.linalg.inv(np.linalg.qr(np.sqrt(means)[:, None] * slopes, mode="r"))


class Background(ABC):
    means: Floats  # [bin]
    slopes: Floats  # [bin, parameter]: ∂ ln mean / ∂ parameter, at 0

    @property
    def size(self) -> int:
        return int(self.slopes.shape[1])

    @property
    def terms(self) -> int:
        """How many numbers one row takes to evaluate."""
        return len(self.means)

    @cached_property
    def spread(self) -> Floats:
        """The relative error of each bin's fitted mean."""
        return np.asarray(np.linalg.norm(self.slopes, axis=1))

    def slope_products(self) -> Floats:
        """[bin, pair]: a weighted sum of these over the bins is a Hessian's upper triangle."""
        return _products(self.slopes)

    def at(self, parameters: Floats) -> Floats:
        """The means [row, bin], for parameters [row, parameter]."""
        return self.evaluate(parameters)[:, : len(self.means)]

    def lifts(self, parameters: Floats) -> Floats:
        """[row, bin]: by how much `evaluate` overstates the logarithm of a vanishing mean."""
        return np.zeros((len(parameters), len(self.means)))

    @property
    @abstractmethod
    def flat_parameters(self) -> Floats:
        """Those of a constant density with as many events: a start that owes nothing to the fit."""

    @abstractmethod
    def evaluate(self, parameters: Floats) -> Floats:
        """[row, term]: the means, followed by whatever else `derivatives` needs."""

    @abstractmethod
    def derivatives(self, terms: Floats, response: Response) -> Derivatives: ...

    @abstractmethod
    def retreat(self, start: Floats, end: Floats, signals: tuple[Floats, Floats]) -> Floats:
        """The fraction of a rejected step to try next, given the signal's events at each end."""

    @abstractmethod
    def centred(self, parameters: Floats) -> Self:
        """The same model, centred and whitened at these parameters."""

    @abstractmethod
    def extended(self, slopes: Floats) -> Self:
        """With further parameters, given as ∂ ln mean / ∂ parameter: [(node,) bin, parameter]."""

    @abstractmethod
    def thinned(self, probes: Floats, tolerance: float) -> Self:
        """A quicker copy, whose means at each probe are within `tolerance` σ of the true ones."""


@dataclass(frozen=True, eq=False)
class LinearBackground(Background):
    """mean = means · (1 + slopes · θ): a polynomial, integrated over each bin exactly."""

    means: Floats
    slopes: Floats
    flat: Floats  # the means of a constant density

    @cached_property
    def _basis(self) -> Floats:
        return np.ascontiguousarray(self.slopes.T * self.means)

    @cached_property
    def _basis_products(self) -> Floats:
        return self.slope_products() * self.means[:, None] ** 2

    @property
    def flat_parameters(self) -> Floats:
        return (self.flat - self.means) @ self.slopes

    def evaluate(self, parameters: Floats) -> Floats:
        means = parameters @ self._basis
        means += self.means
        return means

    def derivatives(self, terms: Floats, response: Response) -> Derivatives:
        pull, weight, templates, _ = response
        with_signal = templates @ self._basis.T if templates.size else templates
        return Derivatives(pull @ self._basis.T, weight @ self._basis_products, with_signal)

    def retreat(self, start: Floats, end: Floats, signals: tuple[Floats, Floats]) -> Floats:
        fall = (1 - (self.at(end) + signals[1]) / (self.at(start) + signals[0])).max(axis=1)
        return np.where(fall >= 1, 0.95 / fall, 0.5)

    def centred(self, parameters: Floats) -> Self:
        means = np.maximum(self.at(parameters[None])[0], 1e-12)
        return self._whitened(means, self._basis.T / means[:, None])

    def extended(self, slopes: Floats) -> Self:
        return self._whitened(self.means, np.hstack([self.slopes, slopes]))

    def thinned(self, probes: Floats, tolerance: float) -> Self:
        return replace(self)

    def _whitened(self, means: Floats, slopes: Floats) -> Self:
        return replace(self, means=means, slopes=slopes @ _whitening(means, slopes))


@dataclass(frozen=True, eq=False)
class ExponentialBackground(Background):
    """mean = Σ exp(offsets + basis · θ) over the quadrature nodes of each bin.

    Only the `split` bins are summed node by node. The rest use means · exp(slopes · θ), which is
    the same to first order in θ, and is enough wherever the density's shape barely changes.
    """

    offsets: Floats  # [node, bin]
    basis: Floats  # [node, bin, parameter]
    split: Indices
    flat: Floats  # the first node's offsets for a constant density

    def __post_init__(self) -> None:
        shares = np.exp(self.offsets - self._ln_means)
        object.__setattr__(self, "slopes", np.einsum("nb,nbp->bp", shares, self.basis))
        object.__setattr__(self, "means", np.exp(np.maximum(self._ln_means, _LOWEST_EXPONENT)))

    @property
    def terms(self) -> int:
        return len(self.means) + len(self.offsets) * len(self.split)

    @property
    def flat_parameters(self) -> Floats:
        return np.asarray(np.linalg.lstsq(self.basis[0], self.flat - self.offsets[0])[0], float)

    @cached_property
    def _ln_means(self) -> Floats:
        return ln_total(self.offsets.T)

    @cached_property
    def _offsets(self) -> Floats:
        return np.concatenate([self._ln_means, self.offsets[:, self.split].T.ravel()])

    @cached_property
    def _split_basis(self) -> Floats:
        """[split bin, node, parameter]."""
        return self.basis[:, self.split].transpose(1, 0, 2).copy()

    @cached_property
    def _node_products(self) -> Floats:
        return _products(self._split_basis.reshape(-1, self.size))

    @cached_property
    def _columns(self) -> Floats:
        return np.vstack([self.slopes, self._split_basis.reshape(-1, self.size)]).T.copy()

    @cached_property
    def _plain(self) -> tuple[Floats, Floats]:
        """The slopes and their products, with the split bins' set to zero."""
        slopes, products = self.slopes.copy(), self.slope_products()
        slopes[self.split] = products[self.split] = 0
        return slopes, products

    def _exponents(self, parameters: Floats) -> Floats:
        exponents = parameters @ self._columns
        exponents += self._offsets
        return exponents

    def evaluate(self, parameters: Floats) -> Floats:
        exponents = self._exponents(parameters)
        if not exponents.min() > _LOWEST_EXPONENT:
            lifts = self._lifts(exponents)
            exponents[:, : len(self.means)] += lifts
            exponents[:, len(self.means) :] += np.repeat(lifts[:, self.split], len(self.offsets), 1)
        terms = np.exp(exponents, out=exponents)
        if self.split.size:
            terms[:, self.split] = self._nodes(terms) @ np.ones(len(self.offsets))
        return terms

    def lifts(self, parameters: Floats) -> Floats:
        return self._lifts(self._exponents(parameters))

    def _lifts(self, exponents: Floats) -> Floats:
        highest = exponents[:, : len(self.means)].copy()
        if self.split.size:
            highest[:, self.split] = self._nodes(exponents).max(axis=2)
        return np.maximum(_LOWEST_EXPONENT - highest, 0.0)

    def _nodes(self, terms: Floats) -> Floats:
        return terms[:, len(self.means) :].reshape(len(terms), -1, len(self.offsets))

    def derivatives(self, terms: Floats, response: Response) -> Derivatives:
        pull, weight, templates, signal = response
        slopes, products = self._plain
        curvature = background = terms[:, : len(self.means)]
        with_signal = templates
        if templates.size:
            overlap = templates * background
            curvature, with_signal = background - signal * overlap, overlap @ slopes
        gradient, hessian = (pull * background) @ slopes, curvature @ products
        if self.split.size:
            nodes, upper = self._nodes(terms), pairs(self.size)
            # ∂ background / ∂θ: [row, split bin, parameter]
            jacobian = (nodes.transpose(1, 0, 2) @ self._split_basis).transpose(1, 0, 2).copy()
            pulls = (nodes * pull[:, self.split, None]).reshape(len(terms), -1)
            basis = self._split_basis.reshape(-1, self.size)
            gradient += pulls @ basis
            hessian += ((jacobian * weight[:, self.split, None]).mT @ jacobian)[:, *upper]
            if len(terms) > self.size:  # enough rows to repay a table of products
                hessian -= pulls @ self._node_products
            else:
                hessian -= ((pulls[:, None] * basis.T) @ basis)[:, *upper]
            if templates.size:
                with_signal += np.einsum("rb,rbp->rp", templates[:, self.split], jacobian)
        return Derivatives(gradient, hessian, with_signal)

    def retreat(self, start: Floats, end: Floats, signals: tuple[Floats, Floats]) -> Floats:
        # A tail far below one event has no say in the step, which may then blow it up. Stop where
        # it begins to count, since halving would overshoot that point on either side.
        exponents = self._exponents(start)
        rise = self._exponents(end) - exponents
        room = np.maximum(np.log(1e-4) - exponents, 2)
        return np.asarray(1 / np.maximum((rise / room).max(axis=1), 2))

    def centred(self, parameters: Floats) -> Self:
        return replace(self, offsets=self.offsets + self.basis @ parameters)._whitened()

    def extended(self, slopes: Floats) -> Self:
        slopes = np.broadcast_to(slopes, (*self.offsets.shape, slopes.shape[-1]))
        return replace(self, basis=np.concatenate([self.basis, slopes], axis=2))._whitened()

    @np.errstate(all="ignore")
    def thinned(self, probes: Floats, tolerance: float) -> Self:
        means = np.exp(self.offsets[..., None] + self.basis @ probes.T).sum(axis=0)
        plain = self.means[:, None] * np.exp(self.slopes @ probes.T)
        # A probe may send an empty tail through the roof, where no fit would follow it.
        reachable = plain < 10 * self.means[:, None] + 10
        misfit = np.where(reachable, (plain - means) ** 2 / (means + 0.01), 0).max(axis=1)
        order = np.argsort(misfit)
        return replace(self, split=np.sort(order[~(np.cumsum(misfit[order]) < tolerance**2)]))

    def _whitened(self) -> Self:
        return replace(self, basis=self.basis @ _whitening(self.means, self.slopes))
