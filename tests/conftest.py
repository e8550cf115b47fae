import os
from pathlib import Path

# Both must be set before Qt and NumPy load.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """A folder of real public files, which are not ours to ship. Tests skip without it."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FIVESIGMA_PUBLIC_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public data files are not here")
    return folder
