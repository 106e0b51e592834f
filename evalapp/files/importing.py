"""Import: check the whole file, store it in short hidden batches, then publish it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from evalapp.files.checking import Checked, Progress, RowFile, check
from evalapp.files.decisions import add_decisions, add_reviews
from evalapp.files.entries import Entry, Notes
from evalapp.files.locking import sole_importer
from evalapp.files.models import Receipt
from evalapp.files.records import ScoredRow
from evalapp.files.scores import ScoreIntake
from evalapp.files.spool import Spool
from labeling.accounts.models import User
from labeling.annotation.carrying import carry_over
from labeling.annotation.intake import Intake
from labeling.annotation.leading import apply_settings
from labeling.annotation.ledger import BATCH, in_batches
from labeling.annotation.models import Label, Origin
from labeling.annotation.records import SettingsRecord
from labeling.datasets.models import Dataset, Row
from labeling.datasets.rows import Identities, add_rows, hidden_import
from labeling.errors import InputError, explain
from labeling.text.storable import FilledName


@dataclass
class Imported:
    dataset: Dataset
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    notes: Notes = field(default_factory=Notes)
    rejected: int = 0
    number: int | None = None  # by which it can be undone
    shown: Callable[[str], str] = str  # a warning may quote a file that is being masked

    @property
    def warnings(self) -> list[str]:
        rows = self.added + self.updated + self.unchanged + self.rejected
        return [self.shown(sentence) for sentence in self.notes.sentences(rows)]

    def __str__(self) -> str:
        stored = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        return stored + f", {self.rejected:,} rejected" * bool(self.rejected) + "."


def import_file(
    file: RowFile,
    dataset_name: str,
    *,
    picked: bool = False,
    model_labelled: bool = False,
    by: User | None = None,
    keep_rejects: Callable[[list[Entry]], None] | None = None,
    progress: Progress | None = None,
) -> Imported:
    """All or nothing, unless `keep_rejects` takes the bad rows before the good ones are stored."""
    name = dataset_name_for(by, dataset_name)
    with Spool() as spool:
        checked = check(file, skip_bad=keep_rejects is not None, progress=progress, keep=spool.add)
        if keep_rejects:
            keep_rejects(checked.rejected)
        dataset = _dataset(dataset_name_for(by, name), checked, model_labelled)
        if by:
            dataset.members.add(by)
        imported = _begin(dataset, file, checked)
        with sole_importer(dataset):
            is_first = not Row.objects.of(dataset).exists()
            with hidden_import(dataset, file.shown_name) as hidden:
                receipt = Receipt(of=hidden, author=by.username if by else "")
                batches = _batches(_records(file, checked, spool), checked.rows, progress)
                touched = _store(batches, receipt, picked, imported)
            imported.number = hidden.pk
            if is_first and checked.decisions:
                add_decisions(dataset, checked.decisions)
            _carry_over(dataset, touched)
    return imported


def _begin(dataset: Dataset, file: RowFile, checked: Checked) -> Imported:
    notes = checked.warnings
    if checked.has_model_labels and not dataset.model_labelled:
        notes["Labels by a model count only once the dataset is marked model-labelled"] = (
            checked.rows
        )
    return Imported(dataset, notes=notes, rejected=len(checked.rejected), shown=file.shown)


def dataset_name_for(user: User | None, name: str) -> str:
    """A command has no user, and may import into any dataset."""
    try:
        name = TypeAdapter(FilledName).validate_python(name)
    except ValidationError as error:
        raise InputError(f"The dataset's name will not do: {explain(error)}.") from error
    named = Dataset.objects.filter(name=name)
    if user and named.exclude(pk__in=Dataset.objects.open_to(user)).exists():
        raise InputError(
            "Another team has a dataset of that name. Its lead or an admin can add you to it."
        )
    for dataset in named:
        dataset.require_open()
    return name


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


def _store(
    batches: Iterator[list[ScoredRow]], receipt: Receipt, picked: bool, imported: Imported
) -> list[int]:
    """The rows that are new or changed."""
    hidden = receipt.of
    published = Row.objects.of(hidden.dataset)
    identities, scores = Identities(), ScoreIntake()
    earlier = published.count()
    intake = Intake(hidden, picked, position=earlier)
    touched: list[int] = []
    for records in batches:
        with transaction.atomic():
            stored = list(zip(add_rows(hidden, records, identities), records, strict=True))
            new = [(row, record) for (row, is_new), record in stored if is_new]
            old = [(row, record) for (row, is_new), record in stored if not is_new]
            intake.add(new)
            scores.add(new)
            add_reviews(new)
            changed = intake.merge(old) | scores.add(old) | add_reviews(old) if old else set()
            receipt.scores += scores.last_added if old else []
        ids = {(row.key, row.rag_version) for row, _ in new if earlier}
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
    receipt.updated, receipt.warnings = imported.updated, imported.warnings
    receipt.labels = Label.objects.filter(row__imported_by=hidden, origin=Origin.IMPORTED).count()
    receipt.save()
    return touched


def _records(file: RowFile, checked: Checked, spool: Spool) -> Iterator[ScoredRow]:
    if not checked.columns.extras.scores:
        return iter(spool)
    # Only the end of the file showed that a column holds scores, so it is read again.
    checked.columns.warnings = Notes()  # the first pass has counted them
    return (record for _, record in file.read(checked.columns) if record)


def _batches(
    records: Iterator[ScoredRow], total: int, progress: Progress | None
) -> Iterator[list[ScoredRow]]:
    for done in count(0, BATCH):
        if progress:
            progress(min(done, total), total)
        if not (batch := list(islice(records, BATCH))):
            return
        yield batch


def _carry_over(dataset: Dataset, row_ids: list[int]) -> None:
    labels = Label.objects.filter(row__dataset=dataset)
    if not (labelled := set(labels.values_list("row__question_digest", flat=True).distinct())):
        return
    has_unversioned = Row.objects.of(dataset).filter(rag_version="").exists()
    if len(dataset.rag_versions()) + has_unversioned > 1:
        # A row for each question, or its versions would be gone through once for each of them.
        rows = Row.objects.filter(dataset=dataset).values_list("pk", "question_digest")
        touched = set(row_ids)
        chosen = {question: pk for pk, question in rows if pk in touched and question in labelled}
        for batch in in_batches(chosen.values()):
            carry_over(dataset, list(Row.objects.filter(pk__in=batch).only("question_digest")))
