"""Channels with no signal, drawn as the counting experiment does for each origin.

Toys are tilted towards an excess, so that a tail of any depth is reached. A tilt is a gain g for
each channel, which takes its mean count b to b(1 + g) and moves its background's measurement to
match. `gains` has a line for each tilt, and `which` names each toy's. `draw` gives the counts, the
measured backgrounds, and ln(density under each tilt / density with no signal).
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import expit, wrightomega

from engine.core.arrays import Floats, Indices
from engine.pvalues.counting.priors import LogNormal

_LARGEST_MEAN = 1e18  # that NumPy draws from
_LARGEST_LN_ODDS = 60.0


class Sampler(Protocol):
    @property
    def mean(self) -> Floats:
        """b"""

    @property
    def variance(self) -> Floats:
        """What the background's uncertainty adds to the variance of the excess."""

    def centre(self, gains: Floats) -> tuple[Floats, Floats]:
        """The typical count and measured background under each tilt."""

    def draw(
        self, gains: Floats, which: Indices, rng: Generator
    ) -> tuple[Floats, Floats, Floats]: ...


@dataclass(frozen=True, eq=False)
class Remeasured:
    """N ~ Poisson(κν) and X ~ Normal(ν, s): the toys of the calibrated likelihood ratio."""

    nu: Floats
    s: Floats
    kappa: float
    variance: Floats

    @property
    def mean(self) -> Floats:
        return self.kappa * np.maximum(self.nu, 0)

    def centre(self, gains: Floats) -> tuple[Floats, Floats]:
        counts = self._counts(gains)
        return counts, self.nu + self.s * self._pulls(gains)

    def draw(self, gains: Floats, which: Indices, rng: Generator) -> tuple[Floats, Floats, Floats]:
        n, pulls = rng.poisson(self._counts(gains)[which]).astype(float), self._pulls(gains)
        z = rng.standard_normal(n.shape) + pulls[which]
        ln_ratio = n @ np.log1p(gains).T + z @ pulls.T
        return n, self.nu + self.s * z, ln_ratio - (self.mean * gains + pulls**2 / 2).sum(axis=1)

    def _counts(self, gains: Floats) -> Floats:
        return np.minimum(self.mean * (1 + gains), _LARGEST_MEAN)

    def _pulls(self, gains: Floats) -> Floats:
        """A low measurement only helps a channel that has events."""
        return np.asarray(self.kappa * self.s * gains * np.expm1(-self._counts(gains)))


@dataclass(frozen=True, eq=False)
class Conditioned:
    """N ~ Binomial(n + m, κ/(κ + τ)), which is free of ν: the conditioning method.

    If n + m is not whole, its last event is there with the chance of the fraction.
    """

    total: Floats
    ratio: Floats
    kappa: float

    @property
    def mean(self) -> Floats:
        return self.total / (1 + self.ratio / self.kappa)

    @property
    def variance(self) -> Floats:
        return self.mean * self.kappa / self.ratio

    def centre(self, gains: Floats) -> tuple[Floats, Floats]:
        whole, last = self._ln_odds()
        tilt = self._tilt(gains)
        n = np.floor(self.total) * expit(whole + tilt) + expit(last + tilt)
        return n, self._rest(n)

    def draw(self, gains: Floats, which: Indices, rng: Generator) -> tuple[Floats, Floats, Floats]:
        (whole, last), tilt, trials = self._ln_odds(), self._tilt(gains), np.floor(self.total)
        n = rng.binomial(trials.astype(np.int64), expit(whole + tilt)[which]).astype(float)
        n += rng.random(n.shape) < expit(last + tilt)[which]
        ln_norm = trials * _ln_mean_factor(whole, tilt) + _ln_mean_factor(last, tilt)
        return n, self._rest(n), n @ tilt.T - ln_norm.sum(axis=1)

    @np.errstate(divide="ignore")
    def _ln_odds(self) -> tuple[Floats, Floats]:
        """That a whole event, and that the last fraction of one, is in the signal region."""
        fraction, against = self.total % 1, self.ratio / self.kappa
        return -np.log(against), np.log(fraction / (against + (1 - fraction)))

    def _tilt(self, gains: Floats) -> Floats:
        tilt = np.log1p(gains) + gains * self.kappa / self.ratio
        return np.asarray(tilt.clip(-_LARGEST_LN_ODDS, _LARGEST_LN_ODDS))

    def _rest(self, n: Floats) -> Floats:
        return np.asarray(np.maximum(self.total - n, 0) / self.ratio)


@np.errstate(divide="ignore")
def _ln_mean_factor(ln_odds: Floats, tilt: Floats) -> Floats:
    """ln E exp(tilt · B) for a Bernoulli B of the given odds."""
    change = expit(ln_odds) * np.expm1(tilt)
    far = np.logaddexp(0, ln_odds + tilt) - np.logaddexp(0, ln_odds)
    return np.where(change > -0.5, np.log1p(change), far)


@dataclass(frozen=True, eq=False)
class Multiplied:
    """ν ~ log-normal and N ~ Poisson(κν), with x as observed: the prior-predictive method."""

    x: Floats
    prior: LogNormal
    kappa: float

    @property
    def mean(self) -> Floats:
        return np.asarray(self.kappa * self.prior.centre * np.exp(self.prior.spread**2 / 2))

    @property
    def variance(self) -> Floats:
        return np.asarray(self.mean**2 * np.expm1(self.prior.spread**2))

    def centre(self, gains: Floats) -> tuple[Floats, Floats]:
        counts = self.mean + gains * (self.mean + self.variance)
        return np.maximum(counts, self.mean / 20), np.broadcast_to(self.x, gains.shape)

    def draw(self, gains: Floats, which: Indices, rng: Generator) -> tuple[Floats, Floats, Floats]:
        counts, spread = self.centre(gains)[0], self.prior.spread
        # The likeliest background b eʸ behind a count n solves y = spread² (n − b eʸ).
        likeliest = wrightomega(np.log(spread**2 * self.mean) + spread**2 * counts) / spread**2
        pulls = np.log(likeliest / self.mean) / spread
        added, lost = np.maximum(counts - likeliest, 0), np.minimum(counts / likeliest - 1, 0)

        z = rng.standard_normal((which.size, self.x.size)) + pulls[which]
        b = np.minimum(self.kappa * self.prior.centre * np.exp(spread * z), _LARGEST_MEAN)
        n = rng.poisson(np.minimum(b * (1 + lost[which]) + added[which], _LARGEST_MEAN))
        changes = added[:, None] / b + lost[:, None]
        ln_ratio = np.vecdot(np.log1p(changes), n).T - b @ lost.T + z @ pulls.T
        ln_ratio -= (added + pulls**2 / 2).sum(axis=1)
        return n.astype(float), np.broadcast_to(self.x, n.shape), ln_ratio
