"""The search: from the jobs that have ended, it decides what an alignment does next.

Deciding can take long, so it holds no transaction. It gives a move, which the job then stores.
"""

from collections.abc import Callable, Iterable
from functools import partial

from evalapp.aligning import testing
from evalapp.aligning.drafting import Drafter
from evalapp.aligning.marking import mark
from evalapp.aligning.models import PROVIDERS_FAULTS, Alignment, Candidate, Part, judges_claims
from evalapp.aligning.tuners.base import Change, Lesson
from evalapp.aligning.tuners.choosing import tuner_for
from evalapp.comparison.loading.pin_settings import read_alike
from evalapp.judging.models import Job
from evalapp.judging.outcomes import CannotRun
from evalapp.judging.pins.defining import Choice, define, stored_pin
from evalapp.judging.pins.prompts import spec_reading_like
from evalapp.judging.pins.successors import successor
from labeling.errors import InputError
from labeling.text.storable import Json, digest

Move = Callable[[], None]
Stage = Alignment.Stage


class Search:
    def __init__(self, alignment: Alignment, drafter: Drafter) -> None:
        self._alignment = alignment
        self._jobs = alignment.run.jobs.exclude(pin=None)
        self._tuner = tuner_for(alignment.original)
        self._tried = list(alignment.candidates.select_related("pin"))
        self._original = self._tried[0]
        self._lesson = Lesson(
            alignment, self._tuner, _choice_of(alignment), self._tried, drafter, alignment.warnings
        )

    def decide(self) -> Move:
        """A move changes the alignment, and the caller saves it in the same transaction."""
        # Resuming a run can put failed jobs back in the queue beside this one.
        if self._jobs.exclude(state=Job.State.DONE).exists():
            return partial(self._add_jobs, Stage(self._alignment.stage), [])
        if self._jobs.filter(outcome__in=PROVIDERS_FAULTS, resumed=False).exists():
            return self._try_faults_again
        return self._choose() if self._alignment.winner is None else self._test()

    def _choose(self) -> Move:
        lesson = self._lesson
        if jobs := self._missing(self._original, self._rows(Part.TEACH, Part.COMPARE)):
            return partial(self._add_jobs, Stage.ORIGINAL, jobs)
        compared = self._rows(Part.COMPARE)
        if jobs := [job for tried in self._tried for job in self._missing(tried, compared)]:
            return partial(self._add_jobs, Stage.CANDIDATES, jobs)
        for candidate in self._tried:
            if not candidate.is_marked:
                mark(candidate, self._original, self._tuner.passes)
        if changes := self._new_changes():
            return partial(self._add_candidates, changes)
        if lesson.best is self._original:
            return partial(self._conclude, None, None)
        # What the best gets wrong of these rows is shown to the lead, and may teach it more.
        mistaken = {entry.row.row_id for entry in lesson.judged(self._original) if entry.is_mistake}
        if jobs := self._missing(lesson.best, mistaken):
            return partial(self._add_jobs, Stage.CANDIDATES, jobs)
        return partial(self._begin_test, lesson.best)

    def _test(self) -> Move:
        winner = next(tried for tried in self._tried if tried.pin == self._alignment.winner)
        # The original goes first, since DeepEval's winner is given the truths that it has found.
        for candidate in (self._original, winner):
            if jobs := self._missing(candidate, self._rows(Part.TEST)):
                return partial(self._add_jobs, Stage.TEST, jobs)
        test = testing.run_test(self._original, winner, self._tuner.passes)
        return partial(self._conclude, test, testing.costs_of_a_thousand(winner))

    def _new_changes(self) -> list[Change]:
        known = {candidate.pin.digest for candidate in self._tried}
        proposed = self._tuner.propose(self._lesson)
        by_digest = {digest(define(change.choice)): change for change in proposed}
        return [change for pin_digest, change in by_digest.items() if pin_digest not in known]

    def _rows(self, *parts: Part) -> set[int]:
        return set(self._alignment.rows.filter(part__in=parts).values_list("row", flat=True))

    def _missing(self, candidate: Candidate, row_ids: set[int]) -> list[Job]:
        pin = candidate.pin_to_ask
        given = set(self._jobs.filter(pin=pin).values_list("row", flat=True))
        return [
            Job(run=self._alignment.run, row_id=row_id, pin=pin, gold=judges_claims(pin))
            for row_id in sorted(row_ids - given)
        ]

    def _add_jobs(self, stage: Stage, jobs: Iterable[Job]) -> None:
        self._alignment.stage = stage
        Job.objects.bulk_create(jobs, batch_size=500)

    def _try_faults_again(self) -> None:
        faulty = self._jobs.filter(outcome__in=PROVIDERS_FAULTS, resumed=False)
        faulty.update(state=Job.State.QUEUED, outcome="", resumed=True)

    def _add_candidates(self, changes: list[Change]) -> None:
        alignment = self._alignment
        alignment.stage = Stage.CANDIDATES
        for change in changes:
            # Only the winner gets a spec, and with it a numbered version of its prompts.
            pin = stored_pin(define(change.choice), "", change.choice.judge.name)
            alignment.run.pins.add(pin)
            alignment.candidates.create(
                pin=pin,
                title=change.title,
                added=change.added,
                reads_original=change.reads_original,
            )

    def _begin_test(self, winner: Candidate) -> None:
        self._alignment.stage = Stage.TEST
        testing.take_look(self._alignment, winner.pin)

    def _conclude(self, test: Json | None, costs: Json | None) -> None:
        alignment = self._alignment
        alignment.test = test
        alignment.costs = costs
        alignment.verdict = testing.verdict_of(test)
        alignment.run.pins.set([alignment.original])
        if winner := alignment.winner:
            author = str(alignment.run.started_by or "evalapp align")
            spec = self._tuner.publish(alignment.dataset, winner, author)
            alignment.spec = spec_reading_like(alignment.dataset, winner, spec)
            stored_pin(winner.definition, alignment.spec, winner.judge)
            alignment.run.pins.add(winner)
            read_alike(alignment.dataset, alignment.original, winner)


def _choice_of(alignment: Alignment) -> Choice:
    try:
        choice, changes = successor(alignment.dataset, alignment.original, alignment.run.judge.name)
    except InputError as error:
        raise CannotRun(str(error)) from error
    if changes:
        raise CannotRun(
            f"The judge has changed since pin {alignment.original.short} was made: "
            f"{'; '.join(changes)}. Change it back, or score with it and improve the new pin."
        )
    return choice
