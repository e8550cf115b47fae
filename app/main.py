"""The `fivesigma` program: the window or, given a command, the command line."""

import os
import sys
from pathlib import Path
from typing import NoReturn

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_INTERRUPTED = 130


def main() -> NoReturn:
    tune_process()
    try:
        from app.cli.program import run

        sys.exit(run(sys.argv[1:], _open_window))
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(_INTERRUPTED)


def tune_process() -> None:
    """Set the process up for batches of toys. It must be called before NumPy is imported."""
    # Toys run on threads of their own, and threads inside BLAS would only fight them.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    # Once glibc has freed a block this large it keeps smaller ones, rather than hand every batch's
    # memory back to the system, which costs a third of the speed. No page is touched.
    bytes(30 << 20)


def _open_window(file: Path | None) -> int:
    from app.display import obstacle

    if problem := obstacle():
        print(f"fivesigma: {problem}", file=sys.stderr)
        return 1
    from app.desktop import run

    return run(file)


if __name__ == "__main__":
    main()
