"""Times Monte Carlo p-values beside SciPy's, in CPU time on one thread.

python -m tests.benchmarks.monte_carlo

SciPy gets a vectorised statistic, the same fast generator, and the best of three batch sizes.
"""

import os
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from scipy import stats

from engine.core.progress import final
from engine.data.histogram import Histogram
from engine.data.sample import Sample
from engine.pvalues.monte_carlo.analysis import MonteCarloTest

RNG = np.random.Generator(np.random.SFC64(1))
STANDARD = {"kind": "normal", "mean": "0", "sigma": "1"}


def timed(call, repeats):
    """The least time of a few calls, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    return min(times), result


def compare(label, data, null, statistic, toys, peers):
    spec = MonteCarloTest.of(
        {"data": data, "null": null, "statistic": statistic, "toys": toys, "tail": "upper"}
    )
    ours, results = timed(lambda: final(spec.steps(essential_only=True)), 3)
    theirs, peer = min((timed(peer, 1) for peer in peers), key=lambda each: each[0])
    answer = spec.answer(results)
    assert abs(answer.p.p - peer.pvalue) < 7 * answer.error, (label, answer.p.p, peer.pvalue)
    print(f"{label:<50}{toys / ours:>12,.0f}/s   SciPy {toys / theirs:>10,.0f}/s", end="")
    print(f"{theirs / ours:>7.1f}×")


def by_batch(values, draw, statistic, toys):
    return [
        lambda size=size: stats.monte_carlo_test(
            values,
            draw,
            statistic,
            vectorized=True,
            n_resamples=toys,
            batch=max(size // values.size, 1),
            alternative="greater",
        )
        for size in (2**15, 2**18, 2**21)
    ]


def samples(size, toys):
    normal, lifetimes = RNG.standard_normal(size), RNG.standard_exponential(size)

    def sample(values):
        return {"kind": "sample", "sample": Sample(values=values)}

    def fit(family, values, known, statistic):
        options = {"known_params": known, "statistic": statistic, "n_mc_samples": toys, "rng": RNG}
        return [lambda: stats.goodness_of_fit(family, values, **options)] * 2

    for name in ("ad", "ks"):
        peers = fit(stats.norm, normal, {}, name)
        compare(
            f"{name}, fitted normal, n = {size:,}",
            sample(normal),
            {"kind": "normal"},
            name,
            toys,
            peers,
        )
    peers = fit(stats.expon, lifetimes, {"loc": 0}, "ad")
    compare(
        f"ad, fitted exponential, n = {size:,}",
        sample(lifetimes),
        {"kind": "exponential"},
        "ad",
        toys,
        peers,
    )
    peers = fit(stats.norm, normal, {"loc": 0, "scale": 1}, "ks")
    compare(f"ks, known normal, n = {size:,}", sample(normal), STANDARD, "ks", toys, peers)
    for name, function in (
        ("mean", np.mean),
        ("variance", np.var),
        ("maximum", np.max),
        ("mean(x^3)", lambda x, axis: np.mean(x * x * x, axis)),
    ):
        peers = by_batch(normal, RNG.standard_normal, function, toys)
        compare(f"{name}, known normal, n = {size:,}", sample(normal), STANDARD, name, toys, peers)


def histogram(bins, each, toys):
    counts = RNG.poisson(each, bins).astype(float)
    data = {
        "kind": "histogram",
        "histogram": Histogram.from_edges(np.arange(bins + 1.0), counts),
        "total": str(bins * each),
    }
    peers = by_batch(
        counts,
        lambda size: RNG.poisson(each, size),
        lambda n, axis: ((n - each) ** 2).sum(axis) / each,
        toys,
    )
    compare(f"chi2, {bins} bins of {each}", data, {"kind": "uniform"}, "chi2", toys, peers)


def main():
    for size, toys in ((50, 99_999), (2000, 1999), (1_000_000, 39)):
        samples(size, toys)
    histogram(40, 5, 99_999)
    histogram(500, 200, 9999)


if __name__ == "__main__":
    main()
