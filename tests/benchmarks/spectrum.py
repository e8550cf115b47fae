"""Times the bump search beside tuned iminuit, in CPU time on one thread.

python -m tests.benchmarks.spectrum
"""

# ruff: noqa: E402
from app.main import tune_process

tune_process()

import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from engine.core.monte_carlo import Goal, Sampling
from engine.core.probability import Probability
from engine.core.progress import final
from engine.core.quantities import Amount
from engine.data.histogram import Histogram
from engine.spectrum.directions import ln_davies_bound
from engine.spectrum.global_p import Method, sample
from engine.spectrum.search import search
from tests.benchmarks.minuit_peer import MinuitScan
from tests.engine.spectrum.workloads import SQRT_S, WORKLOADS


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def searched(workload):
    """A search of the workload's exact means, with its own positions."""
    data = Histogram.from_edges(workload.edges, workload.toys(1)[0])
    found = final(search(data, None, workload.shape, SQRT_S, workload.width))
    scanner = workload.scanner()
    return replace(
        found,
        directions=scanner.directions,
        path_length=scanner.directions.path_length,
        q=0 * workload.positions,
    )


def toy_rates(name, workload):
    """Each rate includes drawing the toys. The three take turns, and the medians are shown."""
    peer, scanner, found = MinuitScan(workload), workload.scanner(), searched(workload)
    graded = workload.toys(100)
    gap = np.abs([peer.q(counts).max() for counts in graded] - scanner.maxima(graded).q.max(axis=1))
    jobs = {
        100: lambda: [peer.q(counts).max() for counts in workload.toys(100)],
        30_000: lambda: final(sample(found, Method.TOYS, 1, sampling=Sampling(Goal(30_000)))),
        4_000: lambda: [scanner.curves(workload.toys(500, seed)) for seed in range(8)],
    }
    rates = [[toys / seconds(job) for toys, job in jobs.items()] for _ in range(5)]
    theirs, maxima, curves = np.median(rates, axis=0)
    print(
        f"{name}: iminuit {theirs:,.0f} toys/s; largest q {maxima:,.0f} ({maxima / theirs:.0f}×, "
        f"target 100×); whole curves {curves:,.0f} ({curves / theirs:.0f}×, target 10×); "
        f"largest difference in q {gap.max():.3f}"
    )


def five_sigma(name, workload):
    found = searched(workload)
    length, ln_p = found.path_length, Probability.from_z(5).ln
    q = brentq(lambda q: ln_davies_bound(q, length) - ln_p, 25, 50)
    run = sample(
        replace(found, q=found.q + q),
        Method.IMPORTANCE,
        1,
        sampling=Sampling(Goal(10**6, 0.05, 1000)),
    )
    print(f"{name}: a 5σ global p-value to 5% in {seconds(lambda: final(run)):.2f} s (target 1 s)")


def command_line(options):
    """The wall time and the peak memory of a whole command, on W2 with a 5σ peak."""
    workload = WORKLOADS["W2"]
    counts = replace(workload, means=workload.means + 640 * workload.templates()[30]).toys(1)[0]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "spectrum.txt")
        np.savetxt(file, np.c_[workload.edges[:-1], workload.edges[1:], counts], fmt="%g")
        command = [sys.executable, "-m", "app.main", "scan", file, "--brief", *options.split()]
        start = time.perf_counter()
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    wall, answer = time.perf_counter() - start, printed.splitlines()[0]
    print(f"scan {options}: {wall:.2f} s, at most {megabytes:.0f} MB: {answer}")


def growing_searches():
    for bins in (200, 2_000, 20_000):
        edges = np.linspace(100, 200, bins + 1)
        counts = np.random.default_rng(1).poisson(3e3 * (edges[1:] / 100) ** -4.5)
        data = Histogram.from_edges(edges, counts)
        given, free = (
            seconds(lambda w=w, data=data: final(search(data, width=w))) for w in (Amount(1), None)
        )
        print(f"automatic search of {bins:,} bins: {given:.2f} s, or {free:.2f} s with no width")


def main():
    for workers in (1, 2):
        command_line(f"--width 1.7 --precision 0.05 --workers {workers}")
        command_line(f"--width 1.7 --global toys --toys 5e5 --workers {workers}")
    for name, workload in WORKLOADS.items():
        toy_rates(name, workload)
        five_sigma(name, workload)
    growing_searches()


if __name__ == "__main__":
    main()
