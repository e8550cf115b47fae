"""The checks on a bump search. The manual states each rule and threshold."""

import math
from collections.abc import Iterator, Mapping

from engine.core.check import Check, Verdict
from engine.core.probability import Probability
from engine.spectrum.global_p import GlobalP, Method
from engine.spectrum.search import Search

WORST_FIT = 1e-3
FIVE_SIGMA = Probability.from_z(5)
SMALLEST_CLAIM = Probability.from_z(2)
FEWEST_EFFECTIVE_HITS = 30

_LOOKALIKES = {
    "edge": (
        "A step with a change of slope",
        "If a threshold or a cut lies there, keep the range to one side of it.",
    ),
    "dip": ("A dip", "If events are lost there, keep the range to one side of it."),
}


def check_search(
    found: Search,
    answer: GlobalP,
    estimates: Mapping[Method, GlobalP],
    discovery: Probability = FIVE_SIGMA,
) -> tuple[Check, ...]:
    return (
        *_check_background(found),
        *_check_claim(found, answer.p, max(discovery, FIVE_SIGMA)),
        *_check_toys(answer),
        *_check_agreement(found, answer, estimates),
    )


def _check_background(found: Search) -> Iterator[Check]:
    goodness = found.goodness
    p = f"p = {Probability.from_p(goodness.p).text()}" if goodness.p > 1e-300 else "p < 10⁻³⁰⁰"
    fit = (
        f"With the peak in, the deviance is {goodness.deviance:,.1f} where "
        f"{goodness.expected:,.1f} is expected ({p})."
    )
    if not goodness.p >= WORST_FIT:
        advice = (
            "Narrow the range to one peak on a smooth background, and check that the contents "
            "are unweighted counts."
            if found.automatic
            else "Try the automatic background, or a narrower range."
        )
        yield Check("goodness_of_fit", Verdict.VOID, "The model does not fit", f"{fit} {advice}")
    elif goodness.p > 1 - WORST_FIT / 10:
        advice = "Counts scatter more than this. Are these smoothed, scaled or expected contents?"
        yield Check("goodness_of_fit", Verdict.WARNING, "Fit too good", f"{fit} {advice}")
    else:
        yield Check("goodness_of_fit", Verdict.PASSED, "Model fits", fit)

    if found.rival:
        yield Check(
            "better_background",
            Verdict.VOID,
            "The background is too stiff",
            f"{found.rival.shape} scores {found.rival.lead:,.0f} better than {found.shape}, so a "
            "peak may only be a bend that it cannot follow. Use the automatic background.",
        )
    elif not found.automatic:
        explanation = "No candidate with as many parameters or more scores 10 better."
        yield Check("better_background", Verdict.PASSED, "No better background", explanation)


def _check_claim(found: Search, p: Probability, discovery: Probability) -> Iterator[Check]:
    """Checks whose weight depends on whether a discovery is claimed."""
    verdict = Verdict.VOID if p <= discovery else Verdict.WARNING
    if found.out_of_orders:
        yield Check(
            "highest_order",
            verdict,
            "Background at its limit",
            "It took nearly the highest order on offer, so the spectrum has structure that it may "
            "follow only with ripples. Narrow the range, or try another width.",
        )
    if found.background_bump is not None and p > discovery:
        yield Check(
            "background_bump",
            Verdict.WARNING,
            "The background has a peak of its own",
            f"It is at {found.background_bump:.6g}, and as narrow as a signal, so a signal there "
            "cannot be seen. If that is the peak you mean, choose a background that cannot "
            "follow it, such as poly:0 or exppoly:1.",
        )
    other = found.lookalike
    if other is None or p > SMALLEST_CLAIM:
        return
    what, advice = _LOOKALIKES[other.kind]
    comparison = (
        f"{what} at {other.position:.6g} gains {other.gain:,.1f} in deviance, and the peak "
        f"{found.largest_q:,.1f}."
    )
    if other.gain < found.largest_q:
        yield Check("peak_or_edge", Verdict.PASSED, "A peak, not an edge", comparison)
    else:
        title = "It may be an edge" if other.kind == "edge" else "It may be a dip's shoulder"
        yield Check("peak_or_edge", verdict, title, f"{comparison} {advice}")


def _check_toys(answer: GlobalP) -> Iterator[Check]:
    if answer.run is None:
        return
    tally = answer.run.tally
    if tally.failed:
        yield Check(
            "toy_fits",
            Verdict.WARNING,
            "Some toy fits failed",
            f"{tally.failed:,} of {tally.toys:,} toys failed twice. They count as exceeding the "
            "data, so p may be too large. A lower order, or fewer empty bins, would help.",
        )
    if answer.run.finished and tally.effective_hits < FEWEST_EFFECTIVE_HITS:
        advice = "Run more toys" + (
            "." if answer.method is Method.IMPORTANCE else ", or use importance sampling."
        )
        yield Check(
            "enough_toys",
            Verdict.WARNING,
            "Too few toys in the tail",
            f"Only {tally.effective_hits:.0f} toys, in effect, reach the data's q, so neither p "
            f"nor its error is well known. {advice}",
        )


def _check_agreement(
    found: Search, answer: GlobalP, estimates: Mapping[Method, GlobalP]
) -> Iterator[Check]:
    name = "methods_agree"
    if answer.method in (Method.BOUND, Method.GAUSSIAN):
        if answer.method in estimates and found.is_sparse:
            yield Check(
                name,
                Verdict.WARNING,
                "Few events for this method",
                "It assumes many events in every bin. Importance sampling does not.",
            )
        return
    importance, plain = estimates.get(Method.IMPORTANCE), estimates.get(Method.TOYS)
    if importance is None or importance.run is None or importance.is_limit:
        return
    ln_p, error = importance.run.tally.p.ln, importance.relative_error
    if plain and plain.run and plain.run.tally.hits >= 10:
        gap = abs(ln_p - plain.run.tally.p.ln) / math.hypot(error, plain.relative_error)
        agree, finding = gap < 4, f"Weighted and plain toys are {gap:.1f} standard errors apart."
    else:
        bound = GlobalP.bound(found).p
        gap = max(importance.p.z(), 0) - max(bound.z(), 0)
        agree = abs(gap) < max(0.3, 0.03 * bound.z())
        finding = f"The toys are {abs(gap):.2f}σ from the Davies bound."
    if agree:
        yield Check(name, Verdict.PASSED, "Methods agree", finding)
    else:
        advice = "That can happen with few events, where only toys hold. Run more to be sure."
        yield Check(name, Verdict.WARNING, "Methods differ", f"{finding} {advice}")
