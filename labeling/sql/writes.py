"""Lets the same code change one row with a statement for each change, or many rows with a few."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.db.models import Model

from labeling.sql import deleting, inserting, updating
from labeling.sql.instances import AnyModel

_IDS_AT_ONCE = 250


class Writes:
    """Sends each change to the database at once."""

    def insert(self, instances: Iterable[AnyModel]) -> list[AnyModel]:
        """Takes new instances of one model, and sets their ids."""
        return inserting.insert(instances)

    def update(self, instance: Model, *names: str) -> None:
        """Saves the named fields, or else every field."""
        updating.update(instance, names)


class QueuedWrites(Writes):
    """Keeps the changes until `flush`, so no query sees them before. Use it in one transaction."""

    def __init__(self) -> None:
        self._free_ids: dict[type[Model], Iterator[int]] = defaultdict(lambda: iter(()))
        self._new: dict[type[Model], list[Model]] = defaultdict(list)
        # The instances by their ids, for each model and choice of fields.
        self._changed: dict[tuple[type[Model], tuple[str, ...]], dict[int, Model]] = {}
        self._deleted: dict[type[Model], set[int]] = defaultdict(set)

    def insert(self, instances: Iterable[AnyModel]) -> list[AnyModel]:
        new = list(instances)
        for instance in new:
            instance.pk = self._next_id(type(instance))
            self._new[type(instance)].append(instance)
        return new

    def update(self, instance: Model, *names: str) -> None:
        self._changed.setdefault((type(instance), names), {})[instance.pk] = instance

    def delete(self, model: type[Model], ids: Iterable[int]) -> None:
        self._deleted[model].update(ids)

    def flush(self) -> None:
        """Stores each instance as it is now, and then deletes."""
        for new in self._new.values():
            inserting.insert(new)
        for (_, names), changed in self._changed.items():
            updating.update_all(list(changed.values()), names)
        for model, ids in self._deleted.items():
            deleting.delete(model, ids)
        self._deleted.clear()
        self._new.clear()
        self._changed.clear()
        self._free_ids.clear()  # A later record must get a higher id than any that is stored.

    def _next_id(self, model: type[Model]) -> int:
        while (pk := next(self._free_ids[model], None)) is None:
            self._free_ids[model] = iter(inserting.reserve_ids(model, _IDS_AT_ONCE))
        return pk


AT_ONCE = Writes()
