"""Lists a dataset's kinds of error, and lets a lead rename them, merge them and take that back."""

from collections import Counter
from typing import NamedTuple

from django.db import transaction

from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.labels.replacing import present_labels_with_kinds
from labeling.annotation.models import Origin
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.oracle.kinds import one_kind
from labeling.text.folding import fold

_MOST_NAMES_IN_AN_ERROR = 20


class ListedKind(NamedTuple):
    name: str
    labels: int  # Unlike the counts of answers, it includes labels that are not settled yet.
    earlier_names: list[str]


def list_kinds(dataset: Dataset) -> list[ListedKind]:
    """In alphabetical order, which puts names that should be merged near each other."""
    names = KindNames(dataset)
    label_counts: Counter[str] = Counter()
    for kinds, origin in present_labels_with_kinds(dataset).values_list("kinds", "origin"):
        for name in names.present_names(kinds):
            label_counts[name] += origin != Origin.CARRIED
    listed = names.present_names([*label_counts, *dataset.kind_renames])
    return [ListedKind(name, label_counts[name], names.earlier_names(name)) for name in listed]


@transaction.atomic
def rename_kind(dataset: Dataset, name: str, new_name: str) -> str:
    """Giving a kind the name of another merges the two. It returns what was done, in words."""
    with blaming("name"):
        name = _one_name(name)
    with blaming("to"):
        new_name = _one_name(new_name)
    names = _locked_names(dataset)
    in_use = {fold(kind.name): kind.name for kind in list_kinds(dataset)}
    if names.key(name) not in in_use:
        raise _no_such_kind(dataset, name).at("name")
    present, target = names.present_name(name), names.present_name(new_name)
    if present == new_name or (fold(name) != fold(present) and present == target):
        return f"“{name}” counts as “{present}” already. Nothing was changed."
    if fold(name) != fold(present):
        raise InputError(f"“{name}” has become “{present}”. Rename or merge that.").at("name")
    if present != target and fold(new_name) != fold(target):
        raise InputError(
            f"“{new_name}” is an earlier name of “{target}”. Merge into “{target}”, "
            f"or first split “{new_name}” off."
        ).at("to")
    if present != target and fold(target) in in_use:
        renames = _without(dataset.kind_renames, present) | {present: target}
        return _save(dataset, renames, f"Merged the kind “{present}” into “{target}”.")
    # A kind may go back to an earlier name, which then must no longer lead on to the present one.
    renames = _without(dataset.kind_renames, present, new_name) | {present: new_name}
    return _save(dataset, renames, f"Renamed the kind “{present}” to “{new_name}”.")


@transaction.atomic
def merge_kind(dataset: Dataset, name: str, into: str) -> str:
    """Unlike a rename, it refuses a name that no kind has, which is likely to be a typo."""
    names = _locked_names(dataset)
    if all(fold(kind.name) != names.key(into) for kind in list_kinds(dataset)):
        raise _no_such_kind(dataset, into).at("into")
    if names.key(name) == names.key(into):
        return f"“{name}” counts as “{names.present_name(into)}” already. Nothing was changed."
    return rename_kind(dataset, name, names.present_name(into))


@transaction.atomic
def split_kind(dataset: Dataset, name: str) -> str:
    """Takes back the rename or merge of this name. The labels that were given it have it again."""
    with blaming("name"):
        name = _one_name(name)
    names = _locked_names(dataset)
    present = names.present_name(name)
    if fold(present) != fold(name):
        renames = _without(dataset.kind_renames, name)
        return _save(dataset, renames, f"Split the kind “{name}” off from “{present}”.")
    if all(kind.name != present for kind in list_kinds(dataset)):
        raise _no_such_kind(dataset, name).at("name")
    return f"“{present}” is a kind of its own already. Nothing was changed."


def describe_renames(dataset: Dataset) -> str:
    renames = sorted(dataset.kind_renames.items())
    return ", ".join(f"“{old}” to “{new}”" for old, new in renames) or "none"


def adopt_renames(dataset: Dataset, renames: dict[str, str]) -> bool:
    """Takes a file's renames, unless the dataset has its own. It says whether it took them."""
    without_renames = Dataset.objects.filter(pk=dataset.pk, kind_renames={})
    is_taken = bool(without_renames.update(kind_renames=renames))
    dataset.refresh_from_db(fields=["kind_renames"])
    return is_taken


def drop_renames(dataset: Dataset, renames: dict[str, str]) -> None:
    """Takes back what `adopt_renames` did, except for what a lead has changed since."""
    lock_dataset(dataset.pk)
    dataset.refresh_from_db(fields=["kind_renames"])
    dataset.kind_renames = dict(dataset.kind_renames.items() - renames.items())
    dataset.save(update_fields=["kind_renames"])


def _one_name(text: str) -> str:
    try:
        return one_kind(text)
    except ValueError as error:
        raise InputError(str(error)) from error


def _locked_names(dataset: Dataset) -> KindNames:
    lock_dataset(dataset.pk)
    dataset.refresh_from_db(fields=["kind_renames", "archived"])
    dataset.require_open()
    return KindNames(dataset)


def _without(renames: dict[str, str], *olds: str) -> dict[str, str]:
    dropped = {fold(old) for old in olds}
    return {old: new for old, new in renames.items() if fold(old) not in dropped}


def _save(dataset: Dataset, renames: dict[str, str], what_was_done: str) -> str:
    dataset.kind_renames = renames
    dataset.save(update_fields=["kind_renames"])
    record(Kind.SETTING, what_was_done, dataset)
    return what_was_done


def _no_such_kind(dataset: Dataset, name: str) -> InputError:
    known = [f"“{kind.name}”" for kind in list_kinds(dataset)]
    more = " and more" if len(known) > _MOST_NAMES_IN_AN_ERROR else ""
    listed = ", ".join(known[:_MOST_NAMES_IN_AN_ERROR]) or "none"
    return InputError(f"{dataset} has no kind of error “{name[:100]}”. It has: {listed}{more}.")
