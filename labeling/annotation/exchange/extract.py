"""Writes rows' ledgers in the row format, which `records.py` reads."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from labeling.annotation.exchange.records import SettingsRecord, against_of
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.annotation.models import Claim, ClaimSet, Event, Label, Origin
from labeling.datasets.models import Dataset
from labeling.oracle.own_questions import key_and_version
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Json


def settings_of(dataset: Dataset) -> Json:
    return {name: getattr(dataset, name) for name in SettingsRecord.model_fields}


def rows_as_json(ledgers: Sequence[Ledger]) -> list[Json]:
    """Pass one batch at a time, because all the rows' ids go into one query."""
    ids = [ledger.row.pk for ledger in ledgers]
    history: dict[int, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for claim_set in ClaimSet.objects.filter(row__in=ids).order_by("pk"):
        entry = {
            "version": claim_set.version,
            "part": claim_set.part,
            "texts": claim_set.texts,
            "author": claim_set.author,
            "reason": claim_set.reason,
            "time": claim_set.created.isoformat(),
        }
        history[claim_set.row_id]["claim_sets"].append(entry | _blind_mark(claim_set))
    for event in Event.objects.filter(row__in=ids).order_by("pk"):
        time = event.created.isoformat()
        entry = {"kind": event.kind, "author": event.author, "text": event.text, "time": time}
        history[event.row_id]["events"].append(entry | _blind_mark(event))
    if not ledgers:
        return []
    kind_names = KindNames(ledgers[0].dataset)
    return [_row_json(ledger, kind_names) | history[ledger.row.pk] for ledger in ledgers]


def _row_json(ledger: Ledger, kind_names: KindNames) -> Json:
    row, state = ledger.row, ledger.state
    by_claim: dict[int | None, list[Label]] = defaultdict(list)
    for label in ledger.history:
        by_claim[label.claim_id].append(label)

    def claims_json(claims: Iterable[Claim]) -> list[Json]:
        return [_claim_json(ledger, claim, by_claim[claim.pk]) for claim in claims]

    labelling = {
        "labels_required": state.required,
        "fixed_claims": state.fixed_parts,
        "priority": state.priority,
        "check": state.is_check,
        "flag": state.flag,
        "exclusion": state.exclusion,
        "kinds": kind_names.on_row(state.kinds),
    }
    always = {
        "id": row.key,
        "question": row.question,
        "contexts": row.contexts,
        "answer": row.answer,
        "reference": row.reference or None,
        "rag_version": row.rag_version or None,
        "tags": row.tags,
        "claims": claims_json(ledger.current_claims(Part.ANSWER)),
        "labelling": {"sampling": state.sampling, **_without_empty(labelling)},
    }
    if row.has_tool_results:
        always["labelled_against"] = against_of(row)
    if row.expected_tools is not None:
        always["expected_tools"] = row.expected_tools
    return always | _without_empty(
        {
            "conversation_id": row.conversation,
            "unscored_context": row.unscored_context,
            "reference_version": row.reference_version,
            "reference_claims": claims_json(ledger.current_claims(Part.REFERENCE)),
            "retired_claims": claims_json(
                claim for claim in ledger.claims if claim.position is None
            ),
            "row_labels": [_label_json(ledger, label) for label in by_claim[None]],
            "human_scores": [
                {"annotator": rating.annotator, "metric": rating.metric, "value": rating.value}
                for rating in ledger.ratings
            ],
            "oracles": state.oracles and {"kind": ledger.dataset.oracle_name, **state.oracles},
        }
    )


def _claim_json(ledger: Ledger, claim: Claim, labels: list[Label]) -> Json:
    item = Item(Step.SUPPORT if claim.part == Part.ANSWER else Step.RECALL, claim.pk)
    present = {label.pk for label in ledger.latest(item)}
    optional = {
        "part": claim.part if claim.position is None else None,
        "verdict": ledger.tally(item).verdict,
        "more_labels": [_label_json(ledger, label) for label in labels if label.pk not in present],
    }
    entry: Json = {"text": claim.text}
    if claim.position is not None and claim.start is not None:
        entry |= {"start": claim.start, "end": claim.end}
    entry["labels"] = [_label_json(ledger, label) for label in labels if label.pk in present]
    return entry | _without_empty(optional)


def _label_json(ledger: Ledger, label: Label) -> Json:
    row = ledger.row
    entry: Json = {
        "annotator": label.annotator,
        "verdict": label.verdict,
        "source": label.source,
        "time": label.created.isoformat(),
    }
    key, version = key_and_version(label.step)
    if key != Step.SUPPORT:
        entry["step"] = key
    if key in ledger.catalogue.questions:
        entry["question_version"] = version
    if label.chunk is not None:
        entry["chunk"] = label.chunk
    if ledger.catalogue.steps[label.step].uses_reference:
        entry["reference_version"] = label.reference_version
    entry |= _blind_mark(label)
    return entry | _without_empty(
        {
            "evidence": label.evidence,
            "note": label.note,
            "kinds": label.kinds,
            "decision": label.is_decision,
            "assisted": label.assisted,
            "late": label.late,
            "chunks_only": label.chunks_only and not row.chunks_only,
            "carried": label.origin == Origin.CARRIED,
            "drafted": label.origin == Origin.DRAFTED,
        }
    )


def _blind_mark(entry: ClaimSet | Event | Label) -> Json:
    return {} if entry.blind else {"blind": False}


def _without_empty(entries: Json) -> Json:
    return {key: value for key, value in entries.items() if value}
