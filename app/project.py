"""The project file: a zip of `project.json` and `arrays/DIGEST.npy`. It holds data, never code."""

import json
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.atomic import replacing
from app.catalogue import CATALOGUE
from app.report import Convention
from app.version import VERSION
from engine.core.analysis import Analysis
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.probability import Sides

SUFFIX = ".fivesigma"
FORMAT = 1
MOST_UNPACKED_BYTES = 1 << 30
MOST_INDEX_BYTES = 32 << 20

_INDEX = "project.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, MemoryError)


@dataclass(frozen=True)
class NamedAnalysis:
    name: str
    spec: Analysis


@dataclass(frozen=True)
class Project:
    analyses: tuple[NamedAnalysis, ...]
    convention: Convention = field(default_factory=Convention)


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class _StoredAnalysis(_Stored):
    name: str
    spec: dict[str, Any]


class _Index(_Stored):
    format: int = Field(ge=1)
    written_by: str
    sides: Sides
    discovery_sigma: float = Field(gt=0)
    analyses: list[_StoredAnalysis]


def save_project(project: Project, path: Path) -> None:
    """Write a project. If that fails, whatever was at `path` is still whole."""
    arrays: dict[str, Floats] = {}
    index = {
        "format": FORMAT,
        "written_by": VERSION,
        "sides": project.convention.sides,
        "discovery_sigma": project.convention.discovery_sigma,
        "analyses": [
            {"name": each.name, "spec": each.spec.model_dump(mode="json", context=arrays)}
            for each in project.analyses
        ],
    }
    with replacing(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_INDEX, json.dumps(index, indent=1))
        for digest, array in arrays.items():
            with archive.open(f"arrays/{digest}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        _check_size(archive, path)  # never write what could not be opened again


def load_project(path: Path) -> Project:
    """Read a project whole, or raise an InputError that says why not."""
    try:
        with zipfile.ZipFile(path) as archive:
            if _INDEX not in archive.namelist():
                raise InputError(f"{path.name} is not a FiveSigma project: it has no {_INDEX}")
            _check_size(archive, path)
            index = _read_index(archive, path)
            arrays = _read_arrays(archive)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        cause = _first_cause(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{path.name} is damaged, or not a FiveSigma project: {cause}") from None
    analyses = tuple(_restore(stored, arrays, path) for stored in index.analyses)
    return Project(analyses, Convention(index.sides, index.discovery_sigma))


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        limit = f"{MOST_UNPACKED_BYTES >> 20} MB of data"
    elif archive.getinfo(_INDEX).file_size > MOST_INDEX_BYTES:
        limit = f"{MOST_INDEX_BYTES >> 20} MB of settings"
    else:
        return
    raise InputError(f"{path.name} is too large: a project holds at most {limit}")


def _read_index(archive: zipfile.ZipFile, path: Path) -> _Index:
    values = json.loads(archive.read(_INDEX))
    # The format is looked at first, since a newer one may differ in anything else.
    version = values.get("format") if isinstance(values, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path.name} was saved by a newer FiveSigma, in format {version}; this one"
            f" ({VERSION}) reads up to format {FORMAT}. Update FiveSigma to open it"
        )
    return _Index.model_validate(values)


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, Floats]:
    arrays = {}
    for name in archive.namelist():
        if name.startswith("arrays/") and name.endswith(".npy"):
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                # Reading to the end also makes the zip verify its checksum.
                if member.read(1) or array.dtype.kind != "f":
                    raise ValueError(f"{name} is not an array of numbers")
            arrays[Path(name).stem] = array
    return arrays


def _restore(stored: _StoredAnalysis, arrays: dict[str, Floats], path: Path) -> NamedAnalysis:
    kind = str(stored.spec.get("kind"))
    if kind not in CATALOGUE:
        raise InputError(
            f"{path.name} holds {stored.name!r}, an analysis of the kind {kind!r}, which FiveSigma"
            f" {VERSION} does not have. A newer FiveSigma may open it"
        )
    try:
        spec = CATALOGUE[kind].panel.spec_type.of(stored.spec, context=arrays)
    except InputError as error:
        place = f"{stored.name!r}, {error.field}" if error.field else repr(stored.name)
        raise InputError(f"{path.name} cannot be opened: in {place}: {error}") from None
    except TypeError as error:
        raise InputError(f"{path.name} is damaged in {stored.name!r}: {error}") from None
    return NamedAnalysis(stored.name, spec)


def _first_cause(error: ValidationError) -> str:
    details = error.errors()[0]
    return f"{'.'.join(map(str, details['loc'])) or _INDEX}: {details['msg']}"
