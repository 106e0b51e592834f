"""Puts the API together from its routes, and gives Django its URLs."""

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path
from django.views.generic import RedirectView

from evalapp.api.access import LEADS
from evalapp.api.base import Api, Renderer
from evalapp.api.errors import handle_errors
from evalapp.api.openapi import docs
from evalapp.api.reading import BodyParser, known_parameters_only
from evalapp.api.routes import SUBJECTS

app_name = "api"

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
for subject in SUBJECTS:
    if hasattr(subject, "router"):
        api.add_router("", subject.router)
    if hasattr(subject, "dataset_router"):
        api.add_router("/datasets/{int:dataset_id}", subject.dataset_router)

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api:docs")),
    path("docs", docs, name="docs"),
    *api.urls[0],
]
# The API goes by tokens, so Django must not send a caller without a session to the sign-in page.
for pattern in urlpatterns:
    assert isinstance(pattern, URLPattern)
    login_not_required(pattern.callback)
