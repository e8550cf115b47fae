"""Text made safe for a terminal: no control characters, and nothing that it cannot encode."""

import re
import unicodedata
from typing import TextIO

_SPELLED = {
    **{"±": "+/-", "×": "x", "−": "-", "–": "-", "—": "-", "·": "|", "…": "...", "√": "sqrt "},
    **{"≥": ">=", "≤": "<=", "≈": "~", "→": "->", "∞": "inf ", "’": "'", "“": '"', "”": '"'},
}
_SUPERSCRIPTS = re.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


def printable(text: str, stream: TextIO | None) -> str:
    """One line that `stream` can show. Users' text cannot move the cursor or forge a line."""
    line = text if text.isprintable() else "".join(map(_disarmed, text))
    return encodable(line, getattr(stream, "encoding", None) or "utf-8")


def encodable(line: str, encoding: str) -> str:
    """The line, with whatever the encoding lacks spelled out: 5σ as 5sigma."""
    if _fits(line, encoding):
        return line
    # An exponent is spelled whole, since an encoding may have ² but not ⁻.
    line = _SUPERSCRIPTS.sub(lambda run: "^" + unicodedata.normalize("NFKC", run[0]), line)
    return "".join(each if _fits(each, encoding) else _spelled(each) for each in line)


def columns_taken(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(bool(unicodedata.combining(each)) for each in text)


def _disarmed(character: str) -> str:
    if unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"} or _REORDERING.match(character):
        return " " if character.isspace() else ascii(character)[1:-1]
    return character


def _fits(text: str, encoding: str) -> bool:
    return text.encode(encoding, "ignore").decode(encoding) == text


def _spelled(character: str) -> str:
    name = unicodedata.name(character, "")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].replace("LAMDA", "LAMBDA")
        return letter.lower() if greek[1] == "SMALL" else letter.title()
    bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return _SPELLED.get(character) or bare or ascii(character)[1:-1]
