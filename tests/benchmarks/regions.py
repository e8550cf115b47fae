"""Times 1,000 regions from a table's text to its report, in CPU time on one thread.

python -m tests.benchmarks.regions
"""

import os
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from app.panels.pvalues.regions import PANEL
from app.report import Convention
from engine.core.analysis import Results
from engine.data.rows import parse_rows
from engine.pvalues.regions.analysis import SeveralRegions
from engine.pvalues.regions.table import Region
from tests.engine.pvalues.regions.tables import many

TARGET_SECONDS = 2
BACKGROUNDS = {"0.1 to 1e5": (-1, 5), "0.01 to 1": (-2, 0)}
SETTINGS = {
    "separate": {},
    "joint, Gaussian origin": {"mode": "joint", "origin": "gaussian"},
    "joint, unknown origin": {"mode": "joint"},
    "joint, unknown origin, 2% shared": {"mode": "joint", "shared": "2%"},
}


def timed(text, settings):
    """Seconds in all, the longest step between two yields, and the answer."""
    start = time.process_time()
    spec = SeveralRegions.of({"regions": parse_rows(text, Region), **settings})
    last, longest = time.process_time(), 0
    for step in spec.steps():
        longest, last = max(longest, time.process_time() - last), time.process_time()
        if isinstance(step, Results):
            results = step
    answer = PANEL.report(spec, results, Convention()).answer
    return time.process_time() - start, longest, f"{answer.headline}, {answer.beside}"


def main():
    for name, decades in BACKGROUNDS.items():
        rows = many(1000, decades=decades, strength=7)
        text = "\n".join("\t".join(f"{value:.7g}" for value in row) for row in rows)
        print(f"1,000 regions, with backgrounds from {name}")
        for label, settings in SETTINGS.items():
            seconds, longest, answer = timed(text, settings)
            verdict = "met" if seconds <= TARGET_SECONDS else "MISSED"
            step = f"step ≤ {1e3 * longest:3.0f} ms"
            print(f"  {label:<34}{seconds:5.2f} s {verdict:<7}{step}  {answer}")


if __name__ == "__main__":
    main()
