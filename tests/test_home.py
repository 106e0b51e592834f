"""Making an empty dataset, so that its masking is set before the first trace."""

import pytest

from evalapp.files.archiving import delete
from labeling.datasets.models import Dataset
from tests.cast import Person, dataset_of, row

pytestmark = pytest.mark.django_db


@pytest.fixture
def lead():
    return Person("lead", dataset_of(row()), "lead")


def make(person, name):
    return person.client.post("/", {"name": name}, follow=True)


def test_a_lead_makes_an_empty_dataset_and_comes_to_its_masking(lead):
    for outcome in ("Made chat.", "You already have chat."):
        page = make(lead, " chat ").text
        assert outcome in page
        assert 'id="masking"' in page
    assert list(Dataset.objects.get(name="chat").members.all()) == [lead.user]


def test_the_name_of_a_deleted_dataset_can_be_taken_again(lead):
    delete(lead.dataset, "support")
    assert "Made support." in make(lead, "support").text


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
