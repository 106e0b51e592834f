"""Keeps labels that were given against a row's chunks alone apart from those on all its sources.

The labels that count on a row were all given against the same texts, and `Row.chunks_only` says
which. Labels against the chunks alone on any other row are marked, and stay in its history.
"""

from labeling import sql
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import ClaimSet
from labeling.oracle.steps import Part

# Claim sets store this sentence and are recognised by it, so it must not be reworded.
_REOPENED = "To be labelled again, with the results of its tools as sources"


def steps_on_sources(ledger: Ledger) -> set[str]:
    steps = ledger.catalogue.steps
    return {step for step, spec in steps.items() if "chunks" in spec.judged_against}


def adopt_chunks_only(ledger: Ledger) -> None:
    """Lets labels that arrive for the chunks alone count, if nobody has begun on the row."""
    row = ledger.row
    if not row.has_tool_results or row.chunks_only or ledger.history or ledger.ratings:
        return
    if not row.turns.exists():
        row.chunks_only = True
        ledger.writes.update(row, "chunks_only")


def open_to_tool_results(ledger: Ledger, author: str) -> bool:
    """Makes the row's tools' results sources, so that it needs labels again. The caller saves.

    A row with imported ratings stays as it is, because nobody here can give those again.
    """
    row = ledger.row
    if not row.chunks_only or ledger.ratings:
        return False
    steps = steps_on_sources(ledger)
    row.labels.filter(step__in=steps).update(chunks_only=True)
    for label in ledger.history:
        label.chunks_only = label.step in steps
    row.chunks_only = False
    row.save(update_fields=["chunks_only"])
    ledger.state.is_check = False  # Its confirmed verdicts no longer count.
    # The new version tells a page that is still open, and its submit, that the row has changed.
    ledger.state.claim_version += 1
    version = ClaimSet(
        row=row,
        version=ledger.state.claim_version,
        part=Part.ANSWER,
        texts=[claim.text for claim in ledger.current_claims(Part.ANSWER)],
        author=author,
        reason=_REOPENED,
    )
    sql.insert([version])
    return True


def steps_shown_chunks_only(ledger: Ledger, claim_version: int) -> set[str]:
    """The steps for which a sheet of this version lacked sources that the row has now."""
    if not ledger.row.has_tool_results or claim_version == ledger.state.claim_version:
        return set()
    reopenings = ledger.row.claim_sets.filter(reason=_REOPENED).values_list("version", flat=True)
    is_older = any(version > claim_version for version in reopenings)
    return steps_on_sources(ledger) if is_older else set()
