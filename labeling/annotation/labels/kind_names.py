"""Says which kind of error a name stands for today.

A label keeps the names that its author gave. A lead's renames and merges are applied on reading,
so each can be taken back, and a page that was opened before one still sends a name that counts.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

from django.db.models import Min

from labeling.annotation.models import Label
from labeling.datasets.models import Dataset
from labeling.text.folding import fold


class KindNames:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._renames: dict[str, str] = {
            fold(old): new for old, new in dataset.kind_renames.items()
        }

    def key(self, name: str) -> str:
        """It is the same for all the names and spellings of one kind."""
        key = fold(name)
        followed = set()  # A rename that changes only the spelling leads back to the same key.
        while key in self._renames and key not in followed:
            followed.add(key)
            key = fold(self._renames[key])
        return key

    def present_name(self, name: str) -> str:
        """The name that a lead gave the kind, or else the spelling in which it was first typed."""
        key = self.key(name)
        return self._leads_spellings.get(key) or self._first_spellings.get(key, name)

    def present_names(self, names: Iterable[str] | None) -> list[str]:
        """Each kind once, in alphabetical order."""
        by_key = {self.key(name): self.present_name(name) for name in names or ()}
        return [by_key[key] for key in sorted(by_key)]

    def on_row(self, kinds_by_step: Mapping[str, list[str]]) -> list[str]:
        """Takes the `kinds` of a row's state."""
        return self.present_names(name for names in kinds_by_step.values() for name in names)

    def earlier_names(self, name: str) -> list[str]:
        """The names that were renamed to this kind, or merged into it."""
        key = self.key(name)
        olds = self._dataset.kind_renames
        return sorted((old for old in olds if self.key(old) == key != fold(old)), key=fold)

    def to_store(self, names: Iterable[str], replaced: Label | None) -> list[str] | None:
        """Where the label that is being replaced has the same kind, its name for it is kept.

        Otherwise sending a row again would count as a change, and make a merge final.
        """
        earlier = (replaced and replaced.kinds) or []
        stored: set[str] = set()
        for name in names:
            stored.update([old for old in earlier if self.key(old) == self.key(name)] or [name])
        return sorted(stored, key=fold) or None

    @cached_property
    def _leads_spellings(self) -> dict[str, str]:
        spellings = {fold(new): new for new in sorted(self._renames.values())}
        return spellings | {key: new for key, new in self._renames.items() if fold(new) == key}

    @cached_property
    def _first_spellings(self) -> dict[str, str]:
        labels = Label.objects.filter(kinds__isnull=False, row__dataset=self._dataset)
        spellings: dict[str, str] = {}
        for names, _ in labels.values_list("kinds").annotate(first=Min("pk")).order_by("first"):
            for name in names:
                spellings.setdefault(fold(name), name)
        return spellings
