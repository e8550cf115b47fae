"""Specs: the inputs of an analysis, described once for the form, the command line and the project.

Every field takes its text form as well as its value, so all three are edited the same way:
`spec.edited({"background.uncertainty": "5 %"})`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self, get_args, get_origin

import pydantic
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    ValidationError,
)
from pydantic_core import CoreSchema, ErrorDetails, core_schema

from engine.core.errors import InputError
from engine.core.quantities import number_text, parse_number, parse_whole_number

_NEEDED = "a value is needed"


@dataclass(frozen=True, eq=False)
class Input:
    """How a field is presented. It goes last in the field's `Annotated`."""

    label: str
    help: str
    unit: str = ""
    option: str = ""  # on the command line, if not the field's own name
    blank: str = ""  # what None means, in a field that may be left empty: "automatic"
    choices: Mapping[str, str] = field(default_factory=dict)  # the only values, with their labels
    suggestions: Mapping[str, str] = field(default_factory=dict)  # offered; others may be typed
    read: Callable[[Path], object] | None = None  # bulk data, from a file
    paste: Callable[[str], object] | None = None  # bulk data, from the clipboard


@dataclass(frozen=True)
class AsText:
    """Marks a type with `parse` and `__str__`: it is stored as text, and read from it."""

    def __get_pydantic_core_schema__(self, source: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        def read(value: object) -> object:
            if value is None:
                raise InputError(_NEEDED)
            return source.parse(str(value))

        return core_schema.no_info_plain_validator_function(
            read, serialization=core_schema.to_string_ser_schema()
        )


def _from_text(parse: Callable[[str], object]) -> BeforeValidator:
    return BeforeValidator(lambda value: parse(value) if isinstance(value, str) else value)


Number = Annotated[float, _from_text(parse_number)]
WholeNumber = Annotated[int, _from_text(parse_whole_number)]
Seed = Annotated[
    WholeNumber,
    pydantic.Field(ge=0, lt=2**53),
    Input("Seed", "The same seed gives the same digits, with any number of workers."),
]


class Spec(BaseModel):
    """Frozen inputs. Analyses and alternatives carry a permanent `kind: Literal[...]`.

    A field holds one of: a value with a text form; a bool; a `Dataset`; a union of specs
    (alternatives, each with a `title` in its model_config); or a tuple of specs (rows of a table).
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )

    @classmethod
    def of(cls, values: Mapping[str, object], context: object = None) -> Self:
        """Validate values or their text, and raise an InputError that names the field at fault."""
        try:
            return cls.model_validate(values, context=context)
        except ValidationError as error:
            raise _input_error(cls, error.errors()[0]) from None

    @classmethod
    def inputs(cls) -> Iterator["Field"]:
        for name, info in cls.model_fields.items():
            for item in info.metadata:
                if isinstance(item, Input):
                    yield Field(name, item, info.annotation, info.is_required())

    def edited(self, changes: Mapping[str, object]) -> Self:
        """A revalidated copy, with new values or text at the given dotted paths."""
        values: dict[str, Any] = dict(self)
        for path, value in changes.items():
            *parents, name = path.split(".")
            branch = values
            for parent in parents:
                branch[parent] = branch = dict(branch[parent])
            branch[name] = None if isinstance(value, str) and not value.strip() else value
        return self.of(values)

    def with_data(self, name: str, data: object) -> Self:
        """Take new bulk data. Override this to drop settings that belonged to the old data."""
        return self.edited({name: data})

    def value_at(self, path: str) -> Any:
        value: Any = self
        for name in path.split("."):
            value = value[int(name)] if name.isdigit() else getattr(value, name)
        return value

    def text_at(self, path: str) -> str:
        value = self.value_at(path)
        if value is None:
            return ""
        return number_text(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Field:
    name: str
    input: Input
    annotation: Any
    required: bool

    @property
    def row_type(self) -> type[Spec] | None:
        """The spec of one row, if the field is a table."""
        return get_args(self.annotation)[0] if get_origin(self.annotation) is tuple else None

    @property
    def alternatives(self) -> dict[str, type[Spec]]:
        """The specs to choose among, by kind, if the field is a union of them."""
        members = () if self.row_type else get_args(self.annotation)
        return {
            kind_of(member): member
            for member in members
            if isinstance(member, type) and issubclass(member, Spec)
        }


def kind_of(spec_type: type[Spec]) -> str:
    return str(spec_type.model_fields["kind"].default)


def _input_error(spec_type: type[Spec], details: ErrorDetails) -> InputError:
    cause = details.get("ctx", {}).get("error")
    path = _field_path(spec_type, [str(step) for step in details["loc"]])
    if isinstance(cause, InputError):
        return InputError(str(cause), ".".join([*path, cause.field] if cause.field else path))
    return InputError(_reason(details), ".".join(path))


def _field_path(spec_type: type[Spec], steps: list[str]) -> list[str]:
    """Pydantic's location of an error, without the tags that it inserts for alternatives."""
    fields = {entry.name: entry for entry in spec_type.inputs()}
    if len(steps) < 2 or steps[0] not in fields:
        return steps[:1]
    name, second, *rest = steps
    if second in fields[name].alternatives:
        return [name, *_field_path(fields[name].alternatives[second], rest)]
    if row_type := fields[name].row_type:
        return [name, second, *_field_path(row_type, rest)]
    return [name]


def _reason(details: ErrorDetails) -> str:
    if details["type"] == "missing" or details["input"] is None:
        return _NEEDED
    bounds = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    for key, words in bounds.items():
        if (bound := details.get("ctx", {}).get(key)) is not None:
            return f"must be {words} {bound:g}, not {details['input']}"
    return details["msg"].removeprefix("Value error, ").replace("Input should", "must")
