"""The routes with which an admin adds, changes and removes people."""

from django.db import transaction
from ninja import Query, Router, Status

from evalapp.api.access import ADMINS, ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Body, Choice, Document, Id
from evalapp.work.locks import exclusively
from labeling.accounts import people
from labeling.accounts.models import Link, Role, User
from labeling.errors import InputError, blaming
from labeling.text.storable import FilledName

router = Router(tags=["People"], auth=ADMINS)

# Under this lock, the second of two equal requests finds the account that the first one made.
ADDING_PEOPLE = "adding-people"


class Person(Document):
    id: int
    name: str
    role: Role
    removed: bool


class InvitedPerson(Person):
    invitation: str | None
    """A link that lets them in once, within a week. It is shown only now.
    Null if they had an account already."""


class NewPerson(Body):
    name: FilledName
    role: Choice[Role] = Role.ANNOTATOR


class PersonChange(Body):
    role: Choice[Role] | None = None
    removed: bool | None = None
    """True ends their sessions, tokens and memberships, and keeps their labels. False lets them
    come back, for which they need a new invitation."""


def as_person(user: User) -> Person:
    return Person(id=user.pk, name=user.username, role=Role(user.role), removed=not user.is_active)


def with_invitation(request: ApiRequest, user: User) -> InvitedPerson:
    path = people.make_link(user, Link.Purpose.INVITATION, request.user)
    return InvitedPerson(**dict(as_person(user)), invitation=request.build_absolute_uri(path))


def without_invitation(user: User) -> InvitedPerson:
    return InvitedPerson(**dict(as_person(user)), invitation=None)


@router.get("/people", response=Page[Person])
def list_people(request: ApiRequest, query: Query[Paging]) -> Page[Person]:
    return paginate(User.objects.all(), query, lambda on_page: map(as_person, on_page))


@router.post("/people", response={201: InvitedPerson, 200: InvitedPerson})
@exclusively(ADDING_PEOPLE)
@transaction.atomic
def add_person(request: ApiRequest, body: NewPerson) -> Status[InvitedPerson]:
    """Makes an account and its invitation. If they have one with that role, it gives 200."""
    with blaming("name"):
        known = User.objects.filter(username__iexact=body.name).first()
        if known is None:
            return Status(201, with_invitation(request, people.add_user(body.name, body.role)))
        people.require_active(known)
    if known.role != body.role:
        raise InputError(f"{known} has an account already, as {known.role}.").at("role")
    return Status(200, without_invitation(known))


@router.patch("/people/{int:user_id}", response=Person)
@transaction.atomic
def change_person(request: ApiRequest, user_id: Id, body: PersonChange) -> Person:
    """Only the keys that you send change. The last admin can be neither removed nor demoted."""
    user = get_or_404(User.objects.all(), "user_id", user_id)
    if body.role:
        with blaming("role"):
            people.change_role(user, body.role)
    if body.removed and user.is_active:
        with blaming("removed"):
            people.remove_user(user)
    elif body.removed is False:
        people.restore_user(user)
    return as_person(user)


@router.post("/people/{int:user_id}/invitation", response=InvitedPerson)
def invite_person(request: ApiRequest, user_id: Id) -> InvitedPerson:
    """A new link to their account, in place of any earlier one."""
    return with_invitation(request, get_or_404(User.objects.all(), "user_id", user_id))
