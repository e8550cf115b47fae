"""The open project. Every change to it is a step on one undo stack."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from app.catalogue import CATALOGUE, Entry
from app.draft import Draft
from app.project import NamedAnalysis, Project
from app.report import Convention
from engine.core.analysis import Analysis
from engine.core.spec import kind_of


@dataclass(frozen=True)
class Item:
    """One analysis of the project. There is at least one of every kind in the catalogue."""

    id: int
    name: str
    kind: str
    draft: Draft | None = None  # None: its first example, which is made only when it is shown

    @property
    def entry(self) -> Entry:
        return CATALOGUE[self.kind]


@dataclass(frozen=True)
class _State:
    items: tuple[Item, ...]
    convention: Convention


class Document(QObject):
    """A `gesture` is any object that stands for one typed number or one drag: successive changes
    with the same gesture are one undo step."""

    changed = Signal()
    replaced = Signal()  # by another project
    attention = Signal(object)  # the id of the item that a step has just changed

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self._ids = count()
        self._examples: dict[str, Draft] = {}
        self._state = _State(self._completed(()), Convention())

    @property
    def items(self) -> tuple[Item, ...]:
        return self._state.items

    @property
    def convention(self) -> Convention:
        return self._state.convention

    def item(self, item_id: int) -> Item:
        return next(item for item in self.items if item.id == item_id)

    def draft(self, item_id: int) -> Draft:
        item = self.item(item_id)
        return item.draft or self._example(item.kind)

    def is_example(self, item_id: int) -> bool:
        return self.draft(item_id) == self._example(self.item(item_id).kind)

    def project(self) -> Project:
        """The valid inputs of every analysis that has been opened."""
        opened = (item for item in self.items if item.draft or item.kind in self._examples)
        analyses = (NamedAnalysis(item.name, self.draft(item.id).spec) for item in opened)
        return Project(tuple(analyses), self.convention)

    def load(self, project: Project) -> None:
        items = [self._new_item(analysis.name, analysis.spec) for analysis in project.analyses]
        self._examples.clear()
        self._state = _State(self._completed(items), project.convention)
        self.undo_stack.clear()
        self.replaced.emit()
        self.changed.emit()

    def edit(self, item_id: int, draft: Draft, what: str, gesture: object = None) -> None:
        edited = replace(self.item(item_id), draft=draft)
        self._push(self._with(edited), what, item_id, gesture)

    def rename(self, item_id: int, name: str) -> None:
        item = self.item(item_id)
        if (name := " ".join(name.split())) and name != item.name:
            renamed = replace(item, name=self._unused(name), draft=self.draft(item_id))
            self._push(self._with(renamed), "rename", item_id)

    def add(self, spec: Analysis, name: str) -> None:
        item = self._new_item(self._unused(name), spec)
        self._push(replace(self._state, items=(*self.items, item)), "add analysis", item.id)

    def duplicate(self, item_id: int) -> None:
        self.add(self.draft(item_id).spec, self.item(item_id).name)

    def can_remove(self, item_id: int) -> bool:
        """The last analysis of a kind stays."""
        kinds = {item.kind for item in self.items if item.id == item_id}
        return sum(item.kind in kinds for item in self.items) > 1

    def remove(self, item_id: int) -> None:
        if self.can_remove(item_id):
            kept = tuple(item for item in self.items if item.id != item_id)
            self._push(replace(self._state, items=kept), "remove analysis", item_id)

    def set_convention(self, convention: Convention, gesture: object = None) -> None:
        self._push(replace(self._state, convention=convention), "σ convention", None, gesture)

    def _example(self, kind: str) -> Draft:
        if kind not in self._examples:
            self._examples[kind] = Draft(next(iter(CATALOGUE[kind].panel.examples.values()))())
        return self._examples[kind]

    def _new_item(self, name: str, spec: Analysis) -> Item:
        return Item(next(self._ids), name, kind_of(type(spec)), Draft(spec))

    def _completed(self, items: Iterable[Item]) -> tuple[Item, ...]:
        given = tuple(items)
        kinds = {item.kind for item in given}
        missing = (entry for kind, entry in CATALOGUE.items() if kind not in kinds)
        return given + tuple(Item(next(self._ids), entry.title, entry.kind) for entry in missing)

    def _unused(self, name: str) -> str:
        taken = {item.name for item in self.items}
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        return next(candidate for candidate in names if candidate not in taken)

    def _with(self, new: Item) -> _State:
        items = tuple(new if item.id == new.id else item for item in self.items)
        return replace(self._state, items=items)

    def _means_the_same(self, one: _State, other: _State) -> bool:
        def meaning(state: _State) -> object:
            drafts = [item.draft or self._examples.get(item.kind) for item in state.items]
            return [(item.id, item.name) for item in state.items], drafts, state.convention

        return meaning(one) == meaning(other)

    def _push(self, state: _State, what: str, item_id: int | None, gesture: object = None) -> None:
        if self._means_the_same(state, self._state):  # "4" became "4.": not worth a step
            self._become(state, item_id)
        else:
            self.undo_stack.push(_Step(self, state, what, item_id, gesture))

    def _become(self, state: _State, item_id: int | None) -> None:
        self._state = state
        self.changed.emit()
        if any(item.id == item_id for item in self.items):
            self.attention.emit(item_id)


class _Step(QUndoCommand):
    def __init__(
        self, document: Document, after: _State, what: str, item_id: int | None, gesture: object
    ) -> None:
        super().__init__(what.replace("&", "&&"))
        self._document, self._item_id, self._gesture = document, item_id, gesture
        self._before, self._after = document._state, after

    def redo(self) -> None:
        self._document._become(self._after, self._item_id)

    def undo(self) -> None:
        self._document._become(self._before, self._item_id)

    def id(self) -> int:
        return -1 if self._gesture is None else 1  # Qt merges only equal ids, and never −1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Step) or other._gesture is not self._gesture:
            return False
        self._after = other._after
        self.setObsolete(self._document._means_the_same(self._before, self._after))
        return True
