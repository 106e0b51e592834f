"""The routes with which a lead brings people into a dataset, and takes them out.

Tokens lie in pipelines and applications, so none of them can make an admin or open an account
that is in use. An admin does that on the People page or with `evalapp user`.
"""

from django.db import transaction
from ninja import Query, Router, Status

from evalapp.api.access import LEADS_EVEN_ARCHIVED, ApiRequest
from evalapp.api.errors import Refusal, get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Body, Choice, Document, Id
from evalapp.work.locks import exclusively
from labeling.accounts import people
from labeling.accounts.models import Link, Role, User
from labeling.datasets import members
from labeling.errors import blaming
from labeling.text.storable import FilledName

# Who may read an archived dataset can still change.
dataset_router = Router(tags=["People"], auth=LEADS_EVEN_ARCHIVED)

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


def as_person(user: User) -> Person:
    return Person(id=user.pk, name=user.username, role=Role(user.role), removed=not user.is_active)


def with_invitation(request: ApiRequest, user: User) -> InvitedPerson:
    path = people.make_link(user, Link.Purpose.INVITATION, request.user)
    return InvitedPerson(**dict(as_person(user)), invitation=request.build_absolute_uri(path))


def without_invitation(user: User) -> InvitedPerson:
    return InvitedPerson(**dict(as_person(user)), invitation=None)


@dataset_router.get("/members", response=Page[Person])
def list_members(request: ApiRequest, query: Query[Paging]) -> Page[Person]:
    return paginate(request.dataset.members.all(), query, lambda on_page: map(as_person, on_page))


@dataset_router.post("/members", response={201: InvitedPerson, 200: InvitedPerson})
@exclusively(ADDING_PEOPLE)
@transaction.atomic
def add_member(request: ApiRequest, body: NewPerson) -> Status[InvitedPerson]:
    """Someone new gets an account and an invitation, with 201.

    Someone who has an account just joins and keeps their role, with 200.
    """
    if body.role == Role.ADMIN:
        raise Refusal(403, "role", "A token cannot make an admin. Use the People page.")
    with blaming("name"):
        member, is_new = members.add_member_named(request.dataset, body.name, body.role)
    if is_new:
        return Status(201, with_invitation(request, member))
    return Status(200, without_invitation(member))


@dataset_router.post("/members/{int:user_id}/invitation", response=InvitedPerson)
def invite_member(request: ApiRequest, user_id: Id) -> InvitedPerson:
    """A new link, in place of an unused invitation that the token's user made."""
    member = get_or_404(request.dataset.members.all(), "user_id", user_id)
    if not people.has_invited(request.user, member):
        raise Refusal(403, "user_id", "Only an unused invitation of yours can be replaced.")
    return with_invitation(request, member)


@dataset_router.delete("/members/{int:user_id}", response={204: None})
def remove_member(request: ApiRequest, user_id: Id) -> Status[None]:
    """Their labels stay, and so does their account."""
    member = get_or_404(request.dataset.members.all(), "user_id", user_id)
    members.remove_other_member(request.dataset, member, by=request.user)
    return Status(204, None)
