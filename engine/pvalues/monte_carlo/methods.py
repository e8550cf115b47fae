"""The ways to a p-value when the null has free parameters, and what each guarantees."""

from enum import StrEnum

from engine.core.models.density import Density
from engine.pvalues.monte_carlo.problem import Problem

MOST_NESTED_VALUES = 10_000  # in a sample whose toys each have toys of their own


class Method(StrEnum):
    DIRECT = "direct"
    BESAG_CLIFFORD = "besag_clifford"
    CONDITIONING = "conditioning"
    SUPREMUM = "supremum"
    BERGER_BOOS = "berger_boos"
    BOOTSTRAP = "bootstrap"
    DOUBLE_BOOTSTRAP = "double_bootstrap"
    PRIOR_PREDICTIVE = "prior_predictive"
    POSTERIOR_PREDICTIVE = "posterior_predictive"


class Level(StrEnum):
    """What is known of Pr(p ≤ α) under the null."""

    EXACT = "exact"  # at most α, and below it only through ties and finite toys
    CONSERVATIVE = "conservative"  # at most α
    APPROXIMATE = "approximate"
    BAYESIAN = "Bayesian"


TITLES = {
    Method.DIRECT: "Toys from the null",
    Method.BESAG_CLIFFORD: "Besag-Clifford chains",
    Method.CONDITIONING: "Conditioning",
    Method.SUPREMUM: "Supremum",
    Method.BERGER_BOOS: "Berger-Boos",
    Method.BOOTSTRAP: "Parametric bootstrap",
    Method.DOUBLE_BOOTSTRAP: "Double bootstrap",
    Method.PRIOR_PREDICTIVE: "Prior predictive",
    Method.POSTERIOR_PREDICTIVE: "Posterior predictive",
}
COMPOSITE = tuple(Method)[2:]
PREDICTIVE = (Method.PRIOR_PREDICTIVE, Method.POSTERIOR_PREDICTIVE)


def methods_for(problem: Problem) -> tuple[Method, ...]:
    if problem.data.free:
        return COMPOSITE
    return (Method.BESAG_CLIFFORD if isinstance(problem.data.model, Density) else Method.DIRECT,)


def choose(problem: Problem, asked: Method | None) -> Method:
    """By default, a method that holds its level and uses all that the null says."""
    data = problem.data
    if not data.free:
        return methods_for(problem)[0]
    if asked:
        return asked
    if data.unknown == data.free:
        return Method.CONDITIONING
    return Method.BERGER_BOOS if data.unknown else Method.SUPREMUM


def source_of(problem: Problem, method: Method) -> Method:
    """Whose toys give a method's p. A pivot has one null distribution, so one run serves."""
    shares_toys = problem.data.free and problem.is_pivot and method not in PREDICTIVE
    return Method.BOOTSTRAP if shares_toys else method


def level_of(problem: Problem, method: Method) -> Level:
    if method in PREDICTIVE:
        return Level.BAYESIAN
    if method is Method.BERGER_BOOS or (method is Method.SUPREMUM and not problem.is_pivot):
        return Level.CONSERVATIVE
    if method in (Method.BOOTSTRAP, Method.DOUBLE_BOOTSTRAP) and not problem.is_pivot:
        return Level.APPROXIMATE
    return Level.EXACT


def spoken(parameter: str) -> str:
    return "σ" if parameter == "sigma" else f"the {parameter}"


def why_undefined(problem: Problem, method: Method) -> str:
    """The reason, or "" if the method applies."""
    data, source = problem.data, source_of(problem, method)
    unknown = " and ".join(spoken(data.names[index]) for index in data.unknown)
    if unknown and source is Method.SUPREMUM:
        return f"No grid can cover every value of {unknown}. Give a range, as low:high."
    if unknown and source is Method.PRIOR_PREDICTIVE:
        return f"It needs a proper prior. Give {unknown} a range, as low:high."
    if source is Method.DOUBLE_BOOTSTRAP and data.values.size > MOST_NESTED_VALUES:
        return f"The limit is {MOST_NESTED_VALUES:,} values or bins."
    return ""
