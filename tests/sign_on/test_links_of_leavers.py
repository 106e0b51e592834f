"""Someone who loses access cannot come back by a link that they made for another account."""

import pytest

from labeling.accounts import people
from labeling.accounts.models import Link
from labeling.datasets import members
from labeling.datasets.models import Dataset

pytestmark = pytest.mark.embedded_only


def invite(name, by):
    """The new person, and the path of their link."""
    person = people.add_user(name, "lead")
    return person, people.make_link(person, Link.Purpose.INVITATION, by)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda lead, team: people.remove_user(lead), 410),
        (lambda lead, team: people.change_role(lead, "annotator"), 410),
        (lambda lead, team: members.remove_member(team, lead), 410),
        (lambda lead, team: people.change_role(lead, "admin"), 200),
        (lambda lead, team: members.remove_member(Dataset.objects.create(name="b"), lead), 200),
    ],
)
def test_a_link_ends_with_the_access_of_its_maker(db, client, change, status):
    lead, team = people.add_user("lead", "lead"), Dataset.objects.create(name="a")
    invited, link = invite("spare", by=lead)
    _, link_of_another = invite("other", by=people.add_user("admin", "admin"))
    team.members.add(lead, invited)
    change(lead, team)
    assert client.get(link).status_code == status
    assert client.get(link_of_another).status_code == 200


def test_a_link_ends_when_its_maker_is_suspended(sign_on, client):
    _, link = invite("spare", by=sign_on("s1", groups=["quality"]).user)
    sign_on("s1", groups=[])
    assert client.get(link).status_code == 410
