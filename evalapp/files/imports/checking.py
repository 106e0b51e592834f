"""The first pass over a file: it finds the bad rows and the warnings, and stores nothing."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from unicodedata import normalize

from pydantic import BaseModel

from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.limits import MAX_REJECTS, MAX_ROWS
from evalapp.files.formats.records import DecisionsRecord, ScoredRow
from evalapp.files.imports.prompts import FilePrompts
from evalapp.files.imports.rejects import describe_problems
from evalapp.files.rows.row_file import RowFile
from labeling.annotation.exchange.records import SettingsRecord
from labeling.annotation.labels.ledger import BATCH
from labeling.annotation.models import Source
from labeling.errors import InputError
from labeling.oracle.own_questions import OwnQuestion, folded
from labeling.text.storable import make_storable

# Is called with the rows done and, once it is known, their total. It may raise to stop the import.
Progress = Callable[[int, int | None], None]
Keep = Callable[[ScoredRow], None]  # is called with each good row


class NoRows(InputError):
    """The file has no rows. An import refuses such a file, and a gate fails on it."""


@dataclass
class Checked:
    """What the first pass found."""

    columns: Columns  # after the pass, it knows which columns hold scores
    warnings: Notes
    rows: int = 0  # the good ones
    settings: SettingsRecord | None = None
    decisions: DecisionsRecord | None = None
    prompts: FilePrompts = field(default_factory=FilePrompts)
    questions: list[OwnQuestion] = field(default_factory=list)
    own_steps: set[tuple[str, int | None]] = field(default_factory=set)  # as its labels name them
    has_model_labels: bool = False
    has_calls: bool = False
    expects_calls: bool = False
    rag_versions: Counter[str] = field(default_factory=Counter)  # the number of rows of each
    rejected: list[Entry] = field(default_factory=list)

    def add_good_row(self, record: ScoredRow) -> None:
        self.rows += 1
        self.rag_versions[record.rag_version] += 1
        self.settings = self.settings or record.dataset_settings
        self.decisions = self.decisions or record.dataset_decisions
        self.prompts.collect(record)
        self.has_calls |= any(message.role == "tool" for message in record.unscored_context)
        self.expects_calls |= bool(record.expected_tools)
        self.questions = self.questions or record.dataset_questions
        for label in record.every_label():
            self.has_model_labels |= label.source == Source.MODEL and not label.drafted
            if label.is_own:
                self.own_steps.add((label.step, label.question_version))

    def can_take_questions_of(self, record: ScoredRow) -> bool:
        """A label's version is a place in the file's one list, which must come before it."""
        if not record.dataset_questions or record.dataset_questions == self.questions:
            return True
        return not (self.questions or self.own_steps)

    def warn_of_respellings(self, stored_versions: Sequence[str]) -> None:
        """Warns of each new RAG version that differs from another only in case or spacing."""
        first_spellings = {_fold_spelling(version): version for version in stored_versions}
        for version in self.rag_versions:
            first = first_spellings.setdefault(_fold_spelling(version), version)
            if first != version and version not in stored_versions:
                pair = " and ".join(f"`{name}`" for name in sorted((first, version)))
                self.warnings.add_for_file(
                    f"{pair} are two RAG versions, though they differ only "
                    "in letter case or spacing. If they are one, spell them alike"
                )


def check(
    file: RowFile,
    *,
    skip_bad: bool = False,
    progress: Progress | None = None,
    keep: Keep | None = None,
) -> Checked:
    """Surveys the whole file, and refuses it unless it can be imported."""
    checked = survey(file, progress=progress, keep=keep)
    has_too_many_bad = len(checked.rejected) > MAX_REJECTS
    if checked.rejected and (has_too_many_bad or not skip_bad or not checked.rows):
        sentences = describe_problems(checked.rejected)
        if has_too_many_bad:
            sentences.append(f"The check stopped after {MAX_REJECTS:,} bad rows.")
        raise file.refusal("\n".join(sentences))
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
    """Reads the first `limit` rows, or all. A bad row is listed, and does not end the survey."""
    columns = file.new_columns()
    checked = Checked(warnings=columns.warnings, columns=columns)
    repeats = _RepeatFinder()
    question_keys = {folded(stored["key"]): stored["key"] for stored in file.own_questions or ()}
    for number, (entry, record) in enumerate(islice(file.read(columns), limit), 1):
        if number > MAX_ROWS:
            raise file.refusal(f"a file may have {MAX_ROWS:,} rows.")
        if progress and number % BATCH == 0:
            progress(number, None)
        if record is None:
            checked.rejected.append(entry._replace(fault=file.make_safe(entry.fault)))
            if len(checked.rejected) > MAX_REJECTS:
                break
            continue
        if not checked.can_take_questions_of(record):
            raise file.refusal(
                f"{entry.place}: `dataset_questions` must stand on the first row, and be the same "
                "wherever it is repeated. Import each export by itself, in its own order."
            )
        checked.add_good_row(record)
        if keep:
            keep(record)
        unmapped = _unmapped_warnings(record, question_keys)
        for warning in chain(repeats.warnings_about(record), _content_warnings(record), unmapped):
            checked.warnings.add(warning, entry.place)
    columns.extras.settle(checked.warnings)
    checked.warn_of_respellings(stored_versions=())
    if checked.expects_calls and not checked.has_calls:
        checked.warnings.add_for_file(
            "The file has expected tools, but no call that was made. A row without calls scores 0 "
            "against them. Unless its calls are stored already, list them under `tools_called`"
        )
    return checked


class _RepeatFinder:
    """Compares each row with the earlier rows of its file, of which it keeps only hashes."""

    def __init__(self) -> None:
        self._texts: set[int] = set()
        self._texts_by_id: dict[int, int] = {}
        self._row_above: ScoredRow | None = None

    def warnings_about(self, record: ScoredRow) -> Iterator[str]:
        said = (message.text for message in record.unscored_context)
        text = hash((record.rag_version, record.question, record.answer, *record.contexts, *said))
        if text in self._texts:
            yield "The text repeats an earlier row's. Each copy is kept"
        self._texts.add(text)
        if record.id:
            first_text = self._texts_by_id.setdefault(hash((record.id, record.rag_version)), text)
            if first_text != text:
                yield (
                    "An earlier row has the same id and RAG version, with other text. Both are kept"
                )
        if self._row_above and _differ_only_in_their_chunk(record, self._row_above):
            yield (
                "The row above has the same question and answer, with another chunk. Each is a "
                "row: if they are the chunks of one answer, give them as a list or in numbered "
                "columns"
            )
        self._row_above = record


def _differ_only_in_their_chunk(first: ScoredRow, second: ScoredRow) -> bool:
    return (
        len(first.contexts) == len(second.contexts) == 1
        and first.rag_version == second.rag_version
        and first.question == second.question
        and first.answer == second.answer
        and first.contexts != second.contexts
    )


def _content_warnings(record: ScoredRow) -> Iterator[str]:
    if not record.answer.strip():
        yield "The answer is empty"
    is_labelled = record.every_label() or record.human_scores
    is_stated = record.is_chunks_only or record.is_against_tool_results
    if record.has_tool_results and is_labelled and not is_stated:
        yield (
            "The labels are taken to be against the tools' results too. If people saw only the "
            'chunks, give the row "labelled_against": "chunks"'
        )
    if not (record.contexts or record.has_tool_results):
        yield "There are no chunks"
    if any(claim.verdict and not claim.all_labels for claim in record.claims):
        yield "A claim's `verdict` was left out. Give it in `labels`, with an annotator"
    for key in dict.fromkeys(_unknown_keys(record)):
        yield f"The key `{key}` was left out"


def _unmapped_warnings(record: ScoredRow, question_keys: dict[str, str]) -> Iterator[str]:
    """A column that is named for an own question may as well hold a judge's answers."""
    for tag in record.tags if question_keys else ():
        if key := question_keys.get(folded(tag)):
            yield f"`{tag}` was read as a tag. If it holds people's answers, map {key}={tag}"


def _unknown_keys(record: BaseModel) -> Iterator[str]:
    """The keys that the row format does not have, at any depth, such as `claims.weight`."""
    yield from record.model_extra or ()
    for name in record.model_fields_set:
        value = getattr(record, name)
        parts = value if isinstance(value, list) else (value,)
        for part in parts:
            if isinstance(part, BaseModel):
                yield from (f"{name}.{key}" for key in _unknown_keys(part))


def _fold_spelling(version: str) -> str:
    spaced = normalize("NFKC", version).casefold().replace("_", " ").replace("-", " ")
    return " ".join(spaced.split())
