"""Making an empty dataset, so that its masking is set before the first trace."""

import pytest

from evalapp.files.archiving import delete
from evalapp.masking.policy import masker_for_traces
from labeling.datasets.models import Dataset
from tests.cast import Person, dataset_of, row

pytestmark = pytest.mark.django_db


@pytest.fixture
def lead():
    return Person("lead", dataset_of(row()), "lead")


def make(person, name, patterns=""):
    return person.client.post("/", {"name": name, "patterns": patterns}, follow=True)


def test_a_lead_makes_an_empty_dataset_and_comes_to_its_masking(lead):
    for outcome in ("Made chat.", "You already have chat."):
        page = make(lead, " chat ").text
        assert outcome in page
        assert 'id="masking"' in page
    assert list(Dataset.objects.get(name="chat").members.all()) == [lead.user]


def test_a_deleted_dataset_is_made_again_together_with_its_patterns(lead):
    delete(lead.dataset, "support")
    for outcome in ("Made support.", "You already have support."):
        assert outcome in make(lead, "support", "CUSTOMER=C-\\d{6}\r\nORDER=O-\\d+\r\n").text
    masked = masker_for_traces(Dataset.objects.get()).mask("C-123456 placed O-77")
    assert "C-123456" not in masked
    assert "O-77" not in masked


def test_a_faulty_pattern_makes_no_dataset_and_is_kept_in_the_form(lead):
    reply = make(lead, "chat", "CUSTOMER=C-(")
    assert list(reply.context["form"].errors) == ["patterns"]
    assert "CUSTOMER=C-(</textarea>" in reply.text
    assert not Dataset.objects.filter(name="chat").exists()


def test_another_teams_name_is_refused_and_kept_in_the_form(lead):
    theirs = Dataset.objects.create(name="theirs")
    page = make(lead, "theirs").text
    assert "Another team has a dataset of that name" in page
    assert 'value="theirs"' in page
    assert not theirs.members.exists()


def test_an_annotator_cannot_make_one(lead):
    ann = Person("ann", lead.dataset)
    assert "Make an empty dataset" not in ann.client.get("/").text
    assert make(ann, "mine").status_code == 403
    assert Dataset.objects.count() == 1
