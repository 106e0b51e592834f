"""Which account a person gets, against a real provider."""

import pytest
from django.test import Client
from django.utils import timezone

from labeling.accounts import people
from labeling.accounts.models import Identity, Link, User
from labeling.accounts.tokens import add_token, user_of_token
from labeling.audit.models import Entry
from tests.cast import dataset_of, labelled, row

PASSWORD = "a long password"
ANA = {"preferred_username": "ana", "email": "ana@example.com", "email_verified": True}


def invite(name, role="annotator"):
    return people.make_link(people.add_user(name, role), Link.Purpose.INVITATION)


def test_a_stranger_gets_nothing_and_the_log_says_so(sign_on):
    browser = sign_on("s1", **ANA, groups=["sales", "Platform"])
    assert browser.user is None
    assert "knows you as ana@example.com, but you have no access" in browser.said
    assert not User.objects.exists()
    entry = Entry.objects.get()
    assert entry.actor == "single sign-on"
    assert entry.text.startswith("Refused ana@example.com (subject s1 at http://localhost:")


def test_a_group_gives_its_highest_role_and_no_dataset(sign_on):
    dataset = dataset_of(row())
    browser = sign_on("s1", **ANA, groups=["support", "quality"])
    assert (browser.user.username, browser.user.role) == ("ana", "lead")
    assert browser.get(f"/d/{dataset.pk}/").status_code == 404
    assert 11 * 3600 < browser.session.get_expiry_age() <= 12 * 3600
    assert b"You have no password" in browser.get("/password/").content
    assert set(Entry.objects.filter(kind="access").values_list("actor")) == {("single sign-on",)}


def test_a_person_is_their_issuer_and_subject(sign_on):
    ana = sign_on("s1", **ANA, groups=["support"]).user
    renamed = sign_on("s1", preferred_username="anna", groups=["support"]).user
    assert (renamed, renamed.username) == (ana, "ana")
    Identity.objects.update(issuer="https://former.example.com")
    assert sign_on("s1", preferred_username="bo", groups=["support"]).user.username == "bo"


def test_only_a_verified_email_claims_an_invitation(sign_on):
    link = invite("Kim@example.com", "lead")
    for flag in ({}, {"email_verified": False}, {"email_verified": "false"}):
        claims = {"email": "kim@example.com", "preferred_username": "kim@example.com", **flag}
        assert sign_on("other", **claims, groups=["support"]).user is None
    assert "has not verified your email" in sign_on("other", email="kim@example.com").said
    assert sign_on("other", email="\N{KELVIN SIGN}im@example.com", email_verified=True).user is None
    kim = sign_on("s1", email="kim@EXAMPLE.com", email_verified="true").user
    assert (kim.username, kim.role) == ("Kim@example.com", "lead")
    assert Client().get(link).status_code == 410


def test_an_email_claims_no_account_that_is_in_use_or_whose_link_expired(sign_on):
    user = people.add_user("ana@example.com", "admin", PASSWORD)
    people.make_link(user, Link.Purpose.INVITATION)
    browser = sign_on("s1", **ANA, groups=["support"])
    assert browser.user is None
    assert "already an account named ana@example.com" in browser.said
    invite("bo@example.com")
    Link.objects.update(expires=timezone.now())
    assert sign_on("s2", email="bo@example.com", email_verified=True).user is None


def test_a_link_is_completed_by_sign_on_once_and_groups_leave_its_role_alone(sign_on, browser):
    link = invite("bo")
    token = add_token(people.user_named("bo"))
    assert b"Sign in with Company" in browser.get(link).content
    slower = browser.leave(link=link.split("/")[-2])
    assert link.split("/")[-2] not in str(dict(browser.session))
    bo = sign_on("s1", link=link).user
    assert bo.username == "bo"
    assert user_of_token(token) == bo
    assert "link is spent" in browser.come_back(slower, "s2").said
    assert browser.user is None
    assert sign_on("s1", groups=["platform"]).user.role == "annotator"


def test_someone_with_an_account_cannot_spend_anothers_link(sign_on):
    sign_on("s1", **ANA, groups=["support"])
    link = invite("bo", "admin")
    assert "already has the account ana" in sign_on("s1", link=link, **ANA).said
    assert Client().get(link).status_code == 200


def test_a_reset_link_ends_every_earlier_way_in(sign_on):
    first = sign_on("s1", link=invite("bo"))
    bo = first.user
    token = add_token(bo)
    second = sign_on("s2", link=people.make_link(bo, Link.Purpose.INVITATION))
    assert (first.user, second.user, user_of_token(token)) == (None, bo, None)
    assert "no longer connected" in sign_on("s1", groups=["platform"]).said
    form = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    Client().post(people.make_link(bo, Link.Purpose.INVITATION), form)
    assert sign_on("s2").user is None


def test_a_password_account_connects_by_giving_its_password(sign_on, browser):
    ana = people.add_user("ana", "lead", PASSWORD)
    assert "connect it on the Password page" in sign_on("s1", **ANA, groups=["support"]).said
    browser.force_login(ana)
    refused = browser.post("/sign-on/connect/", {"password": "wrong"})
    assert "not your password" in browser.land(refused).said
    browser.come_back(browser.leave("/sign-on/connect/", password=PASSWORD), "s1")
    assert browser.said == "You can now sign in with Company, as ana@example.com."
    assert (sign_on("s1").user, browser.user) == (ana, ana)
    assert Client().post("/sign-in/", {"username": "ana", "password": PASSWORD}).status_code == 302


def test_a_new_password_ends_an_attempt_to_connect(browser):
    ana = people.add_user("ana", "lead", PASSWORD)
    browser.force_login(ana)
    url = browser.leave("/sign-on/connect/", password=PASSWORD)
    ana.set_password("another password")
    ana.save()
    browser.come_back(url, "s1")
    assert not Identity.objects.exists()


def test_a_removed_person_stays_out_until_restored(sign_on):
    ana = sign_on("s1", **ANA, groups=["support"]).user
    people.remove_user(ana)
    disguise = {"preferred_username": "new", "email": "new@example.com", "email_verified": True}
    link = invite("new@example.com")
    for browser in (
        sign_on("s1", **disguise, groups=["platform"]),
        sign_on("s1", **disguise, link=link),
        sign_on("s2", **ANA | {"preferred_username": "new"}, groups=["platform"]),
        sign_on("s2", **disguise, groups=["platform"]),
    ):
        assert browser.user is None
        assert "has been removed" in browser.said
    people.restore_user(ana)
    assert sign_on("s1", **ANA, groups=["support"]).user == ana


def test_a_removed_person_who_only_had_a_password_gets_no_new_account(sign_on):
    people.remove_user(people.add_user("Ana", "annotator", PASSWORD))
    assert "has been removed" in sign_on("s1", email="ana@example.com", groups=["support"]).said
    assert sign_on("namesake", link=invite("ana.b"), **ANA).user.username == "ana.b"


def test_a_new_account_takes_no_name_that_an_account_or_a_label_has(sign_on):
    dataset_of(labelled())  # by a1, who has no account

    def name_of(subject, **claims):
        return sign_on(subject, **claims, groups=["support"]).user.username

    assert name_of("s1", preferred_username="A1") == "A1-2"
    assert name_of("s2", **ANA) == "ana"
    assert name_of("s3", **ANA | {"email": "ana@example.org"}) == "ana@example.org"
    assert name_of("s4", preferred_username="boss@example.com") == "boss"
    assert name_of("s5", name="Åse <b>Ø\0") == "Åse.b.Ø"
    assert name_of("s6") == "person"


def test_groups_change_the_role_and_their_loss_suspends(sign_on):
    earlier = sign_on("s1", **ANA, groups=["quality"])
    ana = earlier.user
    token = add_token(ana)
    assert "groups decide the role again" in people.change_role(ana, "admin")
    people.add_user("root", "admin")
    sign_on("s1", groups="support")
    assert earlier.user.role == user_of_token(token).role == "annotator"
    link = people.make_link(ana, Link.Purpose.INVITATION)
    assert "None of your groups" in sign_on("s1").said
    assert (earlier.user, user_of_token(token)) == (None, None)
    assert Client().get(link).status_code == 410
    assert sign_on("s1", groups=["support"]).user == user_of_token(token) == ana


def test_a_link_lets_a_suspended_person_in_as_an_invited_one(sign_on):
    ana = sign_on("s1", **ANA, groups=["support"]).user
    sign_on("s1")
    sign_on("s1", link=people.make_link(ana, Link.Purpose.INVITATION))
    assert sign_on("s1").user == user_of_token(add_token(ana)) == ana


def test_groups_that_the_provider_left_out_suspend_nobody(sign_on):
    earlier = sign_on("s1", **ANA, groups=["support"])
    assert "left your groups out" in sign_on("s1", _claim_names={"groups": "src1"}).said
    assert earlier.user


def test_the_last_admin_neither_loses_the_role_nor_uses_it(sign_on):
    earlier = sign_on("s1", **ANA, groups=["platform"])
    assert "you are the only admin" in sign_on("s1", groups=["support"]).said
    assert (earlier.user, people.user_named("ana").role) == (None, "admin")
    root = sign_on("s2", preferred_username="root", groups=["platform"])
    assert b"suspended" in root.get("/people/").content
    assert sign_on("s1", groups=["support"]).user.role == "annotator"


@pytest.mark.parametrize(
    ("wanted", "place"),
    [("/tokens/?a=1", "/tokens/?a=1"), ("//example.com/", "/"), ("/\\example.com", "/")],
)
def test_next_leads_only_to_our_own_pages(sign_on, wanted, place):
    assert sign_on("s1", next=wanted, groups=["support"]).place == place
