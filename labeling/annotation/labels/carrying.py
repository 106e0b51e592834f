"""Copies labels between the RAG versions of a question, where the judged text is the same."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import copy

from django.db import transaction

from labeling import sql
from labeling.annotation.labels import claims
from labeling.annotation.labels.ledger import Item, Ledger, load_question
from labeling.annotation.models import Exposure, Label, Origin
from labeling.datasets.models import Dataset, Row
from labeling.oracle.steps import Part

# For each judged text, the labels that were made on it and the rows that they were made on.
Pool = dict[Hashable, list[tuple[Label, Row]]]


def carry_over(dataset: Dataset, rows: Sequence[Row]) -> None:
    """Share labels between these rows and the other versions of their questions."""
    for versions in _rag_versions_by_question(dataset, rows).values():
        if len(set(versions.values())) > 1 and Label.objects.filter(row__in=versions).exists():
            with transaction.atomic():
                share(load_question(dataset, list(versions)))


def _rag_versions_by_question(dataset: Dataset, rows: Sequence[Row]) -> dict[str, dict[int, str]]:
    """For the question of each of these rows, the id and RAG version of every row that asks it."""
    questions = [row.question_digest for row in rows]
    related = sql.run(
        "SELECT id, dataset_id, question_digest, rag_version FROM datasets_row "
        f"WHERE question_digest IN {sql.slots(questions)}",
        *questions,
    )
    versions: dict[str, dict[int, str]] = defaultdict(dict)
    for row_id, dataset_id, question, version in related:
        # With this condition in the SQL, a planner could prefer the dataset's far wider index.
        if dataset_id == dataset.pk:
            versions[question][row_id] = version
    return versions


def share(ledgers: Sequence[Ledger]) -> None:
    """Copies labels among all the rows of one question, which the caller has locked."""
    pool: Pool = defaultdict(list)
    for ledger in ledgers:
        for item, text in _judged_texts(ledger):
            for label in ledger.counted_with_decision(item):
                if label.origin != Origin.CARRIED and not ledger.state.exclusion:
                    pool[text].append((label, ledger.row))
    for ledger in ledgers:
        others = [other for other in ledgers if other.row.rag_version != ledger.row.rag_version]
        before = (ledger.state.claim_version, len(ledger.history))
        for part in ledger.unshaped_parts():
            _adopt_claims(ledger, part, others, pool)
        ledger.append(list(_labels_to_carry(ledger, pool)))
        if before != (ledger.state.claim_version, len(ledger.history)):
            _fix_if_complete(ledger)
            ledger.save()


def _judged_text(ledger: Ledger, step: str, subject: str) -> Hashable:
    """All that an annotator weighs in this step."""
    row = ledger.row
    texts = {
        "chunks": frozenset(_as_read(row)),
        "order": tuple(_as_read(row)),
        "answer": row.answer,
        "reference": row.reference,
        "messages": tuple(row.messages),
    }
    against = tuple(texts[name] for name in ledger.catalogue.steps[step].judged_against)
    # After other messages, the same words are another question, as "And the price?" is.
    return step, claims.with_single_spaces(subject), against, row.said_before


def _as_read(row: Row) -> list[str]:
    return [source.with_call for source in row.sources]


def _judged_texts(ledger: Ledger) -> Iterator[tuple[Item, Hashable]]:
    for step in ledger.possible_steps():
        for item in ledger.items(step):
            if item.chunk is not None:
                is_by_place = "order" in ledger.catalogue.steps[step].judged_against
                subject = str(item.chunk) if is_by_place else ledger.row.contexts[item.chunk]
            else:
                subject = ledger.claim(item.claim_id).text if item.claim_id else ""
            yield item, _judged_text(ledger, step, subject)


def _adopt_claims(ledger: Ledger, part: Part, others: list[Ledger], pool: Pool) -> None:
    """Takes the fixed claims of a version with the same text.

    Failing that, it drafts claims by sentence, if any of those has labels to carry over.
    """
    for other in others:
        if other.text(part) == ledger.text(part) and part in other.state.fixed_parts:
            shaped = [
                claims.Wording(text=claim.text, start=claim.start, end=claim.end)
                for claim in other.current_claims(part)
            ]
            reason = f"Carried over from RAG version {other.row.rag_version!r}"
            claims.set_claims(ledger, part, shaped, author="", reason=reason)
            claims.fix_claims(ledger, part)
            return
    if not ledger.current_claims(part):
        drafts = claims.draft_wordings(ledger, part)
        steps = [step for step in ledger.asked_steps() if ledger.catalogue.steps[step].part == part]
        texts = (_judged_text(ledger, step, draft.text) for step in steps for draft in drafts)
        if any(text in pool for text in texts):
            claims.set_claims(ledger, part, drafts, author="", reason="Drafted by sentence")


def _labels_to_carry(ledger: Ledger, pool: Pool) -> Iterator[Label]:
    for item, text in _judged_texts(ledger):
        on_this_row = [*ledger.latest(item), ledger.decision(item)]
        present = {_author(label): label for label in on_this_row if label}
        offered = {
            _author(label): (label, row)
            for label, row in sorted(pool.get(text, ()), key=lambda pair: pair[0].pk)
            if row.rag_version != ledger.row.rag_version
        }
        for author, (label, row) in offered.items():
            earlier = present.get(author)
            # What someone said about this very row is never replaced by a copy.
            if not earlier or (
                earlier.origin == Origin.CARRIED and earlier.created < label.created
            ):
                yield _copy(label, row, ledger.row, item)
                if label.origin == Origin.IMPORTED:
                    ledger.state.required = ledger.state.required or row.state.required


def _author(label: Label) -> tuple[str, str] | None:
    """All decisions count as one author's, because an item has only one decision."""
    return None if label.is_decision else (label.annotator, label.source)


def _copy(label: Label, source: Row, target: Row, item: Item) -> Label:
    carried = copy(label)
    carried.pk = None
    carried.origin = Origin.CARRIED
    carried.row = target
    carried.chunks_only = False
    carried.claim_id, carried.chunk = item.claim_id, item.chunk
    carried.reference_version = target.reference_version
    if label.blind and label.user_id:
        carried.blind = not Exposure.objects.filter(row=target, user=label.user_id).exists()
    if label.evidence:
        chunk = _as_read(target).index(_as_read(source)[label.evidence["chunk"]])
        carried.evidence = label.evidence | {"chunk": chunk}
    return carried


def _fix_if_complete(ledger: Ledger) -> None:
    """Claims that all have their labels leave nothing for an annotator to shape."""
    for part in ledger.unshaped_parts():
        items = [
            item for item in ledger.asked_items() if ledger.catalogue.steps[item.step].part == part
        ]
        if items and not any(ledger.tally(item).missing for item in items):
            claims.fix_claims(ledger, part)
