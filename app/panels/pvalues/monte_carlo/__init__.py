"""The Monte Carlo p-value: its form and its examples."""

from app.panels.panel import Form, Panel
from app.panels.pvalues.monte_carlo.report import report
from app.panels.pvalues.monte_carlo.summary import summary
from engine.pvalues.monte_carlo import examples
from engine.pvalues.monte_carlo.analysis import MonteCarloTest


def _applies(spec: MonteCarloTest, field: str) -> bool:
    if field in ("method", "beta"):
        return spec.is_composite
    if field == "chain_steps":
        return spec.null.kind == "density" and spec.data.kind == "sample"
    return field != "data.total" or spec.is_binned


def _example(data: object, statistic: str, null: str, **settings: str) -> MonteCarloTest:
    others: dict[str, object] = {
        name: settings.pop(name) for name in ("tail", "alternative") if name in settings
    }
    return MonteCarloTest.of(
        {"data": data, "statistic": statistic, "null": {"kind": null, **settings}, **others}
    )


PANEL = Panel(
    MonteCarloTest,
    Form(
        main=("data", "null", "statistic"),
        more=("tail", "method", "beta", "chain_steps", "alternative", "toys", "seed"),
        applies=_applies,
    ),
    {
        "Are the residuals Gaussian? (simulated)": lambda: _example(
            examples.residuals(), "ad", "normal"
        ),
        "Is the counting rate steady? (simulated)": lambda: _example(
            examples.drifting_counts(), "variance", "poisson", tail="upper"
        ),
        "A lifetime between 1.8 and 2.2? (simulated)": lambda: _example(
            examples.lifetimes(),
            "mean",
            "exponential",
            mean="1.8:2.2",
            alternative="exponential(3)",
        ),
        "A streaky coin (simulated)": lambda: _example(
            examples.streaky_coin(), "runs", "binomial", probability="0.5"
        ),
        "An angular histogram (simulated)": lambda: _example(
            examples.binned_angles(), "ks", "density", density="1 + x^2"
        ),
        "A density known up to a constant (simulated)": lambda: _example(
            examples.angles(),
            "mean",
            "density",
            density="1 + x^2",
            range="-1:1",
            alternative="1 + x^2 + 0.4*x",
        ),
    },
    report,
    summary,
)
