import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from evalapp.files.models import Passage, Question, QuestionSet
from evalapp.files.question_sets.drafting import draft_questions
from evalapp.files.question_sets.passages import MAX_PASSAGE, share_out, split_into_passages
from labeling.datasets.models import Dataset
from tests.cast import Person
from tests.files.reading import Read
from tests.judge import PROSE, completion, error

DOCUMENTS = "Invoices come monthly.\r\n---\r\nThe limit is 12 a day."


def ask_about_the_passage(step, reply, request):
    passage = json.loads(request["messages"][1]["content"])["passage"]
    drafts = [{"question": f"={n}. {passage[:8]}?", "reference": passage} for n in (1, 2, 3)]
    return completion(f"```json\n{json.dumps({'questions': drafts})}\n```")


@pytest.fixture
def lead(judge, endpoint):
    client = Person("lead", Dataset.objects.create(name="any"), "lead").client
    endpoint.behave = ask_about_the_passage
    form = {"name": "Help", "documents": DOCUMENTS, "judge": judge.pk, "questions": 4}
    assert "Drafted from 0 of 2 passages" in client.post("/questions/", form, follow=True).text
    return client


def act(client, **form):
    return client.post(f"/questions/{QuestionSet.objects.get().pk}/", form, follow=True)


def test_drafts_are_edited_accepted_filled_in_and_imported(lead, tmp_path):
    draft_questions()
    first, _, third, _ = Question.objects.all()
    assert "Accept some questions first" in act(lead, download="").text
    form = {f"text-{question.pk}": question.text for question in (first, third)}
    form |= {f"reference-{first.pk}": first.reference, f"reference-{third.pk}": "Twelve."}
    sheet = act(lead, download="", accepted=[first.pk, third.pk], **form).getvalue()
    book = load_workbook(io.BytesIO(sheet))
    for number in (2, 3):
        book.active[f"E{number}"], book.active[f"F{number}"] = "An answer.", "A chunk."
    book.save(tmp_path / "filled.xlsx")
    read = Read(tmp_path / "filled.xlsx")
    filled = {"answer": "An answer.", "contexts": ["A chunk."]}
    assert read.rows == [
        {"question": "=1. Invoices?", "reference": "Invoices come monthly.", **filled},
        {"question": "=1. The limi?", "reference": "Twelve.", **filled},
    ]
    assert read.tags == [{"drafted_by": "mock"}, {"drafted_by": "mock, then edited"}]


@pytest.mark.parametrize(
    ("reply", "said", "requests"),
    [((completion(PROSE),), "invalid_json: Sure!", 2), ((401, error("key")), "auth: HTTP 401", 1)],
)
def test_a_failure_is_shown_and_can_be_tried_again(lead, endpoint, reply, said, requests):
    endpoint.always(*reply)
    draft_questions()
    assert (said in act(lead).text, len(endpoint.requests)) == (True, requests)
    endpoint.behave = ask_about_the_passage
    act(lead, resume="")
    draft_questions()
    assert Question.objects.count() == 4


def test_drafting_can_be_stopped_and_is_its_owners_alone(lead, endpoint):
    other = Person("other", Dataset.objects.get(), "lead").client
    assert act(other, delete="").status_code == 404
    act(lead, stop="")
    draft_questions()
    assert endpoint.requests == []
    act(lead, delete="")
    assert not Passage.objects.exists()


@given(st.lists(st.sampled_from(["A fact. " * 90, "字" * 2000, "\n\n", "\n"]), max_size=12))
def test_passages_are_short_and_lose_nothing(parts):
    found = split_into_passages("".join(parts))
    assert all(0 < len(passage) <= MAX_PASSAGE for passage in found)
    assert "".join("".join(found).split()) == "".join("".join(parts).split())


def test_questions_are_shared_out_by_length():
    assert share_out(4, ["a" * 300, "b", "c" * 99]) == [("a" * 300, 3), ("c" * 99, 1)]
    assert share_out(50, ["a"]) == [("a", 10)]
