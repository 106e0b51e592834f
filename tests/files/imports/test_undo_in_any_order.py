"""Imports of every kind, mixed with undos in any order, compared by what the export says."""

import json
from contextlib import contextmanager

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.files.imports.undoing import undo
from evalapp.files.models import JournalEntry
from labeling.accounts.people import add_user
from labeling.annotation.labelling import queue
from labeling.annotation.labels.ledger import load_one
from labeling.annotation.leading import actions
from labeling.datasets.models import Import, Row
from labeling.oracle.steps import Part, Step
from tests.cast import configure, import_rows
from tests.files.exported import export

pytestmark = pytest.mark.django_db
SENTENCES = ["The limit is 12.", "It resets daily."]
VERDICTS = st.sampled_from(["supported", "unsupported"])


def claims(texts, annotators):
    label = st.fixed_dictionaries({"annotator": annotators, "verdict": VERDICTS})
    labels = st.lists(label, max_size=2)
    listed = [st.fixed_dictionaries({"text": st.just(text), "labels": labels}) for text in texts]
    return st.tuples(*listed).map(list)


@st.composite
def rows(draw, claim_sets):
    key = draw(st.sampled_from(["q1", "q1", "q2"]))
    annotators, values = st.sampled_from(["a1", "a2"]), st.sampled_from([0.25, 0.75])
    score = {"name": st.just("x"), "metric": st.just("faithfulness"), "value": values}
    rating = {"annotator": annotators, "metric": st.just("faithfulness"), "value": values}
    optional = {
        "reference": st.sampled_from(["Twelve.", "Twenty.", "Ten."]),
        "tags": st.dictionaries(st.sampled_from(["lang", "topic"]), st.sampled_from("ab")),
        "claims": st.sampled_from(claim_sets).flatmap(lambda texts: claims(texts, annotators)),
        "external_scores": st.lists(st.fixed_dictionaries(score), max_size=1),
        "human_scores": st.lists(st.fixed_dictionaries(rating), max_size=1),
    }
    row = draw(st.fixed_dictionaries({}, optional=optional))
    if "reference" in row and draw(st.booleans()):
        row["reference_claims"] = draw(claims([row["reference"]], annotators))
    text = {"question": f"{key}?", "contexts": ["12 a day."], "answer": " ".join(SENTENCES)}
    return {"id": key, "rag_version": draw(st.sampled_from(["v1", "v2"])), **text, **row}


def files(*claim_sets):
    def identity(row):
        return row["id"], row["rag_version"]

    return st.lists(rows(claim_sets), min_size=1, max_size=3, unique_by=identity)


ANY_FILE = files(SENTENCES, SENTENCES[:1], ["Twelve a day."])


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def take_back(imported):
    undo(Import.objects.get(pk=imported.number), force=True)


def lead_works(dataset, lead, action, place):
    stored = list(Row.objects.of(dataset).order_by("pk"))
    if not stored:
        return
    row = stored[place % len(stored)]
    items = load_one(dataset, row.pk).items(Step.SUPPORT)
    if action == "decide" and items:
        actions.decide(dataset, lead, row.pk, items[0], "unsupported", "A reason")
    elif action == "revise":
        actions.revise(dataset, lead, row.pk, Part.ANSWER, SENTENCES[::-1], "A reason")
    elif action == "correct":
        actions.correct_reference(dataset, lead, [row.pk], "Corrected.")
    elif action == "exclude":
        actions.exclude(dataset, lead, [row.pk], "A reason")
    elif action == "open":
        queue.next_turn(dataset, lead)
    elif action == "ask":
        configure(dataset, extra_steps=[] if dataset.extra_steps else ["recall"])


STEPS = st.one_of(
    st.tuples(st.just("import"), ANY_FILE),
    st.tuples(
        st.sampled_from(["undo", "decide", "revise", "correct", "exclude", "open", "ask"]),
        st.integers(0, 5),
    ),
)


@settings(max_examples=15)
@given(first=ANY_FILE, history=st.lists(STEPS, max_size=6), last=ANY_FILE, picked=st.booleans())
def test_after_any_history_an_import_and_its_undo_leave_the_export_as_it_was(
    first, history, last, picked
):
    with rolled_back():
        standing, lead = [import_rows(first)], add_user("lead", "lead")
        dataset = standing[0].dataset
        for action, argument in history:
            if action == "import":
                standing.append(import_rows(argument))
            elif action != "undo":
                lead_works(dataset, lead, action, argument)
            elif standing:
                take_back(standing.pop(argument % len(standing)))
        before = export(dataset)
        take_back(import_rows(last, picked=picked))
        assert export(dataset) == before


@settings(max_examples=15)
@given(first=ANY_FILE, later=st.lists(ANY_FILE, min_size=2, max_size=4), order=st.randoms())
def test_undoing_all_later_imports_in_any_order_leaves_the_export_as_it_was(first, later, order):
    with rolled_back():
        dataset = import_rows(first).dataset
        before = export(dataset)
        imports = [import_rows(file) for file in later]
        order.shuffle(imports)
        for imported in imports:
            take_back(imported)
        assert export(dataset) == before
        assert not JournalEntry.objects.filter(
            of__in=[imported.number for imported in imports]
        ).exists()


def present(dataset):
    """What counts on each row, without its history and times."""
    rows = {}
    for row in map(json.loads, export(dataset).splitlines()):
        rows[row["id"], row["rag_version"]] = {
            "reference": row["reference"],
            "tags": row["tags"],
            "scores": [score["value"] for score in row.get("external_scores", [])][-1:],
            "ratings": {
                rating["annotator"]: rating["value"] for rating in row.get("human_scores", [])
            },
            "labels": {
                (claim["text"], label["annotator"]): label["verdict"]
                for claim in row["claims"]
                for label in claim["labels"]
            },
        }
    return rows


@settings(max_examples=15)
@given(
    given_files=st.lists(files(SENTENCES), min_size=2, max_size=4, unique_by=json.dumps),
    order=st.randoms(),
)
def test_what_is_left_after_undos_is_what_the_other_files_alone_would_give(given_files, order):
    with rolled_back():
        imports = [(import_rows(file), file) for file in given_files]
        dataset = imports[0][0].dataset
        for imported, file in order.sample(imports, order.randint(1, len(imports) - 1)):
            take_back(imported)
            imports.remove((imported, file))
        for _, file in imports:
            fresh = import_rows(file, "fresh").dataset
        assert present(dataset) == present(fresh)
