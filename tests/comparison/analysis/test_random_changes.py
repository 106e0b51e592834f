"""After changes in a random order, the stored results say what new ones would."""

import random
from contextlib import suppress
from itertools import count

import pytest
from django.db import transaction
from django.utils import timezone

from evalapp.comparison.analysis.agreement import current_agreement
from evalapp.comparison.analysis.tables import blocks
from evalapp.comparison.deciding.aims import set_aims
from evalapp.comparison.declines.phrases import change_phrases
from evalapp.comparison.disagreements.deciding import differences_of, record_review
from evalapp.comparison.loading.bad_answers import define_bad
from evalapp.comparison.loading.pin_settings import change_setting
from evalapp.comparison.models import Cache, Memo
from evalapp.comparison.scope import Scope
from evalapp.comparison.trials import calibration
from evalapp.dataset_home.counts import count_rows
from evalapp.files.imports.undoing import imports_of, undo
from evalapp.judging.models import Pin
from evalapp.production.models import Trace
from evalapp.stats.aims import Aims
from evalapp.stats.thresholds import Error
from labeling.annotation.labelling import queue
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.labels.ledger import load_one
from labeling.annotation.leading import actions
from labeling.datasets.models import Row
from labeling.errors import InputError
from labeling.oracle.steps import Part
from tests.cast import CLAIMS, Person, configure, dataset_of, import_rows, labelled, row
from tests.comparison.rows import S, U, report_of, scored

SCOPES = [{}, {"blind": True}, {"ratings": True}, {"slice": "length:short"}]
KEYS = [str(number) for number in range(12)]  # The dataset begins with the first eight.


class Team:
    """Each method whose name starts with `change_` does one thing that a user can do."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        rows = [scored(n, [1, 0.5, 1, None][n % 4], x=n / 8, y=1 - n % 2) for n in range(8)]
        self.dataset = dataset_of(*rows, labels_per_row=2)
        self.lead = Person("lead", self.dataset, "lead")
        self.people = [self.lead, Person("ann", self.dataset), Person("bob", self.dataset)]

    def pick(self, *options):
        return self.random.choice(options)

    def any_row(self):
        return self.pick(*Row.objects.of(self.dataset).order_by("pk").values_list("pk", flat=True))

    def any_pin(self):
        return self.pick(*Pin.objects.order_by("pk"))

    def verdicts(self):
        return self.random.choices([S, S, U], k=4)

    def change_by_labelling(self):
        person = self.pick(*self.people)
        queue.assign(self.dataset, [row_id := self.any_row()], person.user)
        if (page := person.get(f"label/{row_id}/")).status_code == 200:
            with suppress(AssertionError):  # The row may be closed, or ask for more steps.
                person.label(self.verdicts(), page.context["start"]["sheet"], rating=["3"])

    def change_by_taking_a_row(self):
        self.pick(*self.people).get("label/")

    def change_by_deciding(self):
        ledger = load_one(self.dataset, self.any_row())
        if self.pick(True, False):
            saw_scores(self.lead.user, [ledger.row.pk])
        for item in ledger.items("support")[:2]:
            actions.decide(self.dataset, self.lead.user, ledger.row.pk, item, self.pick(S, U), "So")

    def change_claims(self):
        texts = self.random.sample(CLAIMS, 3)
        actions.revise(self.dataset, self.lead.user, self.any_row(), Part.ANSWER, texts, "Better")

    def change_a_reference(self):
        reference = self.pick("It is 12.", "It is 13.")
        actions.correct_reference(self.dataset, self.lead.user, [self.any_row()], reference)

    def change_what_is_excluded(self):
        actions.include(self.dataset, self.lead.user, [self.any_row(), self.any_row()])
        actions.exclude(self.dataset, self.lead.user, [self.any_row()], "Flawed")

    def change_the_queue(self):
        self.pick(queue.hold_back, queue.release_held)(self.dataset.pk, [self.any_row()])
        queue.set_priority(self.dataset, [self.any_row()], self.pick(0, 1))
        actions.make_checks(self.dataset, self.lead.user, [self.any_row()])

    def change_by_importing_labels(self):
        given = labelled(self.pick(*KEYS), {self.pick("a1", "a2"): self.verdicts()})
        import_rows([given | self.pick({}, {"rag_version": "v2"})])

    def change_by_importing_scores(self):
        import_rows([scored(self.pick(*KEYS), None, **{self.pick("x", "z"): self.random.random()})])

    def change_by_importing_ratings(self):
        rating = {"metric": "faithfulness", "value": self.pick(0, 0.5, 1)}
        ratings = [rating | {"annotator": self.pick("r1", "r2")}]
        import_rows([row(key, human_scores=ratings) for key in self.random.sample(KEYS, 3)])

    def change_by_importing_fields(self):
        fields = self.pick(
            {"tags": {"lang": self.pick("en", "nb")}},
            {"reference": "It is 14."},
            {"claims": [{"text": text} for text in CLAIMS[:2]]},
        )
        import_rows([row(self.pick(*KEYS), **fields)])

    def change_by_undoing(self):
        if later := imports_of(self.dataset)[:-1]:
            undo(self.pick(*later).of, force=True)

    def change_by_reviewing(self):
        row_id = self.any_row()
        for difference in differences_of(self.dataset, row_id, None)[:1]:
            right = self.pick("oracle", "both")
            record_review(self.dataset, self.lead.user, row_id, difference.key, right)

    def change_a_weight(self):
        Trace.objects.create(
            dataset=self.dataset,
            row_id=self.any_row(),
            trace_id=next(self.numbers),
            started=timezone.now(),
            spans=1,
            chance=0.25,
        )

    def change_a_pin(self):
        setting = self.pick(
            {"is_hidden": True},
            {"is_hidden": False},
            {"direction": "lower"},
            {"direction": "higher"},
        )
        change_setting(self.dataset, self.any_pin(), **setting)

    def change_a_threshold(self):
        line = calibration.line_of(self.dataset, self.any_pin(), Scope(**self.pick(*SCOPES)))
        calibration.save(line, calibration.propose(line, Error.GOOD_BLOCKED, 0.9), "lead")

    def change_the_rules(self):
        self.pick(
            lambda: set_aims(self.dataset, Aims(self.pick(0.5, 0.7), 0.25)),
            lambda: define_bad(self.dataset, self.pick("under", "unsupported"), 0.6),
            lambda: change_phrases(self.dataset, [CLAIMS[0]], []),
        )()

    def change_the_settings(self):
        steps = self.pick([], ["rating"])
        configure(self.dataset, labels_per_row=self.pick(1, 2), extra_steps=steps)

    def outputs(self, scope):
        agreement = current_agreement(self.dataset, "support")
        return report_of(self.dataset, **scope), agreement, count_rows(self.dataset)


CHANGES = [name for name in vars(Team) if name.startswith("change_")]


def check(team, changes, scopes):
    for name in changes:
        with suppress(InputError):
            getattr(team, name)()
        team.dataset.refresh_from_db()
        for scope in scopes:
            stored = team.outputs(scope)
            with transaction.atomic():
                Cache.objects.all().delete()
                Memo.objects.all().delete()
                assert stored == team.outputs(scope), (name, scope)
                transaction.set_rollback(True)  # The next change meets the older results.


@pytest.mark.django_db
def test_stored_results_are_those_of_a_new_analysis(monkeypatch):
    monkeypatch.setattr(blocks, "ROWS_IN_A_BLOCK", 6)
    team = Team(seed=1)
    check(team, team.random.sample(CHANGES, len(CHANGES)), [{}])
