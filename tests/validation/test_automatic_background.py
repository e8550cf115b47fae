import numpy as np
import pytest

from tests.validation.automatic_background import outcomes

pytestmark = pytest.mark.slow


def test_smooth_spectra_raise_no_more_false_alarms_than_nominal():
    p, trusted, _ = outcomes(600)
    assert np.mean(trusted & (p < 0.05)) <= 0.06
    assert np.mean(trusted & (p < 0.01)) <= 0.015
    assert np.mean(~trusted) <= 0.01


def test_real_peaks_keep_most_of_their_significance():
    _, _, z = outcomes(100, injected_z=10)
    assert np.median(z) > 7.5
