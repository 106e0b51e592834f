"""Something in every table, put there as people would: by the commands and the pages."""

import json
import os

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.test.utils import setup_test_environment

from evalapp.cli import execute
from evalapp.cli.shared import waiting
from evalapp.files.question_sets.drafting import draft_questions
from evalapp.judging.measurement import environment
from evalapp.judging.pins.judge_form import add_judge
from evalapp.judging.runs.worker import look_for_work
from labeling.datasets.models import Dataset
from tests.cast import FOUR, Person, configure, filled, jsonl, labelled, ledger, row
from tests.databases import JUDGES_KEY
from tests.installation import PASSWORD
from tests.judge import MockJudge, agree, completion
from tests.production import traffic
from tests.production.spans import Application, rag

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"


def fill(folder):
    setup_test_environment()
    environment.seal()
    waiting.wait = _work
    with MockJudge() as endpoint:
        lead = _labels(folder)
        judge = _scores(lead, endpoint, folder)
        _comparison(lead)
        _files(lead, judge, endpoint)
        _traces()


def command(*arguments):
    assert execute([*map(str, arguments)]) == 0, arguments


def _work(*runs):
    look_for_work()
    for run in runs:
        run.refresh_from_db()


def _accepted(reply):
    assert reply.status_code < 400, reply.content
    return reply


def _labels(folder):
    rated = [{"annotator": "a1", "metric": "faithfulness", "value": 2 / 3}]
    external = [{"name": "x", "metric": "faithfulness", "value": None}]
    rows = [
        labelled("q1", reference="The limit is 12 requests a day.", human_scores=rated),
        labelled("q2", {"a1": FOUR, "a2": ["unsupported", *FOUR[1:]]}, external_scores=external),
        row("q3", question="Hva er grensen? 上限は？ ما الحد؟ 🙂", tags={"lang": "mixed"}),
        row("q4", rag_version="v2"),
    ]
    (folder / "rows.jsonl").write_text(jsonl(rows))
    command("import", folder / "rows.jsonl", "--dataset", "support", "--model-labelled")
    os.environ["PASSWORD"] = PASSWORD
    command("user", "add", "admin", "--role", "admin", "--password-env", "PASSWORD")
    command("user", "add", "invited", "--role", "annotator", "--dataset", "support")
    Client().post("/sign-in/", {"username": "admin", "password": "a wrong one"})
    dataset = configure(Dataset.objects.get(), guidelines="Judge by the chunks alone.")
    lead, annotator = Person("lead", dataset, "lead"), Person("annotator", dataset)
    annotator.label()
    sheet = annotator.sheet()
    draft = {"work": filled(sheet, support=FOUR[:1]), "at": 1}
    _accepted(annotator.send(sheet, "draft", {"submits": 0, "draft": draft}))
    disputed = ledger(dataset, "q2")
    decision = {"step": "support", "claim": disputed.disputes()[0].claim_id, "verdict": "supported"}
    _accepted(lead.post(f"rows/{disputed.row.pk}/decide/", **decision, reason="Chunk 2 says so."))
    _accepted(lead.post("rows/act/", action="reference", text="Twelve.", rows=[disputed.row.pk]))
    return lead


def _scores(lead, endpoint, folder):
    prices = {"price_in": 2, "price_out": 10}
    judge = add_judge(
        name="mock", base_url=endpoint.url, model="mock", api_key=JUDGES_KEY, **prices
    )
    for name in ("prose", "newer"):
        add_judge(name=name, base_url=endpoint.url, model=name)
    _accepted(lead.post("drafting/", prompt="List the claims.", judge=judge.pk, start=""))
    look_for_work()
    command("run", "support", "--judge", "mock", "--metric", RAGAS, DEEPEVAL, "--gold", "--wait")
    command("run", "support", "--judge", "prose", "--metric", RAGAS, "--wait")
    (folder / "claims.txt").write_text("Break the answer into short statements.")
    command("prompts", "save", "support", RAGAS, f"claims={folder / 'claims.txt'}")
    _accepted(lead.get(f"compare/rows/{ledger(lead.dataset).row.pk}/"))
    return judge


def _comparison(lead):
    command("bad-answer", "support", "contradicted")
    command("calibrate", "support", "--pin", DEEPEVAL, "--threshold", "0.8", "--save")
    command("controls", "support", "--derive", "--pin", DEEPEVAL, "--rows", "1")
    command("recalibrate", "support", "--pin", DEEPEVAL, "--judge", "newer")
    page = f"compare/rows/{ledger(lead.dataset).row.pk}/"
    difference = lead.get(page).context["current"].key
    _accepted(lead.post(f"{page}review/", right="both", difference=difference))
    _accepted(lead.get("compare/"))


def _files(lead, judge, endpoint):
    file = SimpleUploadedFile("rows.csv", "question;answer\nWo?;In Köln.\n".encode("cp1252"))
    _accepted(lead.client.post("/import/", {"file": file, "dataset": "new", "preview": ""}))
    drafts = {"questions": [{"question": "How often do invoices come?", "reference": "Monthly."}]}
    endpoint.always(completion(json.dumps(drafts)))
    form = {"name": "Help", "documents": "Invoices come monthly.", "questions": 1}
    _accepted(lead.client.post("/questions/", form | {"judge": judge.pk}))
    draft_questions()
    endpoint.behave = agree


def _traces():
    application = Application("application")
    traffic.send(application, [1], question="Can you write to help@example.com?")
    command("masking", "shop", "--pattern", r"ORDER=ORD-\d+")
    command("sampling", "shop", "--judge", "mock", "--metric", RAGAS, "--rate", "100%")
    traffic.work()
    application.send(rag(2))  # still waiting
