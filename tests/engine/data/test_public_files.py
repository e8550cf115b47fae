"""Real files, against figures that were worked out from them independently."""

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.data.spectra import read_histogram


@pytest.mark.parametrize(
    ("file", "bins", "span", "total", "has_errors"),
    [
        ("spectra/apex_ee_mass_0p05MeV.txt", 3000, (150, 300), 770509, False),
        ("spectra/atlas_diphoton_750.txt", 40, (150, 1750), 7370, False),
        ("spectra/atlas_higgs_digamma_data.dat", 30, (100, 160), 57723, True),
        ("spectra/lhcb_pentaquark_table2_cut.csv", 521, (4034, 5076), 54050, True),
        ("spectra/lhcb_pentaquark_table3_weighted.csv", 546, (4034, 5126), 250780.99931, True),
        ("spectra/lhcb_tcc_subtracted.csv", 57, (3.871, 3.9), 424.09846, True),
        ("derived/cms_h4l_templates.csv", 37, (70, 181), 102, False),
        ("classic/rutherford_geiger.csv", 15, (-0.5, 14.5), 2608, False),
    ],
)
def test_real_spectra(public_data, file, bins, span, total, has_errors):
    histogram = read_histogram(public_data / file)
    assert (histogram.lows.size, (histogram.lows[0], histogram.highs[-1])) == (bins, span)
    assert histogram.contents.sum() == pytest.approx(total, rel=1e-12)
    assert (histogram.errors is not None) == has_errors
    assert np.count_nonzero(histogram.lows[1:] != histogram.highs[:-1]) == ("tcc" in file)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("spectra/cms_dimuon_psi2s_events.csv", "list of events"),
        ("classic/old_faithful.csv", "list of events"),
        ("formats_hepdata/cms_x3872_two_blocks.csv", "several tables"),
        ("spectra/hpge_kelp.Spe", "ORTEC"),
        ("formats_other/ATLAS_2017_I1519428.yoda", "YODA"),
    ],
)
def test_real_files_that_are_not_one_binned_table(public_data, file, cause):
    with pytest.raises(InputError, match=cause):
        read_histogram(public_data / file)
