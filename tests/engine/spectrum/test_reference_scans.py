"""Scans computed by an independent program: three real spectra, and three simulated ones."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from engine.core.progress import final
from engine.data.histogram import Histogram
from engine.data.spectra import read_histogram
from engine.spectrum.analysis import SEARCH, BumpSearch
from engine.spectrum.global_p import Method

CASES = json.loads(Path(__file__).with_name("reference_scans.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_q_and_the_global_p_value(case, request):
    if "public_file" in case:
        data = read_histogram(request.getfixturevalue("public_data") / case["public_file"])
    else:
        data = Histogram.from_edges(np.array(case["edges"]), case["counts"])
    spec = BumpSearch.of({"data": data, **case["options"]})
    results = final(spec.steps(essential_only=True))
    found, answer = results[SEARCH], spec.answer(results)

    np.testing.assert_allclose(found.q, case["q"], atol=0.001)
    assert found.best.position == pytest.approx(case["position"])
    assert spec.estimates(results)[Method.BOUND].p.p == pytest.approx(
        case["davies_bound"], rel=0.01
    )
    error = math.hypot(answer.relative_error, case["global_p_relative_error"])
    assert answer.relative_error <= 0.03
    assert abs(answer.p.p / case["global_p"] - 1) < 3 * error
