"""Puts the API together from its routes, and gives Django its URLs."""

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path
from django.views.generic import RedirectView

from evalapp.api.access import LEADS
from evalapp.api.base import Api, Renderer
from evalapp.api.errors import handle_errors
from evalapp.api.openapi import docs
from evalapp.api.reading import BodyParser, known_parameters_only
from evalapp.api.routes import (
    alignments,
    datasets,
    decisions,
    exports,
    judges,
    kinds,
    labels,
    own_questions,
    pins,
    plans,
    queue,
    reports,
    rows,
    runs,
    scores,
    snapshots,
)

app_name = "api"

# The OpenAPI document lists the subjects in this order.
_SUBJECTS = (
    datasets,
    rows,
    own_questions,
    queue,
    labels,
    kinds,
    plans,
    runs,
    scores,
    pins,
    reports,
    decisions,
    alignments,
    snapshots,
    exports,
)
_ABOUT = """
Send a token as `Authorization: Bearer TOKEN`. It acts as its user, with their role.

A reply may gain keys, so ignore those that you do not know.
"""


api = Api(
    title="evalapp",
    version="1",
    description=_ABOUT,
    auth=LEADS,
    parser=BodyParser(),
    renderer=Renderer(),
    docs_url=None,
    urls_namespace=app_name,
)
handle_errors(api)
api.add_decorator(known_parameters_only)
api.add_router("", datasets.router)
for subject in _SUBJECTS:
    api.add_router("/datasets/{int:dataset_id}", subject.dataset_router)
api.add_router("", judges.router)

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api:docs")),
    path("docs", docs, name="docs"),
    *api.urls[0],
]
# The API goes by tokens, so Django must not send a caller without a session to the sign-in page.
for pattern in urlpatterns:
    assert isinstance(pattern, URLPattern)
    login_not_required(pattern.callback)
