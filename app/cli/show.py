"""`fivesigma show FILE`."""

import click
import numpy as np

from app.cli.output import Command, aligned, json_option, print_json, print_lines
from engine.core.quantities import number_text
from engine.data.histogram import Histogram
from engine.data.spectra import read_histogram


@click.command("show", cls=Command, params=[json_option()])
@click.argument("file")
def command(file: str, as_json: bool) -> None:
    """Show how FILE is read as a spectrum: its bins, their contents and any statistical errors."""
    histogram = read_histogram(file)
    if as_json:
        print_json(_summary(histogram))
    else:
        print_lines(_lines(histogram))


def _gaps(histogram: Histogram) -> list[tuple[float, float]]:
    ends = zip(histogram.highs[:-1].tolist(), histogram.lows[1:].tolist(), strict=True)
    return [(start, end) for start, end in ends if start < end]


def _summary(histogram: Histogram) -> dict[str, object]:
    """`edges` has one more entry than `counts`. So it cannot show a gap; `highs` and `gaps` do."""
    return {
        "edges": np.append(histogram.lows, histogram.highs[-1]),
        "counts": histogram.contents,
        "errors": histogram.errors,
        "lows": histogram.lows,
        "highs": histogram.highs,
        "gaps": _gaps(histogram),
        "quantity": histogram.quantity,
        "unit": histogram.unit,
    }


def _lines(histogram: Histogram) -> list[str]:
    columns = {"Low": histogram.lows, "High": histogram.highs, "Content": histogram.contents}
    if histogram.errors is not None:
        columns["Statistical error"] = histogram.errors
    rows = zip(*(map(number_text, values.tolist()) for values in columns.values()), strict=True)
    return [
        f"{histogram.name}: {histogram.quantity}, {histogram.describe()}",
        f"Total content {histogram.contents.sum():.12g}",
        *(f"No bin from {start:.12g} to {end:.12g}" for start, end in _gaps(histogram)),
        "",
        *aligned([list(columns), *rows]),
    ]
