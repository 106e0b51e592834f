"""The first pass over a file: it finds the bad rows and the warnings, and stores nothing."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from unicodedata import normalize

from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.limits import MAX_REJECTS, MAX_ROWS
from evalapp.files.formats.records import DecisionsRecord, ScoredRow
from evalapp.files.imports.prompts import FilePrompts
from evalapp.files.imports.rejects import describe_problems
from evalapp.files.rows.repeats import RepeatFinder
from evalapp.files.rows.row_file import RowFile
from evalapp.files.rows.unknown_keys import unknown_keys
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
        for message in record.unscored_context:
            self.has_calls |= message.role == "tool"
        self.expects_calls |= bool(record.expected_tools)
        self.questions = self.questions or record.dataset_questions
        for label in record.every_label():
            if label.source == Source.MODEL and not label.drafted:
                self.has_model_labels = True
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
    question_keys = {folded(stored["key"]): stored["key"] for stored in file.own_questions or ()}
    with RepeatFinder(checked.warnings) as repeats:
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
                    f"{entry.place}: `dataset_questions` must stand on the first row, and be the "
                    "same wherever it is repeated. Import each export by itself, in its own order."
                )
            checked.add_good_row(record)
            if keep:
                keep(record)
            repeats.add(record, entry.place)
            for warning in _warnings_about(record, question_keys):
                checked.warnings.add(warning, entry.place)
        repeats.finish()
    columns.extras.settle(checked.warnings)
    checked.warn_of_respellings(stored_versions=())
    if checked.expects_calls and not checked.has_calls:
        checked.warnings.add_for_file(
            "The file has expected tools, but no call that was made. A row without calls scores 0 "
            "against them. Unless its calls are stored already, list them under `tools_called`"
        )
    return checked


def _warnings_about(record: ScoredRow, question_keys: dict[str, str]) -> Iterator[str]:
    if not record.answer.strip():
        yield "The answer is empty"
    has_tool_results = bool(record.unscored_context) and record.has_tool_results
    if has_tool_results and _has_labels_on_unstated_sources(record):
        yield (
            "The labels are taken to be against the tools' results too. If people saw only the "
            'chunks, give the row "labelled_against": "chunks"'
        )
    if not (record.contexts or has_tool_results):
        yield "There are no chunks"
    for claim in record.claims:
        if claim.verdict and not claim.all_labels:
            yield "A claim's `verdict` was left out. Give it in `labels`, with an annotator"
            break
    for key in dict.fromkeys(unknown_keys(record)):
        yield f"The key `{key}` was left out"
    # A column that is named for an own question may as well hold a judge's answers.
    for tag in record.tags if question_keys else ():
        if question := question_keys.get(folded(tag)):
            yield f"`{tag}` was read as a tag. If it holds people's answers, map {question}={tag}"


def _has_labels_on_unstated_sources(record: ScoredRow) -> bool:
    is_stated = record.is_chunks_only or record.is_against_tool_results
    return bool(record.every_label() or record.human_scores) and not is_stated


def _fold_spelling(version: str) -> str:
    spaced = normalize("NFKC", version).casefold().replace("_", " ").replace("-", " ")
    return " ".join(spaced.split())
