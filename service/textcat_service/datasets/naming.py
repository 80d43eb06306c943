"""What a stored example's label means under each version.

A label has an identity, which renaming leaves alone. A name is looked up once, when its example is
stored, among those of the active version: a former name still finds its label, and an unknown one
is a new label. Each version has a `Naming`, which says what it calls every label, and a `label_map`
changes only that of the version which it makes. So no promotion or rollback rewrites an example.
"""

import re
import uuid
from collections.abc import Collection, Iterable, Mapping
from typing import Self

from pydantic import BaseModel

from textcat.hosting import Label, RowLabel, ancestry, listed

Identity = str
"""A colon and the label's first name. A token goes in front if another label had that name."""
Identities = dict[str, list[Identity]]
"""The labels that each name stands for. The new name of merged labels stands for all of them."""
Changes = Mapping[str, Label | None]


class Naming(BaseModel):
    """It lists only what a `label_map` has touched. Every other label has its first name."""

    identities: Identities = {}
    """By present and by former names."""
    names: dict[Identity, Label | None] = {}
    """None for a retired label."""
    applied: list[tuple[str, Label | None]] = []
    """The entries of label maps that are in force: no later map has used their old name."""

    def identify(self, labels: Iterable[Label]) -> Identities:
        """What these names stand for. It is stored with the examples that were given them."""
        return {name: self.identities.get(name, [f":{name}"]) for name in map(str, labels)}

    def spellings(self, labels: Iterable[Label], separator: str | None) -> dict[Label, str]:
        """The listed name of each path that differs from one only in its spacing."""
        if not (separator and self.identities):
            return {}
        names = {ancestry(name, separator)[-1]: name for name in self.identities}
        paths = {
            each: ancestry(str(each), separator)[-1]
            for each in labels
            if str(each) not in self.identities
        }
        return {label: names[path] for label, path in paths.items() if path in names}

    def label_of(self, given: RowLabel, identities: Identities) -> RowLabel | None:
        """What a stored label is called here, or None. A list leaves out those that are retired."""
        names = []
        for label in listed(given):
            if self.names_apart([own := identities[str(label)]]):
                return None
            if (name := self._common_name(own)) is not None:
                names.append(_typed_like(label, name))
        return list(dict.fromkeys(names)) if isinstance(given, list) else next(iter(names), None)

    def names_apart(self, merged: Iterable[Collection[Identity]]) -> set[str]:
        """The names of the labels that are apart here, though each group of them was merged."""
        groups = (self.names_of(each) for each in merged if len(each) > 1)
        return {name for names in groups if len(names) > 1 for name in names}

    def names_of(self, identities: Iterable[Identity]) -> set[str]:
        """What these labels are called here, without the retired ones."""
        return {str(name) for name in map(self._name, identities) if name is not None}

    def renamed(self, changes: Changes, in_use: Collection[Identity]) -> Self:
        """The naming after a `label_map`, all of whose entries apply at once.

        `in_use` are the labels that exist, which tells a merge from a new name.
        """
        present, identities = self.names_of(in_use), self.identities | self.identify(changes)
        fresh: dict[Identity, Label | None] = {}
        for new in (name for name in changes.values() if name is not None):
            olds = [old for old in changes if old in present and str(changes[old]) == str(new)]
            if str(new) in present and str(changes.get(str(new), new)) == str(new):
                olds = [str(new)]  # The others are merged into a label that goes on.
            identities[str(new)] = flatten(self.identify(olds)) or [_new_identity(new)]
            fresh |= {} if olds else {identities[str(new)][0]: new}
        touched = {each for each in in_use if _first_name(each) in identities}
        names = {each: self._name(each) for each in {*self.names, *touched, *flatten(identities)}}
        names |= {each: changes.get(str(n), n) for each, n in names.items() if n is not None}
        return type(self)(identities=identities, names=names | fresh, applied=self._with(changes))

    def for_labels(self, labels: Collection[Label]) -> Self:
        """The naming of a version that was trained elsewhere, or anew, on exactly these names.

        A former name goes back to its label, unless that is retired or has another of the names.
        """
        naming, wanted = self.model_copy(deep=True), self.identify(labels)
        for label in labels:
            own = wanted[str(label)]
            if (present := self._common_name(own)) is not None and str(present) == str(label):
                continue
            others = flatten({name: each for name, each in wanted.items() if name != str(label)})
            if present is None or not set(own).isdisjoint(others):
                own = naming.identities[str(label)] = [_new_identity(label)]
            elif rest := [each for each in naming.identities[str(present)] if each not in own]:
                naming.identities[str(present)] = rest
            naming.names |= dict.fromkeys(own, label)
        return naming

    def after_upload(
        self, labels: Collection[Label], label_map: Changes, in_use: Collection[Identity]
    ) -> tuple[Self, Identities]:
        """The naming of a version trained on an upload, and what the upload's `labels` stand for.

        The map always translates the upload. Stored examples follow only its entries that are not
        in force yet, so that sending the same map with every upload renames nothing twice.
        """
        identities = self.identify(labels)
        new = {old: name for old, name in label_map.items() if (old, name) not in self.applied}
        final = {str(label): label_map.get(str(label), label) for label in labels}
        naming = self.renamed(new, {*in_use, *flatten(identities)})
        naming = naming.for_labels([name for name in final.values() if name is not None])
        for label, name in final.items():
            if naming.names_of(identities[label]) == ({str(name)} if name is not None else set()):
                continue
            if name is None:
                identities[label] = [_new_identity(label)]
                naming.names[identities[label][0]] = None
            else:
                identities[label] = naming.identify([name])[str(name)]
        return naming, identities

    def _with(self, changes: Changes) -> list[tuple[str, Label | None]]:
        """The entries in force after a map. One that undoes another leaves neither."""
        reused = {*changes, *map(str, changes.values())}
        undoing = {(str(new), old) for old, new in self.applied}
        kept = [(old, new) for old, new in self.applied if old not in reused]
        return kept + [(old, new) for old, new in changes.items() if (old, str(new)) not in undoing]

    def _name(self, identity: Identity) -> Label | None:
        if identity in self.names:
            return self.names[identity]
        # A label from another line of versions is known here only by its first name.
        first = _first_name(identity)
        return self._common_name(self.identities[first]) if first in self.identities else first

    def _common_name(self, identities: Collection[Identity]) -> Label | None:
        """None also if they have several: what was merged elsewhere cannot be told apart here."""
        names = list(map(self._name, identities))
        return names[0] if len({name is None or str(name) for name in names}) == 1 else None


def flatten(identities: Identities) -> list[Identity]:
    return [each for group in identities.values() for each in group]


def _typed_like(given: Label, name: Label) -> Label:
    """An identity spells its first name as a string, even if that was an integer."""
    if isinstance(given, int) and re.fullmatch("0|-?[1-9][0-9]*", str(name)):
        return int(name)
    return given if str(name) == str(given) else name


def _new_identity(name: Label) -> Identity:
    return f"{uuid.uuid4().hex[:12]}:{name}"


def _first_name(identity: Identity) -> str:
    return identity.partition(":")[2]
