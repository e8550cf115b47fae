"""Bulk data: read-only arrays that are compared by digest, and so are cheap to share and cache."""

import hashlib
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from engine.core.arrays import Floats
from engine.core.errors import InputError


def _digest(array: Floats) -> str:
    return hashlib.sha256(str(array.shape).encode() + array.tobytes()).hexdigest()[:32]


def _take(value: Any, info: ValidationInfo) -> Floats:
    if isinstance(value, str) and info.context is not None:
        if value not in info.context:
            raise InputError(f"the array {value} is missing")
        value = info.context[value]
    array = np.array(value, dtype=np.float64)
    if not np.isfinite(array).all():
        raise InputError("the data hold a value that is not a finite number")
    array.flags.writeable = False
    return array


def _store(array: Floats, info: SerializationInfo) -> Any:
    if info.context is None:
        return array.tolist()
    name = _digest(array)
    info.context[name] = array
    return name


# Given a dict as pydantic's `context`, an array is written as its key in that dict, and read back
# from it. That is how a project keeps arrays outside its JSON.
Array = Annotated[Floats, PlainValidator(_take), PlainSerializer(_store, when_used="json")]


class Dataset(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = ""  # of the file or the example

    _identity: tuple[object, ...] = ()

    def model_post_init(self, _context: object) -> None:
        self._identity = tuple(
            _digest(value) if isinstance(value, np.ndarray) else value for _, value in self
        )

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def describe(self) -> str:
        """A few words on the contents, shown beside the name."""
        raise NotImplementedError
