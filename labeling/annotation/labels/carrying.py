"""Labels follow identical text from one RAG version of a question to another."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import copy

from django.db import transaction

from labeling import sql
from labeling.annotation.labels import claims
from labeling.annotation.labels.ledger import Item, Ledger, load_question
from labeling.annotation.models import Exposure, Label, Origin
from labeling.datasets.models import Dataset, Row
from labeling.oracle.steps import ASKING, Part, Step

# For each judged text, the labels that were made on it and the rows that they were made on.
Pool = dict[Hashable, list[tuple[Label, Row]]]


def carry_over(dataset: Dataset, rows: Sequence[Row]) -> None:
    """Share labels between these rows and the other versions of their questions."""
    versions: dict[str, dict[int, str]] = defaultdict(dict)
    questions = [row.question_digest for row in rows]
    related = sql.run(
        "SELECT id, dataset_id, question_digest, rag_version FROM datasets_row "
        f"WHERE question_digest IN {sql.slots(questions)}",
        *questions,
    )
    # The dataset is checked here, so that no planner prefers its far wider index.
    for pk, dataset_id, question, version in related:
        if dataset_id == dataset.pk:
            versions[question][pk] = version
    for group in versions.values():
        if len(set(group.values())) > 1 and Label.objects.filter(row__in=group).exists():
            with transaction.atomic():
                share(load_question(dataset, list(group)))


def share(ledgers: Sequence[Ledger]) -> None:
    """Among all the rows of one question, which the caller has locked."""
    pool: Pool = defaultdict(list)
    for ledger in ledgers:
        for item, text in _judged_texts(ledger):
            for label in filter(None, (*ledger.counted(item), ledger.decision(item))):
                if label.origin != Origin.CARRIED and not ledger.state.exclusion:
                    pool[text].append((label, ledger.row))
    for ledger in ledgers:
        others = [one for one in ledgers if one.row.rag_version != ledger.row.rag_version]
        before = (ledger.state.claim_version, len(ledger.history))
        for part in ledger.unshaped_parts():
            _adopt_claims(ledger, part, others, pool)
        ledger.append(list(_carried(ledger, pool)))
        if before != (ledger.state.claim_version, len(ledger.history)):
            _fix_if_complete(ledger)
            ledger.save()


def _judged_text(row: Row, step: Step, subject: str) -> Hashable:
    """All that an annotator weighs in this step. The order of the chunks is no part of it."""
    texts = {"chunks": frozenset(row.contexts), "answer": row.answer, "reference": row.reference}
    against = tuple(texts[name] for name in ASKING[step].judged_against)
    return step, claims.same_words(subject), against


def _judged_texts(ledger: Ledger) -> Iterator[tuple[Item, Hashable]]:
    texts = {claim.pk: claim.text for claim in ledger.claims}
    for step in ledger.possible_steps():
        for item in ledger.items(step):
            chunk = "" if item.chunk is None else ledger.row.contexts[item.chunk]
            yield item, _judged_text(ledger.row, step, texts.get(item.claim_id or 0, chunk))


def _adopt_claims(ledger: Ledger, part: Part, others: list[Ledger], pool: Pool) -> None:
    """The same text takes the claims that were shaped for it; other text, its own sentences."""
    for other in others:
        if other.text(part) == ledger.text(part) and part in other.state.fixed_parts:
            shaped = [
                claims.Wording(text=claim.text, start=claim.start, end=claim.end)
                for claim in other.current_claims(part)
            ]
            reason = f"Carried over from RAG version {other.row.rag_version!r}"
            claims.set_claims(ledger, part, shaped, "", reason)
            claims.fix(ledger, part)
            return
    if not ledger.current_claims(part):
        drafts = claims.drafts(ledger, part)
        steps = [step for step in ledger.asked_steps() if ASKING[step].part == part]
        if any(_judged_text(ledger.row, s, one.text) in pool for s in steps for one in drafts):
            claims.set_claims(ledger, part, drafts, "", "Drafted by sentence")


def _carried(ledger: Ledger, pool: Pool) -> Iterator[Label]:
    for item, text in _judged_texts(ledger):
        present = {_voice(one): one for one in (*ledger.latest(item), ledger.decision(item)) if one}
        offered = {
            _voice(label): (label, row)
            for label, row in sorted(pool.get(text, ()), key=lambda pair: pair[0].pk)
            if row.rag_version != ledger.row.rag_version
        }
        for voice, (label, row) in offered.items():
            own = present.get(voice)
            # What someone said about this very row is never replaced by a copy.
            if own is None or (own.origin == Origin.CARRIED and own.created < label.created):
                yield _copy(label, row, ledger.row, item)
                if label.origin == Origin.IMPORTED:
                    ledger.state.required = ledger.state.required or row.state.required


def _voice(label: Label) -> tuple[str, str] | None:
    return None if label.is_decision else (label.annotator, label.source)


def _copy(label: Label, source: Row, target: Row, item: Item) -> Label:
    carried = copy(label)
    carried.pk, carried.origin = None, Origin.CARRIED
    carried.row, carried.claim_id, carried.chunk = target, item.claim_id, item.chunk
    carried.reference_version = target.reference_version
    if label.blind and label.user_id:
        carried.blind = not Exposure.objects.filter(row=target, user=label.user_id).exists()
    if label.evidence:
        chunk = target.contexts.index(source.contexts[label.evidence["chunk"]])
        carried.evidence = label.evidence | {"chunk": chunk}
    return carried


def _fix_if_complete(ledger: Ledger) -> None:
    """Claims that all have their labels leave nothing for an annotator to shape."""
    for part in ledger.unshaped_parts():
        items = [item for item in ledger.asked_items() if ASKING[item.step].part == part]
        if items and not any(ledger.tally(item).missing for item in items):
            claims.fix(ledger, part)
