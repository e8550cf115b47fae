"""The joint p-value from weighted toys, which holds at low counts and at any significance."""

import math
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.monte_carlo import Goal, Run, Sampling, run_toys
from engine.core.probability import Probability
from engine.core.progress import Progress
from engine.core.tail_tally import TailTally
from engine.pvalues.counting.origins import FLOOR
from engine.pvalues.regions.joint import asymptotic_p
from engine.pvalues.regions.likelihood import statistic
from engine.pvalues.regions.readings import Reading, readings
from engine.pvalues.regions.samplers import Multiplied
from engine.pvalues.regions.table import Columns

PRECISION = 0.03
LEAST_EFFECTIVE_TOYS = 10
_AIMS = np.array([-1.0, -0.2, 0.2, 1.0])  # in √q, about the observed value
_LONE_CHANNELS = 4
_PILOT_FROM_CHANNELS, _PILOT_TOYS = 30, 24
_CELLS_PER_CHUNK = 12_000  # toys × channels
_NO_EDGES = np.zeros(1)


@dataclass(frozen=True, eq=False)
class Proposal:
    reading: Reading
    gains: Floats
    falls: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """The toys of every reading. As for one count, the answer is the largest p-value."""

    tallies: Mapping[str, TailTally]
    observed: Mapping[str, float]  # each reading's own q

    def __add__(self, other: Self) -> Self:
        tallies = {name: tally + other.tallies[name] for name, tally in self.tallies.items()}
        return type(self)(tallies, self.observed)

    @property
    def toys(self) -> int:
        return next(iter(self.tallies.values())).toys

    @property
    def sparse(self) -> list[str]:
        """The readings with too few toys in their tail. The floor's tail may well be empty."""
        few = (
            n for n, tally in self.tallies.items() if tally.effective_hits < LEAST_EFFECTIVE_TOYS
        )
        return [name for name in few if name != FLOOR and self.observed[name] > 0]

    @property
    def by_reading(self) -> dict[str, Probability]:
        found, sparse = {}, self.sparse
        for name, tally in self.tallies.items():
            asymptotic = asymptotic_p(self.observed[name])
            if self.observed[name] == 0:
                found[name] = asymptotic
            elif name in sparse:  # a few weighted toys more often fall short than overshoot
                found[name] = max(tally.p, asymptotic)
            elif not tally.is_limit:
                found[name] = tally.p
        return found

    @property
    def decided_by(self) -> str:
        found = self.by_reading
        return max(found, key=found.__getitem__)

    @property
    def p(self) -> Probability:
        return self.by_reading[self.decided_by]

    @property
    def relative_error(self) -> float:
        """The largest standard error of any reading, over the answer."""
        answer = self.p.ln
        return max(
            self.tallies[name].relative_error * math.exp(p.ln - answer)
            for name, p in self.by_reading.items()
        )


def default_goal(channels: int, shared: float, root_q: float) -> Goal:
    """3% on p, or what about a second allows. Beyond 6σ, 0.005σ is asked for instead."""
    most = int(np.clip((200_000 if shared else 400_000) // channels, 200, 100_000))
    return Goal(most, float(np.clip(0.005 * root_q, PRECISION, 0.25)), min(most, 2000))


def calibrate(
    columns: Columns, shared: float, seed: int, *, sampling: Sampling
) -> Iterator[Run[Calibration] | Progress]:
    proposals = []
    for reading in readings(columns, shared):
        proposals.append((yield from _proposal(reading)))
    chunk_toys = min(_CELLS_PER_CHUNK // columns.n.size, 1000) // (2 if shared else 1) or 1
    yield from run_toys(_draw, proposals, seed=seed, chunk_toys=chunk_toys, sampling=sampling)


def _draw(proposals: list[Proposal], rng: np.random.Generator, toys: int) -> Calibration:
    tallies = {}
    for proposal in proposals:
        reading = proposal.reading
        data, ln_weights = reading.draw(proposal.gains, proposal.falls, rng, toys)
        q = statistic(reading.model, data)
        tied = reading.q * (1 - 1e-12) - min(1e-6, reading.q / 2)
        tallies[reading.name] = TailTally.of(
            q, tied, _NO_EDGES, ln_weights=ln_weights, failed=np.isnan(q)
        )
    return Calibration(tallies, {each.reading.name: each.reading.q for each in proposals})


def _proposal(reading: Reading) -> Generator[Progress, None, Proposal]:
    """Tilts whose toys fall around the observed q. They decide the precision, never the mean."""
    root_q, shares = math.sqrt(reading.q), reading.model.shares
    patterns, targets = np.tile(shares, (_AIMS.size, 1)), root_q + _AIMS
    excesses = (yield from _aimed(reading, patterns, targets))[0]

    if shares.size >= _PILOT_FROM_CHANNELS:
        # Small biases add up over many channels, and move the toys off their typical experiment.
        pilot, roots = np.random.default_rng(0), []
        for _ in range(3):
            data, _ = reading.draw(*reading.tilts(excesses[1:3]), pilot, _PILOT_TOYS // 3)
            roots.append(np.sqrt(statistic(reading.model, data)))
            yield Progress("Aiming the toys", 0)
        if abs(miss := float(np.median(roots)) - root_q) > 0.7:
            excesses = (yield from _aimed(reading, patterns, targets - miss))[0]

    if isinstance(last := reading.samplers[-1], Multiplied) and shares.size > 1:
        # A log-normal's tail is so long that one background alone may be the likeliest cause.
        first = shares.size - last.x.size
        leverage = (shares / np.sqrt(reading.variance))[first:] * last.prior.spread
        lone = first + np.argsort(-leverage)[:_LONE_CHANNELS]
        patterns = (lone[shares[lone] > 0, None] == np.arange(shares.size)).astype(float)
        if patterns.size:
            alone, reached = yield from _aimed(reading, patterns, np.full(len(patterns), root_q))
            matters = _cost(reading, alone) < 2 * _cost(reading, excesses[-1:])
            excesses = np.vstack([excesses, alone[reached & matters]])
    return Proposal(reading, *reading.tilts(excesses))


def _cost(reading: Reading, excesses: Floats) -> Floats:
    """Roughly −2 ln of the chance of each line of excesses."""
    mean = np.maximum(reading.mean, 1e-20)
    return np.asarray(np.log1p(excesses / mean) ** 2 @ (1 / np.log1p(reading.variance / mean**2)))


def _aimed(
    reading: Reading, patterns: Floats, targets: Floats
) -> Generator[Progress, None, tuple[Floats, Flags]]:
    """Multiples of the patterns whose typical √q is on target, by secants in logarithms."""
    ln_targets = np.log(np.maximum(targets, 0.1))
    ln_size = ln_targets - np.log(patterns**2 @ (1 / reading.variance)) / 2
    slope, earlier = np.ones(targets.size), None
    for _ in range(12):
        yield Progress("Aiming the toys", 0)
        excesses = patterns * np.exp(ln_size)[:, None]
        q = statistic(reading.model, reading.centres(*reading.tilts(excesses)))
        ln_root = np.log(np.maximum(q, 1e-4)) / 2
        reached = np.abs(np.exp(ln_root) - np.exp(ln_targets)) < 0.15
        if reached.all():
            break
        if earlier:
            step = np.where(ln_size == earlier[0], 1, ln_size - earlier[0])
            slope = ((ln_root - earlier[1]) / step).clip(0.1, 3)
        earlier = ln_size, ln_root
        ln_size = ln_size + ~reached * ((ln_targets - ln_root) / slope).clip(-2.5, 2.5)
    return excesses, reached
