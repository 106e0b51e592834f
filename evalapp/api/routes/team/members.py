"""The routes with which a lead brings people into a dataset, and takes them out."""

from django.db import transaction
from ninja import Query, Router, Status

from evalapp.api.access import LEADS_EVEN_ARCHIVED, ApiRequest
from evalapp.api.errors import Refusal, get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.routes.team.people import (
    ADDING_PEOPLE,
    InvitedPerson,
    NewPerson,
    Person,
    as_person,
    with_invitation,
    without_invitation,
)
from evalapp.api.shapes import Id
from evalapp.work.locks import exclusively
from labeling.accounts.models import Role
from labeling.accounts.people import may_invite_again
from labeling.datasets import members
from labeling.errors import blaming

# Who may read an archived dataset can still change.
dataset_router = Router(tags=["People"], auth=LEADS_EVEN_ARCHIVED)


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
    if body.role == Role.ADMIN and not request.user.is_admin:
        raise Refusal(403, "role", "Only an admin can make an admin.")
    with blaming("name"):
        member, is_new = members.add_member_named(request.dataset, body.name, body.role)
    if is_new:
        return Status(201, with_invitation(request, member))
    return Status(200, without_invitation(member))


@dataset_router.post("/members/{int:user_id}/invitation", response=InvitedPerson)
def invite_member(request: ApiRequest, user_id: Id) -> InvitedPerson:
    """A new link. A lead can only replace an unused invitation that they made themselves."""
    member = get_or_404(request.dataset.members.all(), "user_id", user_id)
    if not may_invite_again(request.user, member):
        raise Refusal(403, "user_id", members.ONLY_AN_ADMIN_MAY_INVITE)
    return with_invitation(request, member)


@dataset_router.delete("/members/{int:user_id}", response={204: None})
def remove_member(request: ApiRequest, user_id: Id) -> Status[None]:
    """Their labels stay, and so does their account."""
    member = get_or_404(request.dataset.members.all(), "user_id", user_id)
    members.remove_other_member(request.dataset, member, by=request.user)
    return Status(204, None)
