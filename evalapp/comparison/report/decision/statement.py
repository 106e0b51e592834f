"""States one oracle's decision: what to use, how often it is wrong, and what to know about that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from evalapp.comparison.deciding.aims import describe_aims
from evalapp.comparison.deciding.figures import COSTED_ANSWERS, DecisionFigures
from evalapp.comparison.models import Signature
from evalapp.comparison.report.board import Board, Line
from evalapp.comparison.report.cautions import Caution, cautions_about_decision
from evalapp.comparison.report.decision.next_steps import NextStep, next_step
from evalapp.comparison.report.gate_plan import GatePlan, gate_command, plan_gate, stored_plan
from evalapp.comparison.report.wording import rates_in_words
from evalapp.filters import exact, money
from evalapp.judging.pins.titles import plain_title, title_of_pin
from evalapp.snapshots.reading import shown_snapshot
from evalapp.stats.decision import State
from evalapp.stats.direction import Direction
from labeling.oracle.formulas import is_rated
from labeling.text.plurals import counted
from labeling.text.storable import digest

STATE_WORDS = {
    State.USE: "Ready to gate",
    State.MORE_LABELS: "Too early to tell",
    State.NONE_GOOD_ENOUGH: "Not good enough",
}
_OPENINGS = {
    State.USE: "Use ",
    State.MORE_LABELS: "The best so far is ",
    State.NONE_GOOD_ENOUGH: "The best on offer is ",
}


class Phrase(NamedTuple):
    text: str
    is_stressed: bool = False


@dataclass
class Decision:
    board: Board

    @property
    def figures(self) -> DecisionFigures:
        return self.board.figures.decision

    @cached_property
    def line(self) -> Line | None:
        """The chosen pin's line."""
        return self.board.line(self.figures.pin or "")

    @property
    def question(self) -> str:
        return self.board.figures.question

    @property
    def state_words(self) -> str:
        return STATE_WORDS[self.figures.state]

    @cached_property
    def phrases(self) -> list[Phrase]:
        """The headline, in parts that a page can stress."""
        line, threshold = self.line, self.figures.threshold
        if line is None or threshold is None:
            return [Phrase(self._why_no_choice())]
        title = plain_title(line.pin, self.board.dataset.pk)
        phrases = [Phrase(_OPENINGS[self.figures.state]), Phrase(title.metric, is_stressed=True)]
        if title.judge:
            phrases += [Phrase(" with the judge "), Phrase(title.judge, is_stressed=True)]
        verb = ", and block" if self.figures.state == State.USE else ", blocking"
        side = "under" if line.direction == Direction.HIGHER else "over"
        return [
            *phrases,
            Phrase(f"{verb} answers {side} "),
            Phrase(exact(threshold), is_stressed=True),
            Phrase("."),
        ]

    @property
    def headline(self) -> str:
        return "".join(phrase.text for phrase in self.phrases)

    @property
    def cost(self) -> float | None:
        """What the chosen pin costs for COSTED_ANSWERS answers."""
        return self.figures.contenders[self.line.number].cost if self.line else None

    @property
    def scope_words(self) -> str:
        """Leaves out the snapshot, which each output names once at its top."""
        return replace(self.board.analysis.scope, snapshot="").words

    @property
    def basis(self) -> str:
        labels = self.whose_labels
        if self.scope_words:
            labels += f" ({self.scope_words})"
        return (
            f"Measured against {labels} on questions that had no say in this choice. "
            f"A bad answer is {self.board.figures.bad_answer}."
        )

    @cached_property
    def next_step(self) -> NextStep:
        return next_step(self.board, self.line)

    @cached_property
    def cautions_with_topics(self) -> list[Caution]:
        if (line := self.line) is None:
            return []
        titled = replace(line.figures, name=title_of_pin(line.pin, self.board.dataset))
        return list(cautions_about_decision(self.board.figures, titled, line.pin))

    @property
    def cautions(self) -> list[str]:
        return [caution.sentence for caution in self.cautions_with_topics]

    @property
    def whose_labels(self) -> str:
        if is_rated(self.board.figures.oracle):
            return "imported ratings"
        return "a model's labels" if self.board.dataset.model_labelled else "people's labels"

    @cached_property
    def signature(self) -> Signature | None:
        """The signature under just this decision. In a snapshot, only the one that took it."""
        dataset, oracle = self.board.dataset, self.board.figures.oracle
        if snapshot := shown_snapshot():
            return Signature.objects.filter(snapshot=snapshot, fingerprint=self.fingerprint).first()
        latest = Signature.latest_of(dataset, oracle)
        if latest is None or latest.fingerprint != self.fingerprint or latest.is_superseded:
            return None
        # Its gate refuses a stale threshold, and only signing again renews that.
        return None if self.line and self.line.staleness else latest

    @cached_property
    def gate(self) -> str | None:
        """A decision that is not ready to gate gives a command only once someone has signed it."""
        line, threshold = self.line, self.figures.threshold
        if line is None or threshold is None:
            return None
        if self.figures.state != State.USE and not self.signature:
            return None
        if (plan := self._gate_plan(line, threshold)) is None:
            return None
        dataset = self.board.dataset
        return gate_command(dataset, line.pin, line.direction, f"{threshold:g}", plan) or None

    @property
    def fingerprint(self) -> str:
        """It changes with anything that a signature vouches for."""
        figures, oracle = self.figures, self.board.figures
        scope = self.board.analysis.scope
        rates = [(rate.count, rate.n) for rate in (figures.bad_caught, figures.good_blocked)]
        choice = figures.state, figures.pin, figures.threshold, figures.failed
        aims = figures.aims.catch, figures.aims.block
        rows = scope.rag_version, scope.slice, scope.blind
        return digest(oracle.oracle, oracle.bad_answer, choice, rates, aims, rows)

    @property
    def statement(self) -> list[str]:
        """What a signature vouches for, with the headline first."""
        if self.line is None:
            return [self.headline]
        figures = self.figures
        sentences = [
            self.headline,
            f"It {rates_in_words(figures.bad_caught, figures.good_blocked)}.",
            f"The aims are to {describe_aims(figures.aims)}.",
            " ".join(self._cost_and_missing_rows()),
            self.basis,
            " ".join(self.cautions),
        ]
        return list(filter(None, sentences))

    def as_lines(self) -> Iterator[str]:
        """The decision as at most nine lines of text."""
        yield f"{self.question} {self.state_words}."
        yield from self.statement
        if signed := self.signature:
            when = f"{signed.created:%Y-%m-%d}"
            yield f"Signed by {signed.author} on {when}, on the snapshot {signed.snapshot}."
        else:
            yield self.next_step.words
        if self.gate:
            yield self.gate

    def _gate_plan(self, line: Line, threshold: float) -> GatePlan | None:
        """Rows that came after a signature must not loosen the gate that was signed."""
        # A snapshot is older than the threshold that its signing saved, and gives the same plan.
        if self.signature and not shown_snapshot():
            return stored_plan(self.signature.calibration)
        planned = plan_gate(line, threshold)
        return planned[0] if planned else None

    def _cost_and_missing_rows(self) -> Iterator[str]:
        if self.line and self.line.pin.is_external:
            yield "Its scores were imported, so evalapp cannot score new answers with it."
        elif self.cost is None:
            yield "Its cost is not known."
        else:
            yield f"It costs {money(self.cost)} for {COSTED_ANSWERS:,} answers."
        if failed := self.figures.failed:
            yield f"The judge failed on {counted(failed, 'more answer')}."
        if not_judged := self.figures.not_judged:
            yield f"It had nothing to judge in {counted(not_judged, 'more answer')}."

    def _why_no_choice(self) -> str:
        if outdated := self.board.why_outdated:
            return f"This metric {outdated}."
        if self.board.figures.is_unpaired:
            return "No labels are known to ask what this metric asks."
        if not self.board.lines and self.board.own_question:
            return "No metric answers this question yet."
        if not self.board.lines:
            return "No metric has scored these rows yet."
        return "No metric has scored enough labelled answers, both good and bad, to be chosen."
