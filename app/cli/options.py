"""A spec's fields as options, and the options given as a spec."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from engine.core.errors import InputError
from engine.core.quantities import number_text
from engine.core.spec import Field, Spec

S = TypeVar("S", bound=Spec)

FILE = "FILE"


def takes_file(entry: Field) -> bool:
    return bool(entry.input.read or entry.row_type)


@dataclass(frozen=True)
class Option:
    name: str  # "--sqrt-s", or FILE for the positional argument
    field: Field
    owner: type[Spec]

    @property
    def help(self) -> str:
        entry = self.field.input
        notes = [f"In {entry.unit}."] if entry.unit else []
        if values := self.field.alternatives or entry.choices:
            notes.append(f"One of: {', '.join(filter(None, values))}.")
        elif entry.suggestions:
            notes.append(f"For example: {', '.join(filter(None, entry.suggestions))}.")
        elif self.field.annotation is bool:
            notes.append("Either yes or no.")
        if default := self._default_text():
            notes.append(f"[default: {default}]")
        return " ".join([entry.help or entry.label, *notes])

    def _default_text(self) -> str:
        if self.field.required or takes_file(self.field) or self.field.alternatives:
            return ""
        default = self.owner.model_fields[self.field.name].get_default(call_default_factory=True)
        if default is None:
            return self.field.input.blank
        return number_text(default) if isinstance(default, float) else str(default)


@dataclass
class Options(Generic[S]):
    """Alternatives are flattened: the options that are given select among them."""

    spec_type: type[S]
    _names: dict[str, str] = field(default_factory=dict)  # of the fields in use, by path

    def all(self) -> dict[str, list[Option]]:
        """Every option by name. Alternatives may share one."""
        options: dict[str, list[Option]] = {}
        for option in self._within(self.spec_type):
            options.setdefault(option.name, []).append(option)
        return options

    def spec(self, given: Mapping[str, str]) -> S:
        """The spec for these options' text, with its own defaults for the rest."""
        return self.spec_type.of(self._values(self.spec_type, given, ""))

    def blame(self, error: InputError) -> InputError:
        """The error of a spec made here, led by the option at fault."""
        steps = error.field.split(".")
        for count in range(len(steps), 0, -1):
            if name := self._names.get(".".join(steps[:count])):
                inside = [f"row {int(s) + 1}" if s.isdigit() else s for s in steps[count:]]
                return InputError(f"{', '.join([name, *inside])}: {error}")
        return error

    def _name(self, owner: type[Spec], entry: Field) -> str:
        files = (each.name for each in owner.inputs() if takes_file(each))
        if owner is self.spec_type and entry.name == next(files, None):
            return FILE
        return "--" + (entry.input.option or entry.name).removeprefix("--").replace("_", "-")

    def _within(self, owner: type[Spec]) -> Iterator[Option]:
        for entry in owner.inputs():
            if not entry.alternatives or self._needs_choosing(entry):
                yield Option(self._name(owner, entry), entry, owner)
            for alternative in entry.alternatives.values():
                yield from self._within(alternative)

    def _offered(self, entry: Field) -> dict[str, list[str]]:
        """The options of each of a field's alternatives."""
        kinds = entry.alternatives.items()
        return {kind: [option.name for option in self._within(each)] for kind, each in kinds}

    def _needs_choosing(self, entry: Field) -> bool:
        """Whether an earlier alternative hides a later one, so that a kind must be named."""
        sets = [set(names) for names in self._offered(entry).values()]
        return any(later <= earlier for i, later in enumerate(sets) for earlier in sets[:i])

    def _values(self, owner: type[Spec], given: Mapping[str, str], path: str) -> dict[str, object]:
        values: dict[str, object] = {}
        for entry in owner.inputs():
            name, place = self._name(owner, entry), path + entry.name
            if entry.alternatives:
                if kind := self._choose(entry, name, given):
                    inner = self._values(entry.alternatives[kind], given, f"{place}.")
                    values[entry.name] = {"kind": kind, **inner}
                    self._names[place] = ", ".join(self._offered(entry)[kind]) or name
                continue
            self._names[place] = given[name] if name == FILE and name in given else name
            if name in given:
                values[entry.name] = _value(entry, name, given[name])
            elif entry.required:
                raise InputError(f"{name} is needed: {entry.input.label}")
        return values

    def _choose(self, entry: Field, name: str, given: Mapping[str, str]) -> str | None:
        """The first alternative that has all the given options; None to keep the default."""
        offered = self._offered(entry)
        used = [each for each in given if any(each in names for names in offered.values())]
        if self._needs_choosing(entry) and name in given:
            if given[name] not in offered:
                raise InputError(f"{name}: {given[name]!r} is not one of {', '.join(offered)}")
            if stray := [each for each in used if each not in offered[given[name]]]:
                raise InputError(f"{stray[0]} does not go with {name} {given[name]}")
            return given[name]
        if not used and not entry.required:
            return None
        ways = "; or ".join(" ".join(names) for names in offered.values() if names)
        if not used and all(offered.values()):
            raise InputError(f"the {entry.input.label.lower()} is needed; give {ways}")
        for kind, names in offered.items():
            if set(used) <= set(names):
                return kind
        raise InputError(f"{' and '.join(used)} do not go together; give {ways}")


def _value(entry: Field, name: str, text: str) -> object:
    try:
        if entry.input.read:
            return entry.input.read(Path(text))
        if entry.row_type:
            from engine.data.rows import read_rows

            rows = read_rows(Path(text), entry.row_type)
            return [{key: cell or None for key, cell in row.items()} for row in rows]
    except InputError as error:
        raise InputError(str(error) if name == FILE else f"{name}: {error}") from None
    return text if text.strip() else None
