"""Has the rows on which the pins disagree labelled first, since those tell the pins apart."""

import numpy as np

from evalapp.comparison.analysis.sections.ranking import APART
from evalapp.comparison.report.board import Board
from evalapp.comparison.report.queue import ReviewQueue
from evalapp.stats.tolerance import DECIMALS
from labeling.annotation.labelling.queue import set_priority
from labeling.annotation.models import RowState, Stage


def put_disagreements_first(board: Board) -> int:
    """Returns how many waiting rows have pins that are `APART` or more apart."""
    states = RowState.objects.of(board.dataset)
    waiting = states.filter(stage=Stage.WAITING).values_list("pk", flat=True)
    is_apart = ReviewQueue(board, {}).spread.round(DECIMALS) >= APART
    apart = np.intersect1d(board.grid.rows[is_apart], list(waiting)).astype(int).tolist()
    set_priority(board.dataset, apart)
    return len(apart)
