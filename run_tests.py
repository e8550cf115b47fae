"""Run the tests: `python3 run_tests.py [PYTEST ARGS]`. It sets up what they need, as run.py does.

Paths in the arguments are relative to the checkout. No display is needed.
"""

import os
import subprocess
import sys

from run import PYTHON, ROOT, hand_over, set_up

CHECK_QT = "import sys; from app.display import obstacle; sys.exit(obstacle())"
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]

if __name__ == "__main__":
    set_up("dev")
    os.chdir(ROOT)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if status := subprocess.call([PYTHON, "-c", CHECK_QT]):
        sys.exit(status)
    hand_over("-m", "pytest", *(sys.argv[1:] or IN_PARALLEL))
