import json
from types import SimpleNamespace

import pytest

from evalapp.judging.models import Score
from evalapp.judging.runs.drafting import save_prompt, start_drafting
from evalapp.judging.runs.worker import look_for_work
from evalapp.own_questions.changing import add_question
from evalapp.snapshots.taking import take_snapshot
from tests.aligning.scene import finished_alignment
from tests.api.program import Program, filled
from tests.cast import dataset_of, row
from tests.judge import completion


@pytest.fixture
def lead(db):
    """Of a new and empty dataset."""
    lead = Program("lead", role="lead")
    lead.post("/datasets", {"name": "support"}, 201)
    lead.dataset = lead.user.datasets.get()
    return lead


@pytest.fixture
def world(score, judge, endpoint):
    """One row with scores, a judge's verdicts, a model's draft and another person's labels."""
    external = [{"name": "x", "metric": "faithfulness", "value": 0.8137}]
    given = row(external_scores=external, rag_version="hidden-version")
    dataset = dataset_of(given, labels_per_row=9, assisted=True)
    bob = Program("bob-the-other", dataset)
    judge.name = "drafted-by"
    judge.save()
    prompt = save_prompt(dataset, "Draft.", "lead")
    start_drafting(prompt, judge, with_verdicts=True, limit=None, by=bob.user)
    look_for_work()
    sheet = bob.take()
    submission = filled(sheet) | {"note": "bobs-note"}
    submission["answer"][0]["labels"]["support"]["note"] = "bobs-note"
    submission["answer"][2]["labels"]["support"]["kinds"] = ["wrong number", "bobs-note"]
    bob.post(f"queue/{sheet['row_id']}/labels", submission)
    endpoint.behave = lambda _, reply, __: completion(
        json.dumps(reply).replace("Said so.", "judges-reason")
    )
    run = score(dataset, "ragas.faithfulness")
    finished_alignment(run)
    ids = {
        "dataset_id": dataset.pk,
        "row_id": sheet["row_id"],
        "key": add_question(dataset, "tone", text="Is the tone polite?").key,
        "snapshot_id": take_snapshot(dataset, "first", "lead").pk,
        "run_id": run.pk,
        "score_id": Score.objects.last().pk,
        "pin": run.pins.get().short,
    }
    return SimpleNamespace(dataset=dataset, ids=ids, submission=filled(sheet, ["unsure"] * 4))
