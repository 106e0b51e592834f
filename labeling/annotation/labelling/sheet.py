"""Builds the sheet: the JSON from which the labelling page shows a row to an annotator.

Nothing about the row reaches the annotator in any other way.
"""

from collections.abc import Sequence

from django.urls import reverse

from labeling.annotation.labelling.showing import shown_fields
from labeling.annotation.labelling.turns import is_late, standing
from labeling.annotation.labels.claims import Wording, draft_wordings, length_warning
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.annotation.labels.suggestions import Suggester
from labeling.annotation.models import Claim, Label, Origin, RowState, Turn
from labeling.datasets.guidelines import guidelines_of
from labeling.datasets.models import Dataset, Row
from labeling.oracle.kinds import verdicts_with_kinds
from labeling.oracle.steps import Part, Step, StepSpec
from labeling.text.sentences import is_fragment
from labeling.text.storable import Json, digest

# The page asks about later claims as it nears them, so that a very long answer opens quickly too.
_SUGGESTED_AT_ONCE = 30


def list_name_of(step_spec: StepSpec) -> str:
    """Which list of a sheet, and of a submission, holds the step's items."""
    return step_spec.part or ("chunks" if step_spec.per_chunk else "row")


def make_sheet(
    ledger: Ledger, turn: Turn, *, with_hints: bool = True, most_suggested: int | None = None
) -> Json:
    """`most_suggested` limits the suggestions to so many of a text's first claims."""
    row = ledger.row
    steps = ledger.asked_steps()
    shows_reference = any(ledger.catalogue.steps[step].uses_reference for step in steps)
    work = _work_json(ledger, turn, with_hints)
    too_long = [length_warning(ledger, part, len(work[part])) for part in Part]
    if not turn.assisted and any(claim["hint"] for claim in work[Part.ANSWER]):
        turn.assisted = True
        turn.save(update_fields=["assisted"])
    return {
        "url": reverse("label_row", args=[turn.dataset_id, row.pk]),
        "row": row.pk,
        "turn": turn.pk,
        "key": f"{turn.pk}:{row.digest[:12]}:{turn.submits}",
        **live_fields(ledger.dataset, ledger.state, turn),
        "submitted": standing(turn, ledger.state) == Turn.State.SUBMITTED,
        "warnings": [warning for warning in too_long if warning],
        "question": row.question,
        "context": row.unscored_context,
        "answer": row.answer,
        "reference": row.reference if shows_reference else "",
        "steps": [_step_json(step, ledger.catalogue.steps[step], row) for step in steps],
        "shapes": ledger.unshaped_parts(),
        "work": work,
        "suggestions": _suggestions_json(ledger, work, most_suggested),
        "draft": turn.draft,
    }


def make_page_sheet(ledger: Ledger, turn: Turn) -> Json:
    """The sheet together with its rendered texts, which the API has no use for."""
    sheet = make_sheet(ledger, turn, most_suggested=_SUGGESTED_AT_ONCE)
    texts = {part: sheet[part] for part in Part}
    return sheet | shown_fields(texts, ledger.row.sources, ledger.row.background, sheet["shapes"])


def live_fields(dataset: Dataset, state: RowState, turn: Turn) -> Json:
    """What can change while the page is open. The reply to each draft says it again."""
    catalogue = dataset.catalogue
    uses_reference = any(catalogue.steps[step].uses_reference for step in catalogue.asked_steps)
    reference_version = state.row.reference_version if uses_reference else None
    return {
        "submits": turn.submits,
        "lapsed": is_late(turn, state),
        "excluded": bool(state.exclusion),  # The reason stays out, since it may name a score.
        # The page compares it, to notice that its claims or its steps are out of date.
        "asking": digest(
            state.claim_version, state.fixed_parts, reference_version, catalogue.asked_steps
        ),
        "guidelines": guidelines_of(dataset),
    }


def _calls_in_words(row: Row) -> str:
    """The sources hold the calls of earlier turns too, so the step names those that it is about."""
    calls = [call.printed for call in row.tool_calls]
    return "\n".join(calls) or "No tool was called for this answer."


def _step_json(step: str, step_spec: StepSpec, row: Row) -> Json:
    return {
        "name": step,
        "title": step_spec.title,
        "prompt": step_spec.prompt,
        "guidelines": _calls_in_words(row) if step_spec.needs_tools else step_spec.guidelines,
        "verdicts": list(step_spec.verdicts.items()),
        "list": list_name_of(step_spec),
        "evidence": step_spec.takes_evidence,
        "verdicts_with_kinds": verdicts_with_kinds(step_spec),
        "reference": step_spec.uses_reference,
    }


def _work_json(ledger: Ledger, turn: Turn, with_hints: bool) -> Json:
    """The person's own labels so far, in the shape in which the page sends them back."""
    chunks = range(len(ledger.row.contexts))
    return {
        "claim_version": ledger.state.claim_version,
        "reference_version": ledger.row.reference_version,
        Part.ANSWER: _claims_json(ledger, turn, Part.ANSWER, with_hints),
        Part.REFERENCE: _claims_json(ledger, turn, Part.REFERENCE, with_hints),
        "chunks": [_subject_json(ledger, turn, "chunks", chunk=chunk) for chunk in chunks],
        "row": [_subject_json(ledger, turn, "row")],
        "note": turn.note,
        "seconds": 0,
    }


def _suggestions_json(ledger: Ledger, work: Json, most: int | None) -> Json:
    """They stand beside the work, so that the page neither saves nor submits them."""
    suggester = Suggester(ledger)
    suggestions: Json = {}
    for part in Part:
        claims = [
            Wording(text=claim["text"], start=claim["start"], end=claim["end"])
            for claim in work[part][:most]
        ]
        suggestions[part] = suggester.as_json(part, claims)
    return suggestions


def _claims_json(ledger: Ledger, turn: Turn, part: Part, with_hints: bool) -> list[Json]:
    if all(ledger.catalogue.steps[step].part != part for step in ledger.asked_steps()):
        return []
    claims: Sequence[Claim | Wording] = ledger.current_claims(part)
    if not claims and part in ledger.unshaped_parts():
        claims = draft_wordings(ledger, part)
    entries = []
    for claim in claims:
        claim_id = claim.pk if isinstance(claim, Claim) else None
        entry = {
            "id": claim_id,
            "text": claim.text,
            "start": claim.start,
            "end": claim.end,
            "fragment": is_fragment(claim.text) and not _says_more_than_its_stretch(claim),
            "hint": _drafted_verdict(ledger, claim_id) if with_hints else None,
        }
        entries.append(entry | _subject_json(ledger, turn, part, claim_id))
    return entries


def _says_more_than_its_stretch(claim: Claim | Wording) -> bool:
    """Such a claim has its table's headers or its list's lead-in, which say what it is about."""
    if claim.start is None or claim.end is None:
        return False
    return len(claim.text) > claim.end - claim.start


def _subject_json(
    ledger: Ledger,
    turn: Turn,
    list_name: str,
    claim_id: int | None = None,
    chunk: int | None = None,
) -> Json:
    """The person's labels on one claim, chunk or row, and the steps that need none from them."""
    # Until its first submit, a check row or a row that needs nothing more is asked in full.
    is_asked_in_full = not turn.submits and (turn.is_check or not ledger.state.places)
    labels = {}
    spared = []
    for step in ledger.asked_steps():
        if list_name_of(ledger.catalogue.steps[step]) != list_name:
            continue
        item = Item(step, claim_id, chunk)
        theirs = [label for label in ledger.counted(item) if label.user_id == turn.user_id]
        if theirs:
            labels[step] = _verdict_json(theirs[0]) | {"note": theirs[0].note}
            if theirs[0].kinds:
                labels[step]["kinds"] = ledger.kind_names.present_names(theirs[0].kinds)
        elif not is_asked_in_full and not ledger.tally(item).missing:
            spared.append(step)
    return {"labels": labels, "spared": spared}


def _drafted_verdict(ledger: Ledger, claim_id: int | None) -> Json | None:
    if not ledger.dataset.assisted:
        return None
    labels = ledger.latest(Item(Step.SUPPORT, claim_id))
    drafted = [label for label in labels if label.origin == Origin.DRAFTED]
    return _verdict_json(max(drafted, key=lambda label: label.pk)) if drafted else None


def _verdict_json(label: Label) -> Json:
    return {"verdict": label.verdict, "evidence": label.evidence}
