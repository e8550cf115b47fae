"""How often a method says p ≤ α, by summation over all outcomes (N, t) and without toys.

For each outcome t of the background's measurement, a method rejects from a critical count κ(t) up.
κ is found at some tens of t, more of them where the rate arises, and interpolated. Then

    rate(ν, μ) = Σₜ Pr(t|ν) Q(⌈κ(t)⌉, ν + μ).
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Floats
from engine.core.logspace import ln_difference, ln_total
from engine.core.poisson import ln_lower_tail, ln_upper_tail
from engine.core.probability import Sides
from engine.core.progress import Progress
from engine.core.solvers import LARGEST_COUNT, CountSearch
from engine.pvalues.counting.counts import Counts
from engine.pvalues.counting.likelihood import critical_count
from engine.pvalues.counting.methods import Method
from engine.pvalues.counting.remeasurement import Remeasurement

TOLERANCE = 3e-3  # on the p-values that decide a region
_FIRST_NODES, _ADDED_NODES, _CELLS_PER_NODE = 13, 12, 16
_TIE = 1e-7  # in Z


@dataclass(frozen=True, eq=False)
class Question:
    """The rate at each pair of true background and signal."""

    model: Remeasurement
    ln_level: float  # α, less β for a method that adds it
    backgrounds: Floats
    signals: Floats


@dataclass(frozen=True, eq=False)
class _Region:
    question: Question
    nodes: Floats
    critical: Floats  # two lines: it rejects from the first up, and from the second down

    def ln_rate(self) -> Floats:
        steps = np.arange(0, self.nodes.size - 1 + 1e-9, 1 / _CELLS_PER_NODE)
        edges = np.interp(steps, np.arange(self.nodes.size), self.nodes)
        if self.question.model.is_discrete:
            edges = np.unique(np.append(np.floor(edges) + 0.5, self.nodes[0] - 0.5))
        middles = (edges[1:] + edges[:-1]) / 2
        critical = np.array([np.interp(middles, self.nodes, line) for line in self.critical])
        ln_chance = self.question.model.ln_between(edges, self.question.backgrounds)
        return ln_total(ln_chance + self._ln_rejected(critical))

    def wanted_nodes(self) -> Floats:
        """More nodes, shared among the gaps by how much of the rate is in doubt in each."""
        model, gaps = self.question.model, np.diff(self.nodes)
        if not gaps.size:
            return gaps
        ln_chance = model.ln_between(
            self.nodes + 0.5 * model.is_discrete, self.question.backgrounds
        )
        at_nodes = self._ln_rejected(self.critical)
        least, most = np.sort([at_nodes[:, 1:], at_nodes[:, :-1]], axis=0)
        doubt = ln_chance + ln_difference(most, least) - ln_total(ln_chance + most)[:, None]
        weight = np.exp(np.nan_to_num(doubt, nan=-np.inf) / 2).max(axis=0)
        weight[gaps <= model.is_discrete] = 0
        shares = np.rint(_ADDED_NODES * weight / max(weight.sum(), 0.05)).astype(int)
        added = np.concatenate(
            [
                np.linspace(low, high, share + 2)
                for low, high, share in zip(self.nodes, self.nodes[1:], shares, strict=False)
            ]
        )
        return np.setdiff1d(np.rint(added) if model.is_discrete else added, self.nodes)

    def with_nodes(self, nodes: Floats, critical: Floats) -> "_Region":
        order = np.argsort(merged := np.append(self.nodes, nodes))
        return _Region(self.question, merged[order], np.hstack([self.critical, critical])[:, order])

    def _ln_rejected(self, critical: Floats) -> Floats:
        mean = (self.question.backgrounds + self.question.signals)[:, None]
        counts, which = np.unique(np.ceil(critical[0]), return_inverse=True)
        ln_p = ln_upper_tail(counts, mean)[:, which]
        if (critical[1] >= 0).any():
            ln_p = np.logaddexp(ln_p, ln_lower_tail(np.floor(critical[1]), mean))
        return ln_p


def ln_rates(
    method: Method, questions: Sequence[Question], beta: float, progress: Progress
) -> Generator[Progress, None, list[Floats]]:
    """ln of the rate for each question. They are worked together, in batches."""
    regions = [_Region(question, np.empty(0), np.empty((2, 0))) for question in questions]
    wanted = [_first_nodes(question, method.two_sided) for question in questions]
    refinements = 2 + int(min(question.ln_level for question in questions) < -40)
    for remaining in range(refinements, -1, -1):
        critical = yield from _critical_counts(method, regions, wanted, beta, progress)
        pieces = np.hsplit(critical, np.cumsum([nodes.size for nodes in wanted[:-1]], dtype=int))
        for index, piece in enumerate(pieces):
            regions[index] = regions[index].with_nodes(wanted[index], piece)
            if remaining:
                with np.errstate(all="ignore"):
                    wanted[index] = regions[index].wanted_nodes()
                yield progress
    rates = []
    for region in regions:
        with np.errstate(all="ignore"):
            rates.append(region.ln_rate())
        yield progress
    return rates


def _first_nodes(question: Question, two_sided: bool) -> Floats:
    """Outcomes further out than these are over a million times rarer than α."""
    model, ends = question.model, (question.backgrounds.min(), question.backgrounds.max())
    far = max(float(Sides.ONE.z(question.ln_level)), 0) + 5
    low, high = model.span(*ends, far)[0], model.span(*ends, far if two_sided else 5)[1]
    nodes = np.append(np.linspace(low, high, _FIRST_NODES), np.clip(model.landmarks, low, high))
    return np.unique(np.rint(nodes) if model.is_discrete else nodes)


def _critical_counts(
    method: Method, regions: list[_Region], wanted: list[Floats], beta: float, progress: Progress
) -> Generator[Progress, None, Floats]:
    """κ at the wanted nodes of all the regions, one after another."""
    pairs = list(zip(regions, wanted, strict=True))
    x, s, ratio = np.hstack([region.question.model.reported(nodes) for region, nodes in pairs])
    level = np.concatenate([np.full(t.size, region.question.ln_level) for region, t in pairs])
    z = Sides.ONE.z(level)
    c = Counts(np.zeros(x.size), x, s, ratio, beta, TOLERANCE)
    if regions[0].nodes.size:
        guess = np.hstack([[np.interp(t, r.nodes, line) for line in r.critical] for r, t in pairs])
    else:
        above = critical_count(x, s, np.maximum(z, 0.1))
        guess = np.array([above, 2 * x - above])

    critical = np.array([np.full(x.size, LARGEST_COUNT), np.full(x.size, -1.0)])
    defined = np.flatnonzero(~method.limit.excludes(c)) if method.limit else np.arange(x.size)
    # A two-sided method is searched outwards from the middle, in both directions.
    middle = np.floor(np.maximum(x, 0)) * method.two_sided
    for side, direction in enumerate((1, -1) if method.two_sided else (1,)):
        slope = 1 / np.sqrt(np.maximum(x, 1) + s * s)
        distance = np.minimum(direction * (guess[side] - middle), 1e3 * (x + (1 + z + s) ** 2))
        search = CountSearch(distance[defined], slope[defined], TOLERANCE)
        while (rows := defined[search.rows]).size:
            counts = middle[rows] + direction * search.trial
            ln_p = []
            for batch in method.batches(replace(c[rows], n=np.maximum(counts, 0))):
                ln_p.append(method.ln_p_before_beta(batch))
                yield progress
            found = np.maximum(Sides.ONE.z(np.concatenate(ln_p)), -3)
            search.tell(np.where(counts < 0, np.inf, found - z[rows] + _TIE))
        critical[side, defined] = middle[defined] + direction * search.crossing
    return critical
