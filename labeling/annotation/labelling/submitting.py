"""What an annotator does with a row: submit it, skip it, flag it, or save a draft."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from pydantic import ConfigDict, Field

from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.labelling.queue import turn_on
from labeling.annotation.labelling.sheet import list_name_of
from labeling.annotation.labelling.turns import is_late, standing
from labeling.annotation.labels import claims
from labeling.annotation.labels.carrying import carry_over
from labeling.annotation.labels.chunks_only import steps_shown_chunks_only
from labeling.annotation.labels.evidence import Evidence, evidence_for
from labeling.annotation.labels.exposure import is_blind
from labeling.annotation.labels.ledger import Item, Ledger, item_of, load
from labeling.annotation.labels.suggestions import Suggester
from labeling.annotation.models import Claim, Event, Label, Source, Turn
from labeling.datasets.models import Dataset
from labeling.datasets.rows import MAX_CHUNKS
from labeling.errors import InputError, Place, blaming
from labeling.oracle.kinds import Kinds, verdicts_with_kinds
from labeling.oracle.steps import Part, Step
from labeling.text import plurals
from labeling.text.storable import Record, Text

_CHANGED_BY_A_SUBMIT = (
    "note",
    "seconds",
    "state",
    "closed",
    "submits",
    "lease_until",
    "assigned",
    "draft",
)


class Entry(Record):
    verdict: str
    evidence: Evidence | None = None
    note: Text = ""
    kinds: Kinds = []  # of error; they are kept only with a bad verdict on a claim or the row


class Subject(Record):
    model_config = ConfigDict(extra="ignore")  # the page keeps its own marks beside these

    labels: dict[str, Entry] = {}


class LabelledClaim(Subject, claims.Wording):
    model_config = ConfigDict(extra="ignore")

    id: int | None = None


class Submission(Record):
    claim_version: int
    reference_version: int = Field(default=0, ge=0, le=10**6)
    answer: list[LabelledClaim] = Field(default=[], max_length=claims.MAX_CLAIMS)
    reference: list[LabelledClaim] = Field(default=[], max_length=claims.MAX_CLAIMS)
    chunks: list[Subject] = Field(default=[], max_length=MAX_CHUNKS)
    row: list[Subject] = Field(default=[], max_length=1)
    note: Text = ""
    seconds: float = Field(default=0, ge=0, allow_inf_nan=False)


class _CheckedEntry(NamedTuple):
    item: Item
    entry: Entry
    evidence: dict[str, Any] | None  # as it is stored
    lost_its_suggestion: bool


def submit(
    ledger: Ledger, turn: Turn, user: User, submission: Submission, source: Source = Source.HUMAN
) -> list[str]:
    """Append what has changed, so that sending the same thing twice stores it once.

    The caller has locked the ledger, and read the turn after that.
    It returns a warning for each reason why some of the labels do not count.
    """
    entries = list(_checked_entries(ledger, user, submission))
    if not entries and not turn.submits:
        raise InputError("Nothing is labelled yet.")
    with blaming("source"):
        _check_source(ledger, user, source, [entry.item for entry in entries])
    blind = is_blind(user, turn.row_id)
    late = is_late(turn, ledger.state)
    on_fewer_sources = steps_shown_chunks_only(ledger, submission.claim_version)
    labels = [
        Label(
            row_id=turn.row_id,
            step=item.step,
            claim_id=item.claim_id,
            chunk=item.chunk,
            verdict=entry.verdict,
            evidence=evidence,
            note=entry.note.strip(),
            kinds=_kinds_to_store(ledger, user, item, entry),
            annotator=user.username,
            user_id=user.pk,
            source=source,
            blind=blind,
            late=late,
            assisted=turn.assisted and item.step == Step.SUPPORT,
            reference_version=submission.reference_version,
            chunks_only=item.step in on_fewer_sources,
        )
        for item, entry, evidence, _ in entries
    ]
    ledger.append(_without_repeats(ledger, user, labels))
    ledger.save()
    _close_turn(ledger, turn, user, submission)
    carry_over(ledger.dataset, [ledger.row])
    warnings = [*_warnings(ledger, labels), *_warnings_about_kinds(entries, labels)]
    if lost := sum(entry.lost_its_suggestion for entry in entries):
        warnings.append(
            f"{plurals.counted(lost, 'verdict')} went without evidence, since the suggested "
            "passage does not come close to the claim."
        )
    return warnings


def _kinds_to_store(ledger: Ledger, user: User, item: Item, entry: Entry) -> list[str] | None:
    step_spec = ledger.catalogue.steps[item.step]
    if not entry.kinds or entry.verdict not in verdicts_with_kinds(step_spec):
        return None
    theirs = (label for label in ledger.latest(item) if label.user_id == user.pk)
    return ledger.kind_names.to_store(entry.kinds, replaced=next(theirs, None))


def _warnings_about_kinds(
    entries: Sequence[_CheckedEntry], labels: Sequence[Label]
) -> Iterator[str]:
    pairs = zip(entries, labels, strict=True)
    if count := sum(1 for checked, label in pairs if checked.entry.kinds and not label.kinds):
        yield (
            "A kind of error goes only with a bad verdict on a claim or a row, "
            f"so the kinds were left off {count:,} of your verdicts."
        )


def _warnings(ledger: Ledger, labels: Sequence[Label]) -> Iterator[str]:
    if ledger.state.exclusion:
        yield "A lead has excluded the row that you submitted, so its labels do not count."
        return
    retired = {claim.pk for claim in ledger.claims if claim.position is None}
    chunks_only = [label for label in labels if label.chunks_only]
    outdated = [label for label in labels if ledger.is_outdated(label) and not label.chunks_only]
    others = [label for label in labels if not ledger.is_outdated(label)]
    moved = [label for label in others if label.claim_id in retired]
    superseded = [label for label in others if ledger.catalogue.is_superseded(label.step)]
    causes = {
        "A lead changed the meaning of a question while you worked on the row": superseded,
        "Someone else fixed the claims of the row that you submitted while you worked on it": moved,
        "A lead corrected the reference of the row that you submitted": outdated,
        "A lead made the results of its tools sources of the row that you submitted": chunks_only,
    }
    for cause, set_aside_labels in causes.items():
        if set_aside_labels:
            yield (
                f"{cause}, so {len(set_aside_labels):,} of your {len(labels):,} verdicts went to "
                "its history, where they do not count."
            )


def _check_source(ledger: Ledger, user: User, source: Source, items: Sequence[Item]) -> None:
    if source == Source.MODEL and not ledger.dataset.model_labelled:
        # They would not count, yet they would fix the claims and hold a person's place.
        raise InputError("A model may work the queue only in a dataset marked model-labelled.")
    counted = [label for item in items for label in ledger.counted(item)]
    for label in counted:
        if label.user_id == user.pk and label.source != source:
            raise InputError(
                f"This row has {label.source} labels by {user}, and one account cannot count "
                "twice. Give the model an account of its own."
            )


def _checked_entries(ledger: Ledger, user: User, submission: Submission) -> Iterator[_CheckedEntry]:
    if len(submission.chunks) > len(ledger.row.contexts):
        raise InputError("The labels name a chunk that this row does not have.").at("chunks")
    is_current = submission.claim_version == ledger.state.claim_version
    has_old_reference = submission.reference_version != ledger.row.reference_version
    # Each subject has its place in the submission, and its claim's id or its chunk's index.
    subjects: list[tuple[Place, Subject, int | None, int | None]] = []
    for part, sent in ((Part.ANSWER, submission.answer), (Part.REFERENCE, submission.reference)):
        if part == Part.REFERENCE and has_old_reference:
            stored = claims.keep_aside(ledger, part, sent)
        else:
            stored = _stored_claims(ledger, user, part, sent, is_current) if sent else []
        for index, claim in enumerate(stored):
            subjects.append(((part, index), sent[index], claim.pk, None))
    for index, subject in enumerate(submission.chunks):
        subjects.append((("chunks", index), subject, None, index))
    for subject in submission.row:
        subjects.append((("row", 0), subject, None, None))
    suggester = Suggester(ledger)
    for place, subject, claim_id, chunk in subjects:
        list_name = place[0]
        for step, entry in subject.labels.items():
            item = Item(step, claim_id, chunk)
            with blaming(*place, "labels", step):
                step_spec = ledger.catalogue.steps.get(step)
                if step_spec is None or list_name_of(step_spec) != list_name:
                    raise InputError(f"The step {step[:60]} is not asked of the {list_name}.")
                evidence = evidence_for(
                    step_spec, entry.verdict, entry.evidence, ledger.row.source_texts
                )
                to_store = suggester.evidence_to_store(item, entry.verdict, evidence, user)
            yield _CheckedEntry(item, entry, to_store, lost_its_suggestion=to_store != evidence)


def _stored_claims(
    ledger: Ledger, user: User, part: Part, sent: Sequence[LabelledClaim], is_current: bool
) -> list[Claim]:
    known_ids = {claim.pk for claim in ledger.claims if claim.part == part}
    if any(claim.id is not None and claim.id not in known_ids for claim in sent):
        raise InputError("The labels name a claim of another row.").at(part)
    if part not in ledger.state.fixed_parts:
        claims.fix_claims(ledger, part)
        return claims.set_claims(ledger, part, sent, user.username)
    if is_current and claims.find_stored(ledger, part, sent) != ledger.current_claims(part):
        raise InputError(
            "These claims are fixed: someone else shaped them first. "
            "Flag the row to have a lead revise them."
        ).at(part)
    # The set may have changed since the page was sent. Labels on what is gone go to the history.
    return claims.keep_aside(ledger, part, sent)


def _without_repeats(ledger: Ledger, user: User, labels: Sequence[Label]) -> list[Label]:
    newest = {
        (item_of(label), label.source): label
        for label in ledger.history
        if label.annotator == user.username and not label.is_decision
    }
    return [
        label
        for label in labels
        if not _is_repeat(ledger, label, newest.get((item_of(label), label.source)))
    ]


def _is_repeat(ledger: Ledger, new: Label, last: Label | None) -> bool:
    if last is None or last.user_id != new.user_id:  # An imported label may bear their name.
        return False
    if last.chunks_only and not new.chunks_only:
        return False
    if ledger.is_outdated(last) and last.reference_version != new.reference_version:
        return False
    return last.content == new.content


def _close_turn(ledger: Ledger, turn: Turn, user: User, submission: Submission) -> None:
    note = submission.note.strip()
    if note and note != turn.note:
        Event.objects.create(row=ledger.row, kind=Event.Kind.NOTED, author=user.username, text=note)
    turn.note = note
    if not turn.submits:
        turn.seconds = submission.seconds or None
    turn.state = Turn.State.SUBMITTED
    turn.closed = timezone.now()
    turn.submits += 1
    turn.lease_until = None
    turn.assigned = False
    turn.draft = None
    sql.update(turn, _CHANGED_BY_A_SUBMIT)


@transaction.atomic
def set_aside(dataset: Dataset, user: User, row_id: int, reason: str, *, flag: bool) -> None:
    """A skip hands the row to the others. A flag holds it until a lead has looked."""
    reason = reason.strip()
    if not reason:
        raise InputError("Give a reason.").at("reason")
    ledgers = load(dataset, [row_id], lock=True)
    turn = turn_on(dataset, user, row_id)  # For a row that does not exist, this raises the 404.
    ledger = ledgers[0]
    kind = Event.Kind.FLAGGED if flag else Event.Kind.SKIPPED
    last = ledger.row.events.filter(author=user.username).last()
    is_open = standing(turn, ledger.state) == Turn.State.OPEN
    is_in_effect = ledger.state.flag == reason if flag else not is_open
    sent_twice = is_in_effect and last and (last.kind, last.text) == (kind, reason)
    if not sent_twice:
        Event.objects.create(row=ledger.row, kind=kind, author=user.username, text=reason)
    if flag:
        ledger.state.flag = reason
        ledger.save()
    if is_open:
        # Whoever flags a row gets it back, with their draft, once the flag is cleared.
        turn.state = Turn.State.OPEN if flag else Turn.State.SKIPPED
        turn.lease_until = None
        turn.assigned = False
        turn.closed = timezone.now()
        turn.save(update_fields=["state", "lease_until", "assigned", "closed"])


def save_draft(turn: Turn, draft: dict[str, Any], submits: int) -> None:
    """A draft that arrives after its submit is dropped."""
    Turn.objects.filter(pk=turn.pk, submits=submits).update(draft=draft)
