"""Every way from a count to a p-value, under its permanent ID."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.progress import Progress
from engine.pvalues.counting import interval, likelihood, plug_in, predictive
from engine.pvalues.counting.counts import Counts


@dataclass(frozen=True)
class Limit:
    """Where a method is undefined, and why."""

    excludes: Callable[[Counts], Flags]
    reason: str


@dataclass(frozen=True)
class Method:
    id: str
    title: str
    formula: Callable[[Counts], Floats]
    variant: bool = False  # not one of the slides' eight, and shown on request
    limit: Limit | None = None
    # Unless its formula covers them, p = Q(n, x) at s = 0, and p = 1 at n = 0.
    covers_known_background: bool = False
    covers_no_events: bool = False
    adds_beta: bool = False
    two_sided: bool = False
    batch: int = 192  # how many experiments it does in about 20 ms

    @np.errstate(all="ignore")
    def ln_p_before_beta(self, c: Counts) -> Floats:
        undefined = self.limit.excludes(c) if self.limit else False
        known = not self.covers_known_background and c.s == 0
        special = undefined | known | (not self.covers_no_events and c.n == 0)
        if not np.count_nonzero(special):
            return self._checked(self.formula(c))
        ln_p = np.zeros(c.n.size)
        for rows, formula in (
            (~np.asarray(special), self.formula),
            (known, plug_in.known_background),
        ):
            if np.count_nonzero(rows):
                ln_p[rows] = self._checked(formula(c[np.asarray(rows)]))
        return np.where(undefined, np.nan, ln_p)

    def _checked(self, ln_p: Floats) -> Floats:
        if np.count_nonzero(np.isnan(ln_p)):
            raise ArithmeticError(f"{self.id} came out as NaN")
        return np.minimum(ln_p, 0)

    def ln_p(self, c: Counts) -> Floats:
        """ln p of each experiment; NaN where the method is undefined."""
        ln_p = self.ln_p_before_beta(c)
        return np.minimum(np.logaddexp(ln_p, math.log(c.beta)), 0) if self.adds_beta else ln_p

    def batches(self, c: Counts) -> Iterator[Counts]:
        """The experiments, so few at a time that a job can be stopped between them."""
        if c.n.size <= self.batch:
            return iter([c])
        return (c[start : start + self.batch] for start in range(0, c.n.size, self.batch))

    def ln_p_in_steps(self, c: Counts, progress: Progress) -> Generator[Progress, None, Floats]:
        ln_p = []
        for batch in self.batches(c):
            ln_p.append(self.ln_p(batch))
            yield progress
        return np.concatenate(ln_p)


_CLOSED_FORM_BATCH = 8192
_POSITIVE = Limit(lambda c: (c.x <= 0) & (c.s > 0), "needs a background above zero")
_NOT_NEGATIVE = Limit(lambda c: c.x < 0, "needs a background of at least zero")
_CONTROL_COUNT = Limit(
    lambda c: _POSITIVE.excludes(c) & np.isnan(c.ratio),
    _POSITIVE.reason,
)

_ALL = (
    Method("conditioning", "Conditioning (Z_Bi)", predictive.conditioning, limit=_CONTROL_COUNT),
    Method(
        "li_ma",
        "Li & Ma",
        likelihood.li_ma,
        True,
        _CONTROL_COUNT,
        covers_no_events=True,
        batch=_CLOSED_FORM_BATCH,
    ),
    Method("prior_predictive_gaussian", "Prior-predictive, Gaussian", predictive.gaussian_prior),
    Method("prior_predictive_gamma", "Prior-predictive, gamma", predictive.gamma_prior, True),
    Method(
        "prior_predictive_gamma_plain",
        "Prior-predictive, gamma of mean x",
        predictive.plain_gamma_prior,
        variant=True,
        limit=_POSITIVE,
    ),
    Method(
        "prior_predictive_lognormal",
        "Prior-predictive, log-normal",
        predictive.lognormal_prior,
        variant=True,
    ),
    Method(
        "prior_predictive_lognormal_plain",
        "Prior-predictive, log-normal of mean x",
        predictive.plain_lognormal_prior,
        variant=True,
        limit=_POSITIVE,
    ),
    Method("prior_predictive_laplace", "Prior-predictive, Laplace", predictive.laplace, True),
    Method(
        "prior_predictive_chisquare",
        "Prior-predictive, χ²",
        likelihood.chisquare,
        batch=_CLOSED_FORM_BATCH,
        variant=True,
        covers_known_background=True,
        covers_no_events=True,
    ),
    Method(
        "prior_predictive_density",
        "Prior-predictive, density ordering",
        predictive.density_ordering,
        variant=True,
        covers_known_background=True,
        covers_no_events=True,
        two_sided=True,
        batch=40,
    ),
    Method("posterior_predictive", "Posterior-predictive", predictive.posterior),
    Method("plug_in", "Plug-in", plug_in.plug_in, batch=_CLOSED_FORM_BATCH),
    Method("adjusted_plug_in", "Adjusted plug-in", plug_in.adjusted_plug_in, batch=20),
    Method(
        "likelihood_ratio",
        "Likelihood ratio, asymptotic",
        likelihood.asymptotic,
        covers_known_background=True,
        covers_no_events=True,
        batch=_CLOSED_FORM_BATCH,
    ),
    Method(
        "calibrated_likelihood_ratio",
        "Likelihood ratio, calibrated",
        likelihood.calibrated,
        variant=True,
        batch=48,
    ),
    Method(
        "supremum_likelihood_ratio",
        "Likelihood ratio, supremum",
        likelihood.supremum,
        variant=True,
        batch=5,
    ),
    Method(
        "confidence_interval_excess",
        "Confidence interval, N − X",
        interval.by_excess,
        covers_no_events=True,
        adds_beta=True,
        batch=20,
    ),
    Method(
        "confidence_interval_n", "Confidence interval, N", interval.by_count, True, adds_beta=True
    ),
    Method(
        "confidence_interval_wald",
        "Confidence interval, Wald",
        interval.by_wald,
        variant=True,
        covers_known_background=True,
        adds_beta=True,
        batch=20,
    ),
    Method(
        "confidence_interval_wald_textbook",
        "Confidence interval, textbook Wald",
        interval.by_textbook_wald,
        variant=True,
        covers_no_events=True,
        adds_beta=True,
        batch=16,
    ),
    Method("generalized", "Generalized", predictive.generalized),
    Method("known_background", "Known background", plug_in.known_background, True, _NOT_NEGATIVE),
)
METHODS = {method.id: method for method in _ALL}
