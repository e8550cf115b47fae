"""The text of a file, or the reason that it is not a text table."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from engine.core.errors import InputError

T = TypeVar("T")

MOST_BYTES = 32 << 20

# By how the file begins, since names mislead: "spectrum.xls" is often a text table.
_OTHER_FORMATS = {
    rb"root\0": "a ROOT file",
    rb"PK\x03\x04": "a zip archive, such as a spreadsheet, a NumPy .npz or a project",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"\x1f\x8b": "a gzip archive",
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"\$SPEC_ID": "an ORTEC .Spe spectrum",
    rb"\s*(\[\s*)?\{": "a JSON file",
    rb"\s*<[?!a-zA-Z][^\n]*>\s*[<\n]": "an XML or HTML file",
    rb"(?ms).*^(# )?BEGIN YODA": "a YODA file",
    rb"(?ms).*^(---\s+\w+:|(in)?dependent_variables:)": "a YAML file",
}


def read_with(parse: Callable[[str], T], path: Path) -> T:
    """Parse a file's text. Any complaint names the file."""
    try:
        return parse(_read_text(path))
    except InputError as error:
        raise InputError(f"{file_name(path)}: {error}") from None


def file_name(path: Path) -> str:
    """A name that can be stored and shown, even if the file system's bytes are not text."""
    return (path.name or str(path)).encode(errors="replace").decode()


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"the table is too large: the limit is {MOST_BYTES >> 20} MB")


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"there is no such file in {path.absolute().parent}") from None
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise InputError(f"cannot be read: {cause}") from None
    for start, description in _OTHER_FORMATS.items():
        if re.match(start, data[:4096]):
            raise InputError(f"this is {description}, not a text table; save the data as CSV")
    check_size(len(data))
    # A table is not prose, so the library's idea of untidy text must not reject or rank a reading.
    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf"))
    text = max(readings, key=lambda reading: reading.multi_byte_usage, default=None)
    if text is None:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 CSV")
    return str(text)
