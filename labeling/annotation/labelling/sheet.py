"""All that the labelling page is told about a row. Nothing else reaches an annotator."""

from typing import Any

from django.urls import reverse

from labeling.annotation.labelling.turns import is_late, standing
from labeling.annotation.labels.claims import drafts, length_warning
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.annotation.models import Label, Origin, RowState, Turn
from labeling.datasets.guidelines import guidelines_of
from labeling.datasets.models import Dataset
from labeling.oracle.steps import ASKING, Part, Step
from labeling.text.sentences import is_fragment, sentence_spans
from labeling.text.storable import digest

Json = dict[str, Any]


def list_of(step: Step) -> str:
    """Which list of a sheet, and of a submission, holds the step's items."""
    asking = ASKING[step]
    return asking.part or ("chunks" if asking.per_chunk else "row")


def make_sheet(ledger: Ledger, turn: Turn, *, with_hints: bool = True) -> Json:
    row, steps = ledger.row, ledger.asked_steps()
    work = _work(ledger, turn, with_hints)
    too_long = [length_warning(ledger, part, len(work[part])) for part in Part]
    if not turn.assisted and any(claim["hint"] for claim in work[Part.ANSWER]):
        turn.assisted = True
        turn.save(update_fields=["assisted"])
    return {
        "url": reverse("label_row", args=[turn.dataset_id, row.pk]),
        "row": row.pk,
        "turn": turn.pk,
        "key": f"{turn.pk}:{row.digest[:12]}:{turn.submits}",
        **news_of(ledger.dataset, ledger.state, turn),
        "submitted": standing(turn, ledger.state) == Turn.State.SUBMITTED,
        "warnings": [warning for warning in too_long if warning],
        "question": row.question,
        "context": row.unscored_context,
        "answer": row.answer,
        "reference": row.reference if any(ASKING[s].uses_reference for s in steps) else "",
        "chunks": [{"text": text, "sentences": sentence_spans(text)} for text in row.contexts],
        "steps": [_step(step) for step in steps],
        "shapes": ledger.unshaped_parts(),
        "work": work,
        "draft": turn.draft,
    }


def news_of(dataset: Dataset, state: RowState, turn: Turn) -> Json:
    """What can change while the page is open. The reply to each draft says it again."""
    uses_reference = any(ASKING[Step(step)].uses_reference for step in dataset.extra_steps)
    reference_version = state.row.reference_version if uses_reference else None
    return {
        "submits": turn.submits,
        "lapsed": is_late(turn, state),
        "excluded": bool(state.exclusion),  # without the reason, which may tell of a score
        # The page compares it, to notice that its claims or its steps are out of date.
        "asking": digest(
            state.claim_version, state.fixed_parts, reference_version, dataset.extra_steps
        ),
        "guidelines": guidelines_of(dataset),
    }


def _step(step: Step) -> Json:
    asking = ASKING[step]
    return {
        "name": step,
        "title": asking.title,
        "prompt": asking.prompt,
        "verdicts": list(asking.verdicts.items()),
        "list": list_of(step),
        "evidence": asking.takes_evidence,
        "reference": asking.uses_reference,
    }


def _work(ledger: Ledger, turn: Turn, with_hints: bool) -> Json:
    """The person's own labels so far, in the shape in which the page sends them back."""
    steps = ledger.asked_steps()
    # A check row, or a row that needs nothing more, is asked in full.
    in_full = turn.is_check or not ledger.state.places

    def subject(name: str, claim_id: int | None = None, chunk: int | None = None) -> Json:
        labels, spared = {}, []
        for item in (Item(step, claim_id, chunk) for step in steps if list_of(step) == name):
            own = [label for label in ledger.counted(item) if label.user_id == turn.user_id]
            if own:
                labels[item.step] = _entry(own[0]) | {"note": own[0].note}
            elif not ledger.tally(item).missing and (turn.submits or not in_full):
                spared.append(item.step)
        return {"labels": labels, "spared": spared}

    def claims(part: Part) -> list[Json]:
        if all(ASKING[step].part != part for step in steps):
            return []
        stored = ledger.current_claims(part)
        shown = stored or (drafts(ledger, part) if part in ledger.unshaped_parts() else [])
        return [
            {"id": (pk := getattr(claim, "pk", None)), "text": claim.text}
            | {"start": claim.start, "end": claim.end, "fragment": is_fragment(claim.text)}
            | {"hint": _hint(ledger, pk) if with_hints else None}
            | subject(part, pk)
            for claim in shown
        ]

    return {
        "claim_version": ledger.state.claim_version,
        "reference_version": ledger.row.reference_version,
        Part.ANSWER: claims(Part.ANSWER),
        Part.REFERENCE: claims(Part.REFERENCE),
        "chunks": [subject("chunks", chunk=chunk) for chunk in range(len(ledger.row.contexts))],
        "row": [subject("row")],
        "note": turn.note,
        "seconds": 0,
    }


def _hint(ledger: Ledger, claim_id: int | None) -> Json | None:
    if not ledger.dataset.assisted:
        return None
    labels = ledger.latest(Item(Step.SUPPORT, claim_id))
    drafted = [label for label in labels if label.origin == Origin.DRAFTED]
    return _entry(max(drafted, key=lambda label: label.pk)) if drafted else None


def _entry(label: Label) -> Json:
    return {"verdict": label.verdict, "evidence": label.evidence}
