"""What the name of a spectrum's column says about its role."""

from enum import IntEnum

from engine.data.column import Column
from engine.data.labels import words_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LOW = _words("low lo lower min left from start begin xlow xlo xmin mlow mmin emin lowedge binlow")
HIGH = _words("high hi upper up max right to end stop xhigh xhi xup xmax mhigh mmax emax binhigh")
EDGE = _words("edge edges")
CENTRE = _words("centre center centres centers mid middle midpoint")
WIDTH = _words("width widths binwidth halfwidth")
INDEX = _words("index idx unnamed row id")

STATISTICAL = _words("stat stats statistical staterr poisson")
SYSTEMATIC = _words("sys syst systematic systematics syserr lumi luminosity theory total tot")
VARIANCE = _words("variance variances var sumw2")
UNCERTAINTY = VARIANCE | _words(
    "err errs error errors unc uncert uncertainty uncertainties sd std stddev stdev yerr"
    " errup errdown errlow errhigh eyl eyh fehler erreur errore ±"
)
OF_POSITION = _words("ex exl exh xerr dx")
_SHORT_ERRORS = _words("dx dy dY ex ey exl exh xerr")  # as whole names: "DY" is Drell-Yan
SIDE = LOW | HIGH | _words("+ - plus minus down errup errdown errlow errhigh eyl eyh")
RELATIVE = _words("rel relative frac fractional")
MODEL = _words(
    "fit fitted model expected exp expectation prediction predicted pred background bkg bg bkgd"
    " signal sig mc template theory sim simulation residual residuals pull ratio cumulative"
)


class Likeness(IntEnum):
    """How strongly a name says that its column holds the observed contents."""

    MODEL = 0
    UNKNOWN = 1
    VALUE = 2
    COUNT = 3
    OBSERVED = 4


_CONTENTS = {
    Likeness.OBSERVED: _words("data observed obs nobs ndata measured"),
    Likeness.COUNT: _words(
        "count counts cts events nevents nevt evts entries candidates yield content contents sumw"
        " anzahl ereignisse"
    ),
    Likeness.VALUE: _words("n y value values number freq frequency dn"),
}


def has(column: Column, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(column.name))


def likeness(column: Column) -> Likeness:
    if has(column, MODEL):
        return Likeness.MODEL
    found = (level for level, words in _CONTENTS.items() if has(column, words))
    return next(found, Likeness.UNKNOWN)


def is_uncertainty(column: Column) -> bool:
    words = words_of(column.name)
    # HEPData ends each error's name with its side. A sigma with a unit is a cross section.
    return (
        has(column, UNCERTAINTY | STATISTICAL | (SYSTEMATIC - {"total", "tot"}))
        or column.name in _SHORT_ERRORS
        or column.name.endswith((" +", " -"))
        or (words[:1] == ["sigma"] and not column.name.endswith(("]", ")")))
    )
