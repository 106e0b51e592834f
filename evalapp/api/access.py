"""Who may call a route. It is settled before anything that they sent is read."""

from typing import cast

from django.http import Http404, HttpRequest
from ninja.security import HttpBearer

from evalapp.api.errors import Refusal, missing
from evalapp.api.rate import count_request
from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import User
from labeling.accounts.tokens import user_of_token
from labeling.datasets.access import as_member
from labeling.datasets.models import Dataset


class Call(SignedInRequest):
    """What a route gets. `user` is the token's, whoever the cookies say is signed in."""

    dataset: Dataset  # if the path names one


class Token(HttpBearer):
    openapi_description = "From the Tokens page, or from `evalapp token add USER`."

    def __init__(self, *, leads_only: bool) -> None:
        super().__init__()
        self.leads_only = leads_only

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if (user := user_of_token(token.strip())) is None:
            return None
        count_request(token.strip())
        call = cast(Call, request)
        call.user = user
        if request.resolver_match and "dataset_id" in (path := request.resolver_match.kwargs):
            try:
                call.dataset = as_member(call, path["dataset_id"])
            except Http404:
                raise missing("dataset_id") from None
        if self.leads_only:
            require_lead(user, "Authorization")
        return user


def require_lead(user: User, field: str) -> None:
    if not user.is_lead:
        raise Refusal(403, field, "This is for leads, and the token is an annotator's.")


LEADS = Token(leads_only=True)  # every route's, unless it says otherwise
ANY_ROLE = Token(leads_only=False)
