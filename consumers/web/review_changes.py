"""Giving a label and taking it back, as the training events that leave one label on a text."""

from collections import OrderedDict
from typing import NamedTuple

from msgspec import UNSET, UnsetType
from starlette.exceptions import HTTPException

from ..events.shapes import Example
from ..review.labelled import Labelled
from .labels import LabelWriter

_UNDOABLE = 1000  # examples whose earlier labels are kept
_DEEPEST = 20  # earlier labels of each


class _Change(NamedTuple):
    events: list[Example]
    reverse: list[Example]  # the events that undo them


class Changes:
    """Not for several threads at once."""

    def __init__(self, writer: LabelWriter, labelled: Labelled) -> None:
        self._writer, self._labelled = writer, labelled
        self._reverses: OrderedDict[tuple[str | None, str], list[list[Example]]] = OrderedDict()

    def give(
        self, identity: str | None, text: str, value: object, replaces: str | UnsetType | None
    ) -> str:
        """Returns the label's class. `replaces` is the label that the sender believes it has."""
        label, text = self._writer.admit(value), self._writer.stored_text(text)
        stored = self._stored_id(identity, text, label)
        earlier = self._present(stored, text)
        if replaces is not UNSET:
            found = self._labelled.find(stored, text)
            present = found[1] if found else None
            if present not in (label, replaces):
                state = (
                    "lost its label" if present is None else f"was labelled {present!r} meanwhile"
                )
                raise HTTPException(409, f"This post {state}, perhaps in another tab.")
        # Without an id an event counts each time, so a repeat must not be written as one.
        if earlier == label and (replaces is not UNSET or stored != identity):
            self._labelled.remember(Example(text, stored, label))
            return label
        change = self._plan(stored, text, label)
        self._insist_on_columns(change.events, f"This text is labelled {earlier!r} already")
        try:
            self._write(change.events)
        except HTTPException as error:
            if error.status_code == 504:  # it may yet arrive
                self._keep(stored, text, change.reverse)
            raise
        self._keep(stored, text, change.reverse)
        return label

    def undo(self, identity: str | None, text: str, expected: object) -> str | None:
        """Back to before the last label given here; else to no label. Returns what it has now."""
        if obstacle := self._writer.obstacle():
            raise obstacle
        text = self._writer.stored_text(text)
        stored = self._stored_id(identity, text, "any")
        present = self._labelled.true_label(stored, text)
        if present is None:
            raise HTTPException(409, "There is no label to take back for this id and text.")
        if expected is not None and self._writer.admit(expected) != present:
            raise HTTPException(409, f"This post's label is {present!r} now, so it was kept.")
        reverses = self._reverses.get((stored, text), [])
        events = reverses[-1] if reverses else [Example(text, stored, present, forget=True)]
        self._insist_on_columns(events, "The label cannot be taken back")
        self._write(events)
        del reverses[-1:]
        return self._present(stored, text)

    def _stored_id(self, identity: str | None, text: str, label: str) -> str | None:
        """A table without an id column still takes new examples."""
        return identity if self._writer.can_hold(Example(text, identity, label)) else None

    def _present(self, identity: str | None, text: str) -> str | None:
        return self._labelled.true_label(identity, text) or self._labelled.true_label(None, text)

    def _plan(self, identity: str | None, text: str, label: str) -> _Change:
        """An example with an id is corrected by its next event. One without must be forgotten."""
        labelled, events, reverse = self._labelled, [], []
        own = labelled.true_label(identity, text) if identity else None
        if own != label:
            reverse.append(Example(text, identity, own or label, forget=own is None))
        for other in labelled.copies_without_id(text).elements():
            if other != label:
                events.append(Example(text, None, other, forget=True))
                reverse.append(Example(text, None, other))
        for key in dict.fromkeys([identity, None]):
            if (guess := labelled.label_of(key, text)) and guess.weak:  # the true label replaces it
                reverse.append(Example(text, key, guess.name, weak=True))
        return _Change([*events, Example(text, identity, label)], reverse)

    def _insist_on_columns(self, events: list[Example], problem: str) -> None:
        if not all(self._writer.can_hold(event) for event in events if event.forget):
            name = self._writer.address
            raise HTTPException(
                409,
                f"{problem}, and {name} has no forget column to remove a label with. Convert it "
                f"with: stream-nb feed {name} --to labels.jsonl. Then start again with that as "
                "the training file, and a new --model.",
            )

    def _write(self, events: list[Example]) -> None:
        self._writer.write(events)
        self._labelled.note(events)

    def _keep(self, identity: str | None, text: str, reverse: list[Example]) -> None:
        if reverse:
            earlier = self._reverses.pop((identity, text), [])
            self._reverses[identity, text] = [*earlier, reverse][-_DEEPEST:]
            if len(self._reverses) > _UNDOABLE:
                self._reverses.popitem(last=False)
