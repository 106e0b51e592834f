"""Imports, undos, labels, revisions, exclusions and settings in any order: the counts add up."""

import json
import re
from collections import Counter
from html import unescape
from pathlib import Path

from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from labeling.annotation.labelling.queue import next_turn
from labeling.datasets.models import Dataset, Row
from tests.cast import CLAIMS, Person, filled, jsonl, row
from tests.labeling.expected_counts import ExportedRow, agreement_counts

ANSWERS = {"q1": CLAIMS[:2], "q2": CLAIMS[:2], "q3": CLAIMS[2:3], "silent": []}


def imported_row(key, version, verdict, tag, reference=None):
    """With a verdict, an expert has given it to every claim."""
    fields = {"answer": " ".join(ANSWERS[key]), "rag_version": version, "tags": {"batch": tag}}
    if reference:
        fields["reference"] = reference
    if verdict:
        labels = [{"annotator": "expert", "verdict": verdict}]
        fields["claims"] = [{"text": text, "labels": labels} for text in ANSWERS[key]]
    return row(key, **fields)


def name_of(line):
    return line["id"], line["rag_version"]


names = st.sampled_from(["ann", "bob"])
verdicts = st.sampled_from(["supported", "unsupported"])
places = st.integers(0, 7)
lines = st.builds(
    imported_row,
    key=st.sampled_from(list(ANSWERS)),
    version=st.sampled_from(["v1", "v2"]),
    verdict=st.sampled_from([None, None, None, "supported", "unsupported"]),
    tag=st.sampled_from(["first", "second"]),
    reference=st.sampled_from([None, "The limit is 12.", "The limit is 20."]),
)
files = st.lists(lines, min_size=1, max_size=4, unique_by=name_of)
choices = st.fixed_dictionaries(
    {"labels_per_row": st.sampled_from([2, 1]), "extra_steps": st.sampled_from([[], ["coverage"]])}
)
has_rows = precondition(lambda team: team.rows)


class Team(RuleBasedStateMachine):
    def __init__(self, command):
        super().__init__()
        self.command = command
        self.before = transaction.savepoint()
        self.dataset = Dataset.objects.create(name="support")
        self.lead = Person("lead", self.dataset, "lead")
        self.people = {name: Person(name, self.dataset) for name in ("ann", "bob")}
        self.open_pages = {}  # the sheet that each person is looking at
        self.submitted = {name: set() for name in self.people}
        self.rows = []

    def teardown(self):
        transaction.savepoint_rollback(self.before)

    def export(self):
        self.command("export", "support", "--format", "jsonl", "--out", "out.jsonl")
        return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]

    def imports(self):
        return self.command("imports", "support", "--json")["imports"]

    def row_ids(self):
        stored = Row.objects.of(self.dataset).values_list("key", "rag_version", "pk")
        return {(key, version): pk for key, version, pk in stored}

    def row_at(self, place):
        return self.row_ids()[self.rows[place % len(self.rows)].name]

    @initialize(file=files, chosen=choices)
    def begin(self, file, chosen):
        """In the middle of the work, so that few steps are enough to disturb it."""
        self.change_settings(chosen)
        self.import_file([imported_row(key, "v1", None, "first") for key in ANSWERS])
        self.label([("ann", "supported"), ("ann", "supported"), ("bob", "unsupported")])
        self.open_a_row("ann")
        self.open_a_row("bob")
        self.import_file(file)

    @rule(file=files)
    def import_file(self, file):
        Path("in.jsonl").write_text(jsonl(file))
        self.command("import", "in.jsonl", "--dataset", "support")

    @has_rows
    @rule()
    def undo_the_last_import(self):
        if len(self.imports()) > 1:
            self.command("undo-import", "support", "--force")
        # An id can be given out again, so nothing is remembered of the rows that are gone.
        remaining = set(self.row_ids().values())
        self.submitted = {name: ids & remaining for name, ids in self.submitted.items()}
        pages = self.open_pages.items()
        self.open_pages = {name: sheet for name, sheet in pages if sheet["row"] in remaining}

    @rule(file=files)
    def an_import_and_its_undo_leave_the_export_as_it_was(self, file):
        export, imports = self.export(), self.imports()
        self.import_file(file)
        if self.imports() != imports:  # an import that changes nothing is not listed
            self.command("undo-import", "support")
        assert self.export() == export

    @rule(name=names)
    def open_a_row(self, name):
        if sheet := self.people[name].sheet():
            self.open_pages[name] = sheet

    @rule(labellers=st.lists(st.tuples(names, verdicts), min_size=1, max_size=4))
    def label(self, labellers):
        """On the page that is open, however old it is, or else on the next row."""
        for name, verdict in labellers:
            person = self.people[name]
            if sheet := self.open_pages.pop(name, None) or person.sheet():
                coverage = "covered" if verdict == "supported" else "not_covered"
                work = filled(sheet, support=[verdict] * len(CLAIMS), coverage=[coverage])
                reply = person.send(sheet, "submit", work)
                assert reply.status_code == 200, reply.content
                self.submitted[name].add(sheet["row"])

    @has_rows
    @rule(place=places, claims=st.lists(st.sampled_from(CLAIMS), min_size=1, unique=True))
    def revise_claims(self, place, claims):
        path = f"rows/{self.row_at(place)}/revise/"
        assert self.lead.post(path, part="answer", claims="\n".join(claims)).status_code == 302

    @has_rows
    @rule(place=places)
    def exclude_or_include(self, place):
        action = "include" if self.rows[place % len(self.rows)].is_excluded else "exclude"
        reply = self.lead.post("rows/act/", action=action, text="Flawed", rows=[self.row_at(place)])
        assert reply.status_code == 302

    @rule(chosen=choices)
    def change_settings(self, chosen):
        reply = self.lead.post("settings/", **chosen, overlap_percent=100, check_percent=0)
        assert reply.status_code == 302
        self.chosen = chosen

    @invariant()
    def every_page_agrees_with_the_export(self):
        self.rows = [ExportedRow(line, self.chosen) for line in self.export()]
        self.check_rows_page()
        self.check_agreement_page()
        for name in self.people:
            self.check_home(name)
            self.check_next_row(name)

    def check_rows_page(self):
        shown = self.lead.get("rows/").context
        stages = {exported.name: exported.stage for exported in self.rows}
        listed = {(state.row.key, state.row.rag_version): state.stage for state in shown["page"]}
        assert listed == stages
        assert dict(shown["stages"]) == Counter(stages.values())

    def check_agreement_page(self):
        page = self.lead.get("agreement/")
        shown = page.context["agreement"]
        assert agreement_counts(self.rows) == {
            "labels": shown.labels,
            "claims": shown.claims,
            "disputed": shown.disputed,
            "rows": {annotator.name: annotator.rows for annotator in shown.annotators},
        }
        links = re.findall(r'href="([^"]*annotator=[^"]*)"', page.text)
        listed = [self.lead.client.get(unescape(link)).context["page"] for link in links]
        assert list(map(len, listed)) == [annotator.rows for annotator in shown.annotators]

    def check_home(self, name):
        (shown,) = self.people[name].client.get("/").context["datasets"]
        ids = self.row_ids()
        included = {ids[exported.name] for exported in self.rows if not exported.is_excluded}
        assert (shown["rows"], shown["excluded"]) == (len(self.rows), len(ids) - len(included))
        assert shown["progress"] == {
            "done": len(self.submitted[name] & included),
            "left": sum(exported.waits_for(name) for exported in self.rows),
        }

    def check_next_row(self, name):
        """No one holds a row that needs nothing, or goes without one that nobody else holds."""
        ids = self.row_ids()
        waiting = {ids[exported.name] for exported in self.rows if exported.waits_for(name)}
        with transaction.atomic():
            turn = next_turn(self.dataset, self.people[name].user)
            transaction.set_rollback(True)
        if turn:
            assert turn.row_id in waiting
        else:
            assert len(waiting) <= 1  # the other person may be holding it


def test_the_counts_add_up_after_any_step(command):
    quick = settings(
        max_examples=5, stateful_step_count=15, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Team(command), settings=quick)
