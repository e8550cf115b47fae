"""Each method written straight from its definition, with nothing from the engine.

Right for counts up to some thousands and p above 1e-200.
"""

import mpmath as mp
import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import gammainc, gammaincinv, ndtr, xlogy
from scipy.stats import poisson, truncnorm

BETA = 2 * ndtr(-6)


def fit(k, x, s):
    h = (x - s * s) / 2
    return h + np.sqrt(h * h + k * s * s)


def q(k, x, s):
    nu = fit(k, x, s)
    with np.errstate(all="ignore"):
        misfit = 2 * (xlogy(k, k / nu) + nu - k) + ((nu - x) ** 2 - np.minimum(x, 0) ** 2) / s**2
    return np.where(k > np.maximum(x, 0), misfit, 0)


def counts_up_to(mean):
    return np.arange(int(mean + 14 * mean**0.5 + 60), dtype=float)


def average(density, g, n, centre, spread):
    """∫ density × g over ν ≥ 0 by mpmath, cut at many points across both factors."""
    steps = np.arange(-8, 9, 2)
    cuts = {*(centre + spread * steps), *(n + (n + 1) ** 0.5 * steps), *np.linspace(centre, n, 12)}
    cuts |= {max(cuts) * 2**j for j in range(1, 5)} | {abs(spread) / 4**j for j in range(1, 6)}
    cuts = [0, *sorted(cut for cut in cuts if cut > 0), mp.inf]
    # mpmath's tolerance is absolute.
    scale = max(density(mp.mpf(cut)) * g(mp.mpf(cut)) for cut in cuts[1:-1])
    return scale * mp.quad(lambda nu: density(nu) * g(nu) / scale, cuts, maxdegree=5)


def averages(n, x, s):
    """The methods that are one-dimensional integrals."""

    def tail(nu):
        return gammainc(n, float(nu))

    def pmf(nu):
        return nu**n * mp.exp(-nu) / mp.factorial(n)

    def gaussian(nu):
        return mp.npdf(nu, x, s) / mp.ncdf(x / s)

    def gamma(mean, variance):
        return mp.betainc(n, mean**2 / variance, 0, variance / (mean + variance), regularized=True)

    def lognormal(mean, variance):
        v = np.log(1 + variance / mean**2)
        centre, spread = np.log(mean) - v / 2, v**0.5
        return average(
            lambda nu: mp.npdf(mp.log(nu), centre, spread) / nu, tail, n, mean, variance**0.5
        )

    moments = [float(value) for value in truncnorm.stats(-x / s, np.inf, x, s)]
    joint = average(gaussian, lambda nu: pmf(nu) * tail(nu), n, x, s)
    p = {
        "prior_predictive_gaussian": average(gaussian, tail, n, x, s),
        "prior_predictive_gamma": gamma(*moments),
        "prior_predictive_lognormal": lognormal(*moments),
        "posterior_predictive": joint / average(gaussian, pmf, n, x, s),
        "generalized": average(lambda u: mp.ncdf((x - u) / s), lambda u: pmf(u) * n / u, n, x, s),
    }
    if x > 0:
        p["conditioning"] = mp.betainc(n, (x / s) ** 2 + 1, 0, 1 / (1 + x / s**2), regularized=True)
        p["prior_predictive_gamma_plain"] = gamma(x, s * s)
        p["prior_predictive_lognormal_plain"] = lognormal(x, s * s)
    return {name: float(value) for name, value in p.items()}


def laplace(n, x, s):
    k = counts_up_to(max(n, x) + 14 * s)
    nu = fit(k, x, s)
    terms = poisson.pmf(k, nu) * np.exp(-((nu - x) ** 2) / (2 * s * s))
    terms[1:] /= np.sqrt(1 + k[1:] * s * s / nu[1:] ** 2)
    return terms[n:].sum() / terms.sum()


def density_ordering(n, x, s):
    k = counts_up_to(max(n, 2 * x) + 14 * s)
    nodes, weights = np.polynomial.legendre.leggauss(600)
    low, high = max(x - 14 * s, 0), max(x, fit(n, x, s)) + 14 * s
    nu = low + (high - low) * (nodes + 1) / 2
    m = poisson.pmf(k[:, None], nu) @ (weights * np.exp(-((nu - x) ** 2) / (2 * s * s)))
    return m[m <= m[n]].sum() / m.sum()


def rejection(k, boundary, s, nu):
    return poisson.pmf(k, nu) @ ndtr((boundary - nu) / s)


def adjusted_plug_in(n, x, s):
    nu = fit(n, x, s)
    k = counts_up_to(max(n, nu))[1:]
    w = gammaincinv(k, gammainc(n, nu))
    return rejection(k, w + s * s * (1 - k / w), s, nu)


def likelihood_boundary(k, n, x, s):
    """The x at which each count has the observed q, by bisection."""
    low, high = np.full(k.size, -1e3 * (s + abs(x) + 1)), k
    for _ in range(80):
        middle = (low + high) / 2
        above = q(k, middle, s) > q(n, x, s)
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    return low


def calibrated(n, x, s):
    if n <= x:
        return 1.0
    k = counts_up_to(n)[1:]
    return rejection(k, likelihood_boundary(k, n, x, s), s, fit(n, x, s))


def largest(k, boundary, s, grid):
    values = poisson.pmf(k, grid[:, None]) * ndtr((boundary - grid[:, None]) / s)
    values = values.sum(axis=1)
    beside = np.pad(values, 1)
    peaks = np.flatnonzero((values >= beside[:-2]) & (values >= beside[2:]))
    found = [values.max()]
    for at in peaks[np.argsort(values[peaks])[-4:]]:
        bounds = grid[max(at - 1, 0)], grid[min(at + 1, grid.size - 1)]
        best = minimize_scalar(
            lambda nu: -rejection(k, boundary, s, nu), bounds=bounds, options={"xatol": 1e-9}
        )
        found.append(-best.fun)
    return max(found)


def supremum(n, x, s):
    if n <= x:
        return 1.0
    k = counts_up_to(n + 400 + 12 * s)[1:]
    grid = np.append(np.linspace(0, 20, 1500, endpoint=False), np.linspace(20, 300 + 12 * s, 700))
    return max(largest(k, likelihood_boundary(k, n, x, s), s, grid), ndtr(-np.sqrt(q(n, x, s))))


def interval(u, beta):
    """Feldman and Cousins's ends, in units of s."""
    z = brentq(lambda z: 2 * ndtr(-z) - beta, 0, 20, xtol=1e-14)
    lower, upper = max(u - z, 0), u + z
    if u < 0:
        upper = brentq(lambda m: ndtr(u - m) + ndtr(-np.sqrt(m * m - 2 * u * m)) - beta, 0, z)
    if ndtr(-u) < beta and u < 2 * z:
        lower = brentq(
            lambda m: ndtr(m - u) + ndtr(-(m * m + (u - m) ** 2) / (2 * m)) - beta, 1e-9, u / 2
        )
    return lower, upper


def confidence_intervals(n, x, s, beta=BETA):
    low, high = (s * end for end in interval(x / s, beta))
    grid, k = np.linspace(low, high, 500), counts_up_to(max(n, high) + 14 * s)
    w, textbook = max(n - max(x, 0), 0) / n**0.5, (n - x) / np.sqrt(n + s * s)
    able = k[k >= w * w - 1e-9]
    p = {
        "n": gammainc(n, high),
        "excess": largest(k, k - n + x, s, grid),
        "wald": largest(able, able - w * np.sqrt(able), s, grid) if w else 1,
        "wald_textbook": largest(k, k - textbook * np.sqrt(k + s * s), s, grid),
    }
    return {f"confidence_interval_{name}": min(1, beta + value) for name, value in p.items()}


def every_method(n, x, s):
    """For n ≥ 1 and s > 0."""
    return {
        **averages(n, x, s),
        **confidence_intervals(n, x, s),
        "prior_predictive_laplace": laplace(n, x, s),
        "prior_predictive_density": density_ordering(n, x, s),
        "plug_in": gammainc(n, fit(n, x, s)),
        "adjusted_plug_in": adjusted_plug_in(n, x, s),
        "likelihood_ratio": ndtr(-np.sqrt(q(n, x, s))) if n > x else 1,
        "calibrated_likelihood_ratio": calibrated(n, x, s),
        "supremum_likelihood_ratio": supremum(n, x, s),
    }


def random_experiment(seed):
    """Deficits and excesses, with uncertainties from 1% to 300%, some measured below zero."""
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-1, 2.6)
    s = size * 10 ** rng.uniform(-2, 0.5) if size < 60 else size * 10 ** rng.uniform(-2, -0.5)
    x = size if rng.random() < 0.8 else s * rng.uniform(-3, 1)
    n = max(x, 0) + rng.uniform(-3, 8) * np.sqrt(max(x, 0) + s * s + 0.5)
    return max(round(n), 1), float(x), float(s)
