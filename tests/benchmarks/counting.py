"""Times the counting experiment beside gammapy, in CPU time on one thread.

python -m tests.benchmarks.counting
"""

import os
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from gammapy.stats import WStatCountsStatistic

from engine.core.progress import final
from engine.pvalues.counting import ln_answers, ln_p_values, p_values
from engine.pvalues.counting.backgrounds import Estimate
from engine.pvalues.counting.counts import SIX_SIGMA_BETA
from engine.pvalues.counting.false_alarms import false_alarms
from engine.pvalues.counting.origins import Origin

EXAMPLES = [(25, 4, 2), (12, 5.7, 0.47), (3893, 3234, 60), (17, 5.7, 2)]
HUGE = [(10**9, 999_840_000, 1000), (10**9, 999_500_000, 1e5), (10**9, 999_840_000, 0.5)]


def milliseconds(call, budget=0.5):
    """The median of as many calls as fit in the budget."""
    times = []
    while sum(times) < budget:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1e3 * float(np.median(times))


def show(task, ms, target):
    print(
        f"{task:<62}{ms:>9.2f} ms   target {target:>5} ms   {'met' if ms <= target else 'MISSED'}"
    )


def beside_gammapy(label, n, x, s):
    off, alpha = (x / s) ** 2, s**2 / x

    def peer():
        statistic = WStatCountsStatistic(n, off, alpha)
        return statistic.p_value

    theirs = milliseconds(peer)
    for method in ("li_ma", "likelihood_ratio"):
        ours = milliseconds(lambda method=method: ln_p_values(method, n, x, s))
        print(f"{label}, {method}: {ours:.3f} ms, gammapy {theirs:.3f} ms, {theirs / ours:.1f}×")
    # gammapy halves the tail whatever the sign, so only excesses compare.
    assert np.all(np.isclose(np.exp(ln_p_values("li_ma", n, x, s)), peer()) | (n <= x))


def regions(count=1000):
    rng = np.random.default_rng(1)
    background = 10 ** rng.uniform(-1, 5, count)
    return rng.poisson(1.2 * background + 2), background, background * rng.uniform(0.01, 0.5, count)


def main():
    beside_gammapy("one count", 17, 5.7, 2)
    beside_gammapy("100,000 counts", *regions(100_000))
    for case in EXAMPLES + HUGE:
        target = 1000 if case in HUGE else 50
        show(f"all methods, {case}", milliseconds(lambda case=case: p_values(*case)), target)
    for case in EXAMPLES + HUGE:
        ms = milliseconds(lambda case=case: ln_p_values("calibrated_likelihood_ratio", *case))
        show(f"calibrated likelihood ratio, {case}", ms, 5)
    for n, x, s in EXAMPLES + HUGE[:1]:
        inputs = n, Estimate(x, s, Origin.UNKNOWN.in_play), Origin.UNKNOWN, SIX_SIGMA_BETA
        ms = milliseconds(lambda inputs=inputs: final(false_alarms(*inputs)))
        show(f"false alarms under three origins, {n, x, s}", ms, 5000)
    rows = regions()
    show("1,000 regions of unknown origin", milliseconds(lambda: ln_answers(*rows)), 2000)


if __name__ == "__main__":
    main()
