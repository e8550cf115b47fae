"""Measures the default bump search on simulated spectra, with the Davies bound as its global p.

python -m tests.validation.automatic_background [SPECTRA]
"""

import sys

import numpy as np

from engine.core.check import is_trusted
from engine.core.progress import final
from engine.core.quantities import Amount
from engine.spectrum.checks import check_search
from engine.spectrum.global_p import GlobalP
from engine.spectrum.search import search
from tests.validation.smooth_spectra import smooth_spectrum

FIRST_SEED = 1_000_000  # lower seeds were seen while the search was being written


def outcomes(spectra, *, width_known=True, **simulation):
    """For each spectrum: the global p, whether it is trusted, and the local Z."""
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + spectra):
        data, width = smooth_spectrum(seed, **simulation)
        found = final(search(data, width=Amount(width) if width_known else None))
        bound = GlobalP.bound(found)
        rows.append((bound.p.p, is_trusted(check_search(found, bound, {})), found.largest_q**0.5))
    p, trusted, z = np.array(rows).T
    return p, trusted > 0, z


def main(spectra):
    print(
        "| Spectra | Number | p < 0.05 | < 0.01 | < 0.001 | Trusted 5σ | Voided | Median local Z |"
    )
    for title, number, options in (
        ("No signal", spectra, {}),
        ("No signal, no width given", spectra // 10, {"width_known": False}),
        ("No signal, with a kink", spectra // 8, {"kink": True}),
        ("A 5σ peak", spectra // 12, {"injected_z": 5}),
        ("A 10σ peak", spectra // 12, {"injected_z": 10}),
        ("A 30σ peak, no width given", spectra // 40, {"injected_z": 30, "width_known": False}),
    ):
        p, trusted, z = outcomes(number, **options)
        rates = [np.mean(trusted & (p < level)) for level in (0.05, 0.01, 0.001, 2.87e-7)]
        cells = " | ".join(f"{rate:.2%}" for rate in (*rates, np.mean(~trusted)))
        print(f"| {title} | {number:,} | {cells} | {np.median(z):.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2400)
