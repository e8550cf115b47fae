"""What a form holds: the last valid spec, and whatever has been entered that is not valid yet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.core.analysis import Analysis
from engine.core.errors import InputError
from engine.core.spec import Field, Spec, kind_of


def is_within(path: str, branch: str) -> bool:
    return path == branch or path.startswith(branch + ".")


def _without(entries: Mapping[str, Any], branch: str) -> dict[str, Any]:
    return {path: value for path, value in entries.items() if not is_within(path, branch)}


@dataclass(frozen=True)
class Draft:
    """All mappings are by dotted path. Drafts are equal if they mean the same, however typed."""

    spec: Analysis
    pending: Mapping[str, Any] = field(default_factory=dict)  # entered, and refused so far
    errors: Mapping[str, str] = field(default_factory=dict, compare=False)
    typed: Mapping[str, Any] = field(default_factory=dict, compare=False)  # "1e3", not "1000"
    # What each alternative held when the user switched away from it, by path and kind.
    set_aside: Mapping[tuple[str, str], Mapping[str, Any]] = field(
        default_factory=dict, compare=False
    )

    def entered(self, path: str, value: object) -> "Draft":
        """Take text, a bool, or the rows of a table."""
        return self._settled({**_without(self.pending, path), path: value}, {path: value})

    def switched(self, path: str, kind: str) -> "Draft":
        """Choose another alternative, as it was left or else with its defaults."""
        leaving = {path: self.value(path)} | {
            inner: value for inner, value in self.pending.items() if is_within(inner, path)
        }
        arriving = self.set_aside.get((path, kind), {path: {"kind": kind}})
        return replace(
            self,
            typed=_without(self.typed, path),
            set_aside={**self.set_aside, (path, self.kind(path)): leaving},
        )._settled({**_without(self.pending, path), **arriving}, {})

    def without(self, path: str) -> "Draft":
        """Forget what was refused at a path."""
        forgotten = replace(self, typed=_without(self.typed, path))
        return forgotten._settled(_without(self.pending, path), {})

    def value(self, path: str) -> Any:
        """What the editor at a path shows; None if there is nothing to show."""
        for entries in (self.pending, self.typed):
            if path in entries:
                return entries[path]
        parent, _, name = path.rpartition(".")
        owner = self.value(parent) if parent else self.spec
        if isinstance(owner, Spec):
            return getattr(owner, name)
        # An alternative that is chosen but not yet valid shows its defaults.
        info = dict(self.fields())[parent].alternatives[self.kind(parent)].model_fields[name]
        return None if info.is_required() else info.get_default(call_default_factory=True)

    def kind(self, path: str) -> str:
        """The alternative chosen at a path."""
        value = self.value(path)
        if value is None:
            return ""
        return kind_of(type(value)) if isinstance(value, Spec) else str(value["kind"])

    def fields(self) -> Iterator[tuple[str, Field]]:
        """The spec's fields by path, with those of the chosen alternatives."""
        return self._fields(type(self.spec), "")

    def _fields(self, spec_type: type[Spec], prefix: str) -> Iterator[tuple[str, Field]]:
        for entry in spec_type.inputs():
            yield (path := prefix + entry.name), entry
            if entry.alternatives:
                chosen = entry.alternatives.get(self._kind_if_known(path))
                yield from self._fields(chosen, path + ".") if chosen else ()

    def _kind_if_known(self, path: str) -> str:
        parent = path.rpartition(".")[0]
        is_settled = not parent or path in self.pending or isinstance(self.value(parent), Spec)
        return self.kind(path) if is_settled else ""

    def _settled(self, pending: dict[str, Any], typed: Mapping[str, Any]) -> "Draft":
        """Apply all the entries together if they validate, and else as many of them as do."""
        trial, spec = dict(pending), self.spec
        errors: dict[str, str] = {}
        while trial:
            try:
                spec = self.spec.edited(trial)
                break
            except InputError as error:
                at_fault = [path for path in trial if is_within(error.field, path)]
                culprit = max(at_fault, key=len) if at_fault else next(reversed(trial))
                # Once entries are left out, a complaint about another field may be their absence.
                if not any(is_within(known, culprit) for known in errors) and (
                    at_fault or not errors
                ):
                    errors[error.field or culprit] = str(error)
                trial = _without(trial, culprit)
        refused = {path: value for path, value in pending.items() if path not in trial}
        return Draft(spec, refused, errors, {**self.typed, **typed}, self.set_aside)
