"""Copies labels between the RAG versions of a question, where the judged text is the same."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Final, NamedTuple

from django.db import transaction

from labeling import sql
from labeling.annotation.labels import claims
from labeling.annotation.labels.ledger import Item, Ledger, load_question
from labeling.annotation.models import Label, Origin
from labeling.datasets.models import Dataset, Row
from labeling.oracle.steps import Part

_EXPOSED: Final = "SELECT user_id FROM annotation_exposure WHERE row_id = %s"


class _Offer(NamedTuple):
    label: Label
    source: Ledger  # of the row that it was made on


class _Adoption(NamedTuple):
    """Claims that a row is to take."""

    wordings: list[claims.Wording]
    reason: str
    are_fixed: bool


# The labels that can be carried, by their step, by the texts that they were judged against, and by
# the claim or chunk that they are about.
Pool = dict[str, dict[Hashable, dict[str, list[_Offer]]]]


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
    pool = _pool_of(ledgers)
    for ledger in ledgers:
        before = (ledger.state.claim_version, len(ledger.history))
        for part in ledger.unshaped_parts():
            if adoption := _claims_to_adopt(ledger, part, ledgers, pool):
                claims.set_claims(ledger, part, adoption.wordings, "", adoption.reason)
                if adoption.are_fixed:
                    claims.fix_claims(ledger, part)
        _carry(ledger, list(_offers_to_take(ledger, pool)))
        if before != (ledger.state.claim_version, len(ledger.history)):
            _fix_if_complete(ledger)
            ledger.save()


def has_anything_to_share(ledgers: Sequence[Ledger]) -> bool:
    """False if `share` would change nothing. It needs no lock, since it changes nothing itself."""
    pool = _pool_of(ledgers)
    return any(
        any(_offers_to_take(ledger, pool))
        or any(_claims_to_adopt(ledger, part, ledgers, pool) for part in ledger.unshaped_parts())
        for ledger in ledgers
    )


def _pool_of(ledgers: Sequence[Ledger]) -> Pool:
    pool: Pool = {}
    for ledger in ledgers:
        for step in [] if ledger.state.exclusion else ledger.labelled_steps():
            by_subject = pool.setdefault(step, {}).setdefault(_judged_against(ledger, step), {})
            for item in ledger.items(step):
                for label in ledger.counted_with_decision(item):
                    if label.origin != Origin.CARRIED:
                        offers = by_subject.setdefault(_subject(ledger, item), [])
                        offers.append(_Offer(label, ledger))
    return pool


def _judged_against(ledger: Ledger, step: str) -> Hashable:
    """All that an annotator weighs in this step, beside the claim or chunk that is asked about."""
    row = ledger.row
    texts = [_TEXTS_OF[name](row) for name in ledger.catalogue.steps[step].judged_against]
    # After other messages, the same words are another question, as "And the price?" is.
    return *texts, row.said_before


def _as_read(row: Row) -> list[str]:
    if not row.unscored_context:
        return list(row.contexts)
    return [source.with_call for source in row.sources]


_TEXTS_OF: dict[str, Callable[[Row], Hashable]] = {
    "chunks": lambda row: frozenset(_as_read(row)),
    "order": lambda row: tuple(_as_read(row)),
    "answer": lambda row: row.answer,
    "reference": lambda row: row.reference,
    "messages": lambda row: tuple(row.messages),
}


def _subject(ledger: Ledger, item: Item) -> str:
    if item.chunk is not None:
        is_by_place = "order" in ledger.catalogue.steps[item.step].judged_against
        subject = str(item.chunk) if is_by_place else ledger.row.contexts[item.chunk]
    else:
        subject = ledger.claim(item.claim_id).text if item.claim_id else ""
    return claims.with_single_spaces(subject)


def _offers_by_subject(ledger: Ledger, step: str, pool: Pool) -> dict[str, list[_Offer]]:
    """Those that were judged against the same texts as this row has."""
    return pool[step].get(_judged_against(ledger, step), {}) if step in pool else {}


def _claims_to_adopt(
    ledger: Ledger, part: Part, ledgers: Sequence[Ledger], pool: Pool
) -> _Adoption | None:
    """The fixed claims of a version with the same text.

    Failing that, claims drafted by sentence, if any of those has labels to carry over.
    """
    for other in ledgers:
        is_other_version = other.row.rag_version != ledger.row.rag_version
        is_shaped = part in other.state.fixed_parts
        if is_other_version and is_shaped and other.text(part) == ledger.text(part):
            shaped = [
                claims.Wording(text=claim.text, start=claim.start, end=claim.end)
                for claim in other.current_claims(part)
            ]
            reason = f"Carried over from RAG version {other.row.rag_version!r}"
            return _Adoption(shaped, reason, are_fixed=True)
    if ledger.current_claims(part):
        return None
    steps = [step for step in ledger.asked_steps() if ledger.catalogue.steps[step].part == part]
    labelled = {subject for step in steps for subject in _offers_by_subject(ledger, step, pool)}
    drafts = claims.draft_wordings(ledger, part) if labelled else []
    if any(claims.with_single_spaces(draft.text) in labelled for draft in drafts):
        return _Adoption(drafts, "Drafted by sentence", are_fixed=False)
    return None


def _offers_to_take(ledger: Ledger, pool: Pool) -> Iterator[tuple[Item, _Offer]]:
    version = ledger.row.rag_version
    for step in ledger.possible_steps():
        by_subject = _offers_by_subject(ledger, step, pool)
        for item in ledger.items(step) if by_subject else ():
            offers = by_subject.get(_subject(ledger, item), ())
            of_others = [offer for offer in offers if offer.source.row.rag_version != version]
            if not of_others:
                continue
            of_others.sort(key=lambda offer: offer.label.id)
            on_this_row = [*ledger.latest(item), ledger.decision(item)]
            present = {_author(label): label for label in on_this_row if label}
            for author, offer in {_author(offer.label): offer for offer in of_others}.items():
                earlier = present.get(author)
                # What someone said about this very row is never replaced by a copy.
                if not earlier or (
                    earlier.origin == Origin.CARRIED and earlier.created < offer.label.created
                ):
                    yield item, offer


def _carry(ledger: Ledger, offers: list[tuple[Item, _Offer]]) -> None:
    exposed_ids: set[int] = set()
    if any(offer.label.blind and offer.label.user_id for _, offer in offers):
        exposed_ids = {user_id for (user_id,) in sql.run(_EXPOSED, ledger.row.pk)}
    copies = []
    for item, (label, source) in offers:
        copies.append(_copy(label, source.row, ledger.row, item, exposed_ids))
        if label.origin == Origin.IMPORTED:
            ledger.state.required = ledger.state.required or source.state.required
    ledger.append(copies)


def _author(label: Label) -> tuple[str, str] | None:
    """All decisions count as one author's, because an item has only one decision."""
    return None if label.is_decision else (label.annotator, label.source)


def _copy(label: Label, source: Row, target: Row, item: Item, exposed_ids: set[int]) -> Label:
    """`exposed_ids` are the people who have seen the target's scores."""
    evidence = label.evidence
    if evidence:
        chunk = _as_read(target).index(_as_read(source)[evidence["chunk"]])
        evidence = evidence | {"chunk": chunk}
    return sql.build_copy(
        label,
        row_id=target.pk,
        claim_id=item.claim_id,
        chunk=item.chunk,
        origin=Origin.CARRIED,
        chunks_only=False,
        reference_version=target.reference_version,
        blind=label.blind and label.user_id not in exposed_ids,
        evidence=evidence,
    )


def _fix_if_complete(ledger: Ledger) -> None:
    """Claims that all have their labels leave nothing for an annotator to shape."""
    for part in ledger.unshaped_parts():
        items = [
            item for item in ledger.asked_items() if ledger.catalogue.steps[item.step].part == part
        ]
        if items and not any(ledger.tally(item).missing for item in items):
            claims.fix_claims(ledger, part)
