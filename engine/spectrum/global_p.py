"""The chance that the background alone gives a q this large anywhere in the scan, four ways."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.core.monte_carlo import Run, Sampling, run_toys
from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.core.tail_tally import TailTally
from engine.spectrum.directions import ln_davies_bound
from engine.spectrum.fitter import TOY_TOLERANCE
from engine.spectrum.proposals import Proposals, build_proposals
from engine.spectrum.scanner import BATCH_NUMBERS, Scanner
from engine.spectrum.search import Search

Q_EDGES = np.arange(0, 60, 0.5)  # of the histogram of the toys' largest q

_CHUNK_SECONDS = 0.05


class Method(StrEnum):
    IMPORTANCE = "importance"
    TOYS = "toys"
    GAUSSIAN = "gaussian"
    BOUND = "bound"


METHOD_TITLES = {
    Method.IMPORTANCE: "Importance-sampled toys",
    Method.TOYS: "Plain toys",
    Method.GAUSSIAN: "Gaussian process",
    Method.BOUND: "Davies bound",
}


@dataclass(frozen=True)
class GlobalP:
    """One method's global p-value, counting the widths tried."""

    method: Method
    p: Probability
    run: Run[TailTally] | None = None

    @classmethod
    def bound(cls, found: Search) -> "GlobalP":
        q = found.largest_q
        return cls(Method.BOUND, Probability(float(found.ln_bound(q)) if q > 0 else 0.0))

    @classmethod
    def of(cls, method: Method, found: Search, run: Run[TailTally]) -> "GlobalP":
        return cls(method, Probability(run.tally.p.ln + found.ln_trials), run)

    @property
    def relative_error(self) -> float:
        return self.run.tally.relative_error if self.run else 0.0

    @property
    def is_limit(self) -> bool:
        return self.run is not None and self.run.tally.is_limit


@dataclass(frozen=True, eq=False)
class ToyTask:
    scanner: Scanner
    threshold: float
    proposals: Proposals | None = None


def _is_in_tail(found: Search) -> bool:
    """Otherwise the best proposal is the null itself, and every weight is 1."""
    return bool(ln_davies_bound(found.largest_q, found.path_length) < np.log(0.3))


def seconds_per_toy(found: Search, method: Method) -> float:
    """Roughly, to size the chunks and the default number of toys."""
    drawing = 4e-8 * (len(found.background) + len(found.positions))
    if method is Method.IMPORTANCE and _is_in_tail(found):
        return drawing + max(found.seconds_per_scan, found.seconds_per_peak)
    return drawing if method is Method.GAUSSIAN else drawing + found.seconds_per_scan


def sample(
    found: Search, method: Method, seed: int, *, sampling: Sampling
) -> Iterator[Run[TailTally] | Progress]:
    """The toys of one method, for the chosen background and width held fixed."""
    q, proposals = found.largest_q, None
    if method is Method.IMPORTANCE and _is_in_tail(found):
        proposals = yield from build_proposals(found.directions, q)
    scanner = Scanner.of(found.directions, q=q if proposals else 16)
    # A toy that repeats the data must count, though it is fitted less closely.
    task = ToyTask(scanner, q - TOY_TOLERANCE, proposals)
    fitting_in_cache = BATCH_NUMBERS // max(len(found.background), len(found.positions))
    yield from run_toys(
        _gaussian_toys if method is Method.GAUSSIAN else _poisson_toys,
        task,
        seed=seed,
        chunk_toys=max(
            min(int(_CHUNK_SECONDS / seconds_per_toy(found, method)), fitting_in_cache), 24
        ),
        sampling=sampling,
        label=METHOD_TITLES[method],
    )


def _poisson_toys(task: ToyTask, generator: np.random.Generator, toys: int) -> TailTally:
    if task.proposals:
        counts, ln_weights = task.proposals.draw(generator, toys)
    else:
        means = task.scanner.model.means
        counts, ln_weights = generator.poisson(means, (toys, len(means))).astype(float), None
    scans = task.scanner.maxima(counts, task.threshold if task.proposals else None)
    return TailTally.of(
        scans.q.max(axis=1),
        task.threshold,
        Q_EDGES,
        ln_weights=ln_weights,
        retried=scans.retried,
        failed=scans.failed,
    )


def _gaussian_toys(task: ToyTask, generator: np.random.Generator, toys: int) -> TailTally:
    """The limit of many events, where q = max(0, D · Z)² for independent normal Z."""
    pulls = generator.standard_normal((toys, len(task.scanner.model.means)))
    largest = np.maximum(task.scanner.directions.project(pulls).max(axis=1), 0)
    return TailTally.of(largest**2, task.threshold, Q_EDGES)
