"""Import: check the whole file, store it in short hidden batches, then publish it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.conf import settings
from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from evalapp.files.checking import Checked, RowFile, check
from evalapp.files.records import ScoredRow
from evalapp.files.scores import ScoreIntake
from evalapp.home import lock
from labeling.annotation.carrying import carry_over
from labeling.annotation.intake import Intake
from labeling.annotation.leading import apply_settings
from labeling.annotation.ledger import BATCH, in_batches
from labeling.annotation.records import SettingsRecord
from labeling.datasets.models import Dataset, Import, Row
from labeling.datasets.rows import Identities, add_rows, hidden_import
from labeling.errors import InputError, explain
from labeling.text.storable import FilledName, make_storable


@dataclass
class Imported:
    dataset: Dataset
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    notes: Counter[str] = field(default_factory=Counter)

    @property
    def warnings(self) -> list[str]:
        return [
            f"{make_storable(note)} ({rows:,} row{'s' * (rows > 1)})."
            for note, rows in self.notes.items()
            if rows
        ]

    def __str__(self) -> str:
        return f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged."


def import_file(
    file: RowFile, dataset_name: str, *, picked: bool = False, model_labelled: bool = False
) -> Imported:
    try:
        name = TypeAdapter(FilledName).validate_python(dataset_name)
    except ValidationError as error:
        raise InputError(f"The dataset's name will not do: {explain(error)}.") from error
    checked = check(file)
    dataset = _dataset(name, checked, model_labelled)
    imported = Imported(dataset, notes=checked.warnings)
    if checked.has_model_labels and not dataset.model_labelled:
        imported.notes["Labels by a model count only once the dataset is marked model-labelled"] = (
            checked.rows
        )
    with lock(settings.HOME, f"import-{dataset.pk}"):
        with hidden_import(dataset, make_storable(file.name)) as hidden:
            touched = _store(file, hidden, picked, imported)
        if (
            len(dataset.rag_versions()) + Row.objects.of(dataset).filter(rag_version="").exists()
            > 1
        ):
            for batch in in_batches(touched):
                carry_over(dataset, list(Row.objects.filter(pk__in=batch).only("question_digest")))
    return imported


def _dataset(name: str, checked: Checked, model_labelled: bool) -> Dataset:
    given = (checked.settings or SettingsRecord()).model_dump(
        mode="json", include=set(SettingsRecord.model_fields)
    )
    dataset, _ = Dataset.objects.get_or_create(name=name, defaults=given)
    if model_labelled and not dataset.model_labelled:
        dataset.model_labelled = True
        dataset.save(update_fields=["model_labelled"])
        apply_settings(dataset)
    return dataset


def _store(file: RowFile, hidden: Import, picked: bool, imported: Imported) -> list[int]:
    """The rows that are new or changed."""
    published = Row.objects.of(hidden.dataset)
    identities, scores = Identities(), ScoreIntake()
    intake = Intake(hidden, picked, position=published.count())
    touched: list[int] = []
    for records in _batches(file.records()):
        with transaction.atomic():
            stored = list(zip(add_rows(hidden, records, identities), records, strict=True))
            new = [(row, record) for (row, is_new), record in stored if is_new]
            old = [(row, record) for (row, is_new), record in stored if not is_new]
            intake.add(new)
            scores.add(new)
            changed = intake.merge(old) | scores.add(old) if old else set()
        ids = {(row.key, row.rag_version) for row, _ in new}
        namesakes = published.filter(key__in={key for key, _ in ids})
        imported.notes["The id is already stored with other text, so the row is a new one"] += len(
            ids & set(namesakes.values_list("key", "rag_version"))
        )
        imported.added += len(new)
        imported.updated += len(changed)
        imported.unchanged += len(old) - len(changed)
        touched += [*(row.pk for row, _ in new), *changed]
    imported.notes[
        "The file's claims differ from the fixed ones, so labels on them are only in the history"
    ] = len(set(intake.set_aside))
    return touched


def _batches(records: Iterator[ScoredRow]) -> Iterator[list[ScoredRow]]:
    return iter(lambda: list(islice(records, BATCH)), [])
