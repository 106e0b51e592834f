"""Decides who may call a route. This happens before the request's body or parameters are read."""

from typing import cast

from django.http import Http404, HttpRequest
from ninja.security import HttpBearer

from evalapp.api.errors import Refusal, not_found
from evalapp.api.rate import count_request
from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import Role, User
from labeling.accounts.tokens import user_of_token
from labeling.datasets.access import as_member
from labeling.datasets.models import Dataset


class ApiRequest(SignedInRequest):
    """The request that a route gets. `user` owns the token, whoever the cookies have signed in."""

    dataset: Dataset  # It is set only if the path names a dataset.


class Token(HttpBearer):
    openapi_description = "From the Tokens page, or from `evalapp token add USER`."

    def __init__(self, lowest_role: Role, *, even_archived: bool = False) -> None:
        super().__init__()
        self.lowest_role = lowest_role
        self.even_archived = even_archived

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        secret = token.strip()
        user = user_of_token(secret)
        if user is None:
            return None
        count_request(secret)
        api_request = cast(ApiRequest, request)
        api_request.user = user
        path_arguments = request.resolver_match.kwargs if request.resolver_match else {}
        if "dataset_id" in path_arguments:
            try:
                api_request.dataset = as_member(
                    api_request, path_arguments["dataset_id"], even_archived=self.even_archived
                )
            except Http404:
                raise not_found("dataset_id") from None
        if self.lowest_role == Role.ADMIN and not user.is_admin:
            message = "This is for admins, and the token is not an admin's."
            raise Refusal(403, "Authorization", message)
        if self.lowest_role == Role.LEAD:
            require_lead(user, "Authorization")
        return user


def require_lead(user: User, field: str) -> None:
    if not user.is_lead:
        raise Refusal(403, field, "This is for leads, and the token is an annotator's.")


LEADS = Token(Role.LEAD)  # Every route has this, unless it or its router names another `auth`.
# The others refuse any request but a GET if its dataset is archived.
LEADS_EVEN_ARCHIVED = Token(Role.LEAD, even_archived=True)
ADMINS = Token(Role.ADMIN)
ANY_ROLE = Token(Role.ANNOTATOR)
