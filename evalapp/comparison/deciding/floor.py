"""How well counting shared words tells bad answers from good ones. A judge has to beat that."""

import numpy as np

from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.oracles import is_own_question
from evalapp.stats.auc import auc
from evalapp.stats.figure import Figure, Ints
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row
from labeling.oracle.formulas import Oracle, rated
from labeling.text.overlap import words_with_marks

# These ask about calls, about the user's wish or about noise, and not whether a text backs another.
_WITHOUT_FLOOR = (
    Oracle.TOOL_CALLS,
    Oracle.TOOL_CHOICE,
    Oracle.TOOL_ARGUMENTS,
    Oracle.GOAL_REACHED,
    Oracle.TURN_RELEVANCY,
    Oracle.NOISE_RESISTANCE,
)


def has_floor(oracle: str) -> bool:
    return not (is_own_question(oracle) or oracle in _WITHOUT_FLOOR)


def word_overlap_auc(grid: Grid, oracle: str, places: Ints) -> Figure:
    """The AUC on the rows at these places of the grid."""
    if not has_floor(oracle):
        return Figure(None, 0, why="shared words say nothing of this question")
    overlaps = np.full(len(grid.rows), np.nan)
    rows = Row.objects.defer("tags", "expected_tools")
    for batch in in_batches(grid.rows[places].tolist()):
        loaded = list(rows.filter(pk__in=batch))
        overlaps[grid.places(row.pk for row in loaded)] = [
            share_of_words_found(*_texts_to_compare(row, oracle)) for row in loaded
        ]
    return auc(grid.questions, overlaps, grid.bad)


def share_of_words_found(text: str, source: str) -> float:
    """The share of the text's different words that the source has. NaN if either has none."""
    wanted, offered = words_with_marks(text), words_with_marks(source)
    return len(wanted & offered) / len(wanted) if wanted and offered else np.nan


def _texts_to_compare(row: Row, oracle: str) -> tuple[str, str]:
    """The text that this oracle asks about, and the one that should back it."""
    asked = oracle.removeprefix(rated(""))
    if asked == Oracle.CONTEXT_PRECISION:
        return row.question, " ".join(row.contexts[:1])
    if asked == Oracle.CONTEXT_RECALL:
        return row.reference, " ".join(row.source_texts)
    if asked == Oracle.FACTUAL_CORRECTNESS:
        return row.answer, row.reference
    return row.answer, " ".join(row.source_texts)
