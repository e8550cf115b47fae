"""Progress on one line of a terminal. A pipe or a log gets none."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.cli.characters import printable
from engine.core.progress import Progress

_REDRAW_SECONDS = 0.1
_BAR = 20
_WIDTH = 60


@contextmanager
def progress_line() -> Iterator[Callable[[Progress], None]]:
    """Gives a function that shows progress. The line is wiped at the end."""
    drawn_at, started_at, label = -math.inf, 0.0, None

    def show(progress: Progress) -> None:
        nonlocal drawn_at, started_at, label
        now = time.monotonic()
        if progress.label != label:
            started_at, label = now, progress.label
        if now - drawn_at < _REDRAW_SECONDS:
            return
        drawn_at, done = now, progress.fraction
        text = f"[{'#' * round(_BAR * done):{_BAR}}] {done:4.0%} {progress.label}"
        if now - started_at > 1 and done > 0:
            text += f", {math.ceil((now - started_at) * (1 - done) / done):,} s left"
        _draw(printable(text, sys.stderr))

    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda _progress: None
        return
    try:
        yield show
    finally:
        _draw("")


def _draw(text: str) -> None:
    print(f"\r{text:{_WIDTH}.{_WIDTH}}\r", end="", file=sys.stderr, flush=True)
