"""Lists what stands beside the choice: the other pins, word overlap and a second person."""

from typing import NamedTuple

from evalapp.comparison.deciding.floor import has_floor
from evalapp.comparison.report.board import Board, Line
from evalapp.comparison.report.decision.next_steps import lets_unsupported_claims_pass
from evalapp.judging.pins.titles import plain_title
from evalapp.stats.decision import Standing
from evalapp.stats.figure import Figure

# The order of this table is also the order of the list.
_REMARKS = {
    Standing.CHOSEN: "Chosen",
    Standing.LEVEL: "No better, and no cheaper",
    Standing.DEARER: "No better, and dearer",
    Standing.WORSE: "Further from your aims",
    Standing.TOO_FEW_SCORES: "Has too few scores",
}


class Other(NamedTuple):
    name: str
    auc: Figure
    remark: str
    judge: str = ""
    cure: str = ""  # the spec of the same metric with a stricter formula


def list_pins(board: Board) -> list[Other]:
    """The chosen pin is first."""
    contenders = board.figures.decision.contenders

    def order(line: Line) -> tuple[int, float]:
        contender = contenders[line.number]
        return list(_REMARKS).index(contender.standing), -(contender.auc.value or 0)

    others = []
    for line in sorted(board.lines, key=order):
        contender = contenders[line.number]
        title = plain_title(line.pin, board.dataset.pk)
        other = Other(title.metric, contender.auc, _REMARKS[contender.standing], title.judge)
        if contender.standing == Standing.WORSE and lets_unsupported_claims_pass(board, line):
            other = other._replace(remark="Lets unsupported claims pass", cure=line.cure)
        others.append(other)
    return others


def list_yardsticks(board: Board) -> list[Other]:
    decision = board.figures.decision
    second_person = Other("A second person", decision.second_person, "Within reach")
    if not has_floor(board.figures.oracle):
        return [second_person]
    return [Other("Word overlap, no judge", decision.word_overlap, "The floor"), second_person]
