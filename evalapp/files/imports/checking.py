"""A first pass over a file's rows, which stores nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from pydantic import BaseModel

from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.limits import MAX_BYTES, MAX_REJECTS, MAX_ROWS
from evalapp.files.formats.records import DecisionsRecord, ScoredRow
from evalapp.files.imports.rag_versions import respellings
from evalapp.files.imports.rejects import problems
from evalapp.files.rows.row_file import RowFile
from labeling.annotation.exchange.records import SettingsRecord
from labeling.annotation.labels.ledger import BATCH
from labeling.annotation.models import Source
from labeling.errors import InputError
from labeling.text.storable import make_storable

__all__ = ["MAX_BYTES", "MAX_ROWS", "Checked", "Progress", "RowFile", "check", "survey"]

# Told how many rows are done, and of how many once that is known. It may raise to stop the import.
Progress = Callable[[int, int | None], None]
Keep = Callable[[ScoredRow], None]  # is given each good row


class NoRows(InputError):
    """Bad input for an import, and a failed gate."""


@dataclass
class Checked:
    rows: int = 0  # the good ones
    settings: SettingsRecord | None = None
    decisions: DecisionsRecord | None = None
    has_model_labels: bool = False
    rag_versions: Counter[str] = field(default_factory=Counter)  # with the rows of each
    warnings: Notes = field(default_factory=Notes)
    rejected: list[Entry] = field(default_factory=list)
    columns: Columns = field(default_factory=lambda: Columns({}))  # knows which hold scores

    def warn_of_respellings(self, stored_versions: Iterable[str]) -> None:
        """Of RAG versions that the file, or the dataset, also has under another spelling."""
        for respelling in respellings(self.rag_versions, stored_versions):
            self.warnings.add_for_file(respelling)


def check(
    file: RowFile,
    *,
    skip_bad: bool = False,
    progress: Progress | None = None,
    keep: Keep | None = None,
) -> Checked:
    checked = survey(file, progress=progress, keep=keep)
    too_many = len(checked.rejected) > MAX_REJECTS
    if checked.rejected and (too_many or not skip_bad or not checked.rows):
        stopped = [f"The check stopped after {MAX_REJECTS:,} bad rows."] * too_many
        raise file.refusal("\n".join(problems(checked.rejected) + stopped))
    if not checked.rows:
        raise NoRows(make_storable(f"{file.name}: the file has no rows."))
    for column, role in checked.columns.roles.unseen.items():
        raise file.refusal(f"no row has `{column}`, which was mapped to {role}.")
    return checked


def survey(
    file: RowFile,
    limit: int | None = None,
    progress: Progress | None = None,
    keep: Keep | None = None,
) -> Checked:
    """Of the first `limit` rows, or of all."""
    columns = file.columns()
    checked = Checked(warnings=columns.warnings, columns=columns)
    texts: set[int] = set()
    ids: dict[int, int] = {}
    last: ScoredRow | None = None
    for number, (entry, record) in enumerate(islice(file.read(columns), limit), 1):
        if number > MAX_ROWS:
            raise file.refusal(f"a file may have {MAX_ROWS:,} rows.")
        if progress and number % BATCH == 0:
            progress(number, None)
        if record is None:
            checked.rejected.append(entry._replace(fault=file.shown(entry.fault)))
            if len(checked.rejected) > MAX_REJECTS:
                break
            continue
        checked.rows += 1
        checked.rag_versions[record.rag_version] += 1
        if keep:
            keep(record)
        checked.settings = checked.settings or record.dataset_settings
        checked.decisions = checked.decisions or record.dataset_decisions
        checked.has_model_labels |= any(
            label.source == Source.MODEL and not label.drafted for label in record.every_label()
        )
        for note in (*_repeats(record, texts, ids), *_continues(record, last), *_oddities(record)):
            checked.warnings.add(note, entry.place)
        last = record
    columns.extras.settle(checked.warnings)
    checked.warn_of_respellings(stored_versions=())
    return checked


def _repeats(record: ScoredRow, texts: set[int], ids: dict[int, int]) -> Iterator[str]:
    text = hash((record.rag_version, record.question, record.answer, *record.contexts))
    if text in texts:
        yield "The text repeats an earlier row's. Each copy is kept"
    texts.add(text)
    if record.id and ids.setdefault(hash((record.id, record.rag_version)), text) != text:
        yield "An earlier row has the same id and RAG version, with other text. Both are kept"


def _continues(record: ScoredRow, last: ScoredRow | None) -> Iterator[str]:
    if not (last and len(record.contexts) == len(last.contexts) == 1):
        return
    own, above = ((one.rag_version, one.question, one.answer) for one in (record, last))
    if own == above and record.contexts != last.contexts:
        yield (
            "The row above has the same question and answer, with another chunk. Each is a row: "
            "if they are the chunks of one answer, give them as a list or in numbered columns"
        )


def _oddities(record: ScoredRow) -> Iterator[str]:
    if not record.answer.strip():
        yield "The answer is empty"
    if not record.contexts:
        yield "There are no chunks"
    if any(claim.verdict and not claim.all_labels for claim in record.claims):
        yield "A claim's `verdict` was left out. Give it in `labels`, with an annotator"
    yield from (f"The key `{key}` was left out" for key in dict.fromkeys(_unknown_keys(record)))


def _unknown_keys(record: BaseModel) -> Iterator[str]:
    yield from record.model_extra or ()
    for name in record.model_fields_set:
        value = getattr(record, name)
        for part in value if isinstance(value, list) else (value,):
            if isinstance(part, BaseModel):
                yield from (f"{name}.{key}" for key in _unknown_keys(part))
