"""Says which kind of error is the commonest, and gives all the counts as JSON."""

from collections.abc import Iterator

from evalapp.comparison.kinds.counting import Group, KindCounts
from evalapp.comparison.kinds.misses import KindMisses, Missed
from evalapp.comparison.report.document import Report
from labeling.annotation.leading.renaming import list_kinds
from labeling.text.plurals import counted
from labeling.text.storable import Json

_MOST_NAMED = 3


def commonest_kind(counts: KindCounts) -> str:
    labelled = counted(len(counts.labelled.rows), "labelled answer")
    without_kind = len(counts.without_kind.rows)
    if not counts.labelled.rows:
        return "No answer has all its labels yet, so there are no kinds of error to count."
    if not counts.kinds:
        verb = "is" if without_kind == 1 else "are"
        return f"No answer has a kind of error yet. Of {labelled}, {without_kind:,} {verb} bad."
    most = len(counts.kinds[0].rows)
    commonest = [group for group in counts.kinds if len(group.rows) == most]
    names = [f"“{group.title}”" for group in commonest]
    totals = {len(counts.among(group)) for group in commonest}
    if len(totals) == 1:
        share = f"{most:,} of {counted(totals.pop(), 'labelled answer')}"
    else:
        share = counted(most, "answer")
    if len(names) == 1:
        sentence = f"The commonest kind of error is {names[0]}, in {share}."
    else:
        if len(names) > _MOST_NAMED:
            names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1:,} others"]
        listed = f"{', '.join(names[:-1])} and {names[-1]}"
        sentence = f"The commonest kinds of error are {listed}, each in {share}."
    if without_kind:
        verb = "has" if without_kind == 1 else "have"
        sentence += f" {counted(without_kind, 'bad answer')} {verb} no kind."
    return sentence


def cautions_about_counts(counts: KindCounts, disputes: int) -> Iterator[str]:
    if counts.covers_several_questions:
        yield (
            "The counts cover every question that people answer. A kind is counted among the "
            "answers that were labelled on its question."
        )
    if picked := counts.outside_sample:
        yield (
            f"The counts include {counted(picked, 'answer')} outside the random sample, so their "
            "shares may not hold for the other rows."
        )
    if disputes:
        yield f"Kinds count once their verdict is settled. Open disputes: {disputes:,}."


def kinds_json(report: Report) -> tuple[Json, set[int]]:
    """The counts for the pins of every oracle, and the rows whose scores they give away."""
    counts = KindCounts(report.dataset, report.analysis)
    groups = {group.title: group for group in counts.kinds}
    listed = {kind.name: kind for kind in list_kinds(report.dataset)}
    kinds = [
        {
            "name": name,
            "earlier_names": counts.names.earlier_names(name),
            "labels": listed[name].labels if name in listed else 0,
            **_counts_json(counts, groups.get(name)),
        }
        for name in dict.fromkeys([*groups, *listed])
    ]
    boards = [board for board in report.boards if not board.figures.is_unpaired]
    of_oracles = [KindMisses(counts, board) for board in boards]
    document = {
        "dataset": report.dataset.name,
        "model_labelled": report.dataset.model_labelled,
        "summary": commonest_kind(counts),
        "cautions": list(cautions_about_counts(counts, report.analysis.figures.disputes)),
        "labelled": _counts_json(counts, counts.labelled),
        "kinds": kinds,
        "without_kind": _counts_json(counts, counts.without_kind),
        "pins": [pin for misses in of_oracles for pin in _pins_json(misses)],
    }
    return document, {row_id for misses in of_oracles for row_id in misses.rows_given_away}


def _counts_json(counts: KindCounts, group: Group | None) -> Json:
    rows = group.rows if group else frozenset()
    among = counts.among(group or counts.labelled)
    versions = [
        {
            "rag_version": version or None,
            "answers": len(rows & labelled),
            "n": len(among & labelled),
        }
        for version, labelled in counts.versions.items()
    ]
    return {"answers": len(rows), "versions": versions}


def _pins_json(misses: KindMisses) -> Iterator[Json]:
    for pin in misses.pins:
        cells = {
            group.key: _missed_json(cell)
            for group, of_pins in misses.table
            for cell in of_pins
            if cell.pin is pin
        }
        *kinds, without_kind, all_bad = misses.groups
        yield {
            "pin": pin.line.pin.short,
            "name": pin.line.name,
            "oracle": misses.board.figures.oracle,
            "threshold": pin.threshold,
            "threshold_is_saved": pin.is_saved,
            "kinds": [{"name": group.title, **cells[group.key]} for group in kinds if cells],
            "without_kind": cells.get(without_kind.key),
            "all_bad": cells.get(all_bad.key),
        }


def _missed_json(cell: Missed) -> Json:
    return {
        "missed": len(cell.missed),
        "n": len(cell.judged),
        "interval": cell.share.interval,
        "failed": len(cell.failed),
        "unscored": len(cell.unscored),
    }
