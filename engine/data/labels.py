"""A column's name as readable plain text: the quantity, and its unit."""

import re
import unicodedata

_UNITS = {
    unit.lower(): unit
    for unit in (
        *("eV", "keV", "MeV", "GeV", "TeV", "PeV", "Hz", "kHz", "MHz", "GHz"),
        *("nm", "µm", "mm", "cm", "ps", "ns", "µs", "ms", "deg", "rad"),
    )
}
_UNIT = "|".join(_UNITS)
_GREEK = (
    "alpha beta gamma delta epsilon zeta theta eta iota kappa lambda mu nu xi pi rho sigma tau"
    " upsilon phi chi psi omega"
).replace(" ", "|")
_SYMBOLS = {"ell": "ℓ", "pm": "±", "mp": "∓", "to": "→", "prime": "′", "times": "×"}
_RAISED = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_LONGEST_NAME = 200

_UNIT_FORMS = (
    r"\[([^]]*)\]",
    rf"\(\s*((?:{_UNIT})\b[^)]*)\)",
    r"\s\((?!low|high|upper|cent)([^)]*)\)",
    rf"(?:\sin\s|[\s_/,])\s*((?:{_UNIT})(?:/c\S*)?)(?![a-z])",
)


def is_unit(cell: str) -> bool:
    """Whether a cell belongs to a row of units under the header."""
    return bool(re.fullmatch(rf"(?i)\[.*\]|\(.*\)|units?|({_UNIT})(/.*)?", cell))


def split_unit(name: str) -> tuple[str, str]:
    """The name without its unit, and the unit, both still as written."""
    name = name[:_LONGEST_NAME]
    for form in _UNIT_FORMS:
        if match := re.search(form, name, re.IGNORECASE):
            return f"{name[: match.start()]} {name[match.end() :].lstrip('_')}".strip(), match[1]
    return name, ""


def words_of(name: str) -> list[str]:
    """The lower-case words of a name, without its unit.

    >>> words_of("BinLow_edge [GeV]")
    ['bin', 'low', 'edge']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name[:_LONGEST_NAME])
    words = re.findall(r"sumw2|[^\W\d_]+|±|[+-]$", spaced.lower())
    return [word for word in words if word not in _UNITS]


def plain_text(markup: str) -> str:
    r"""LaTeX or ROOT markup as Unicode.

    >>> plain_text(r"$m_{D^0 \pi^{+}}$"), plain_text("m_gammagamma"), plain_text("p_{T}")
    ('m(D⁰ π⁺)', 'm(γγ)', 'pT')
    """
    text = re.sub(r"\\(?:math\w\w|text\w*|rm|it|bf|left|right)\b\s*|\$", "", markup)
    text = re.sub(r"\\(?:bar|overline)\s*\{([^{}]*)\}", "\\1\u0304", text)
    text = re.sub(r"[\\#]([A-Za-z]+)", lambda match: _symbol(match[1]), text)
    text = re.sub(rf"_((?:{_GREEK})+)\b", lambda match: f"_{{{_spelled(match[1])}}}", text)
    text = re.sub(
        r"(?:\^|\*\*)(?:\{([-+\d]+)\}|(-?\d|[-+]))",
        lambda match: (match[1] or match[2]).translate(_RAISED),
        text,
    )
    text = re.sub(r"_\{((?:[^{}]|\{[^{}]*\})*)\}", lambda match: _subscript(match[1]), text)
    text = re.sub(r"\\.|[_~]", " ", re.sub(r"[{}]", "", re.sub(r"_(?=\w\b)", "", text)))
    printable = "".join(each if each.isprintable() else " " for each in text)
    return unicodedata.normalize("NFC", " ".join(printable.split()))


def plain_unit(markup: str) -> str:
    """HEPData writes units in capitals. "meV" is left alone: it is not "MeV"."""

    def usual(match: re.Match[str]) -> str:
        word = match[0]
        return _UNITS.get(word.lower(), word) if word.isupper() or word.islower() else word

    return re.sub(r"/C\b|/C(?=²)", "/c", re.sub(r"[A-Za-z]+", usual, plain_text(markup)))


def _subscript(text: str) -> str:
    text = re.sub(r"[{}]", "", text).strip()
    return text if len(text) == 1 else f"({text})"


def _spelled(letters: str) -> str:
    return re.sub(_GREEK, lambda match: _symbol(match[0]), letters)


def _symbol(name: str) -> str:
    letter = name.removeprefix("var")
    if not re.fullmatch(_GREEK, letter.lower()):
        return _SYMBOLS.get(name, name)
    case = "CAPITAL" if letter[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {letter.upper().replace('LAMBDA', 'LAMDA')}")
