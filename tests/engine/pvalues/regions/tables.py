import numpy as np

from engine.core.monte_carlo import Goal, Sampling, Workers
from engine.core.progress import final
from engine.pvalues.regions.calibration import calibrate
from engine.pvalues.regions.table import Columns

EXAMPLE = [(30, 8, 1, 20), (5, 5.7, 0.5, 2)]


def columns(rows, origin="unknown"):
    """From rows of (observed, background, uncertainty, signal)."""
    return Columns(*np.array(rows, float).T, np.broadcast_to(origin, len(rows)))


def calibrated(rows, origin="unknown", shared=0.0, toys=6000, seed=1, workers=Workers()):
    sampling = Sampling(Goal(toys), workers)
    return final(calibrate(columns(rows, origin), shared, seed, sampling=sampling)).tally


def many(count, seed=1, decades=(-1, 5), strength=5.0):
    """Channels that together expect about `strength` σ."""
    rng = np.random.default_rng(seed)
    x = 10 ** rng.uniform(*decades, count)
    s = x * rng.uniform(0.01, 0.3, count)
    signal = np.sqrt(3 * (x + s * s) / count) * strength * rng.random(count)
    n = rng.poisson(np.maximum(rng.normal(x, s), 0) + signal)
    return np.transpose([n, x, s, signal]).tolist()
