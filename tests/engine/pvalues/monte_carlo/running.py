"""Running a test from plain values."""

import numpy as np

from engine.core.progress import final
from engine.data.histogram import Histogram
from engine.data.sample import Sample
from engine.pvalues.monte_carlo.analysis import PROBLEM, MonteCarloTest
from engine.pvalues.monte_carlo.checks import check_test


def binned(counts, edges=None, total=None):
    edges = np.arange(len(counts) + 1.0) if edges is None else np.array(edges, float)
    histogram = Histogram.from_edges(edges, np.array(counts, float))
    return {"kind": "histogram", "histogram": histogram, "total": total}


def spec_of(data, null, statistic, **settings):
    """`null` is written "normal mean=0 sigma=1:2"."""
    kind, *pairs = null.split()
    if not isinstance(data, dict):
        data = {"kind": "sample", "sample": Sample(values=data)}
    null = {"kind": kind, **dict(pair.split("=") for pair in pairs)}
    inputs = {"data": data, "null": null, "statistic": statistic, "toys": 19_999}
    return MonteCarloTest.of(inputs | settings)


def run(*inputs, **settings):
    spec = spec_of(*inputs, **settings)
    return spec, final(spec.steps(essential_only=True))


def answer(*inputs, **settings):
    spec, results = run(*inputs, **settings)
    return spec.answer(results)


def problem(*inputs, **settings):
    return run(*inputs, toys=1, **settings)[1][PROBLEM]


def checks(*inputs, **settings):
    return {check.name: check for check in check_test(*run(*inputs, **settings))}


def assert_near(estimate, expected):
    assert abs(estimate.p.p - expected) < 4 * estimate.error, (estimate.p.p, expected)
