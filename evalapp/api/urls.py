from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path
from django.views.generic import RedirectView

from evalapp.api.access import LEADS
from evalapp.api.base import Api, Renderer
from evalapp.api.errors import handle_errors
from evalapp.api.reading import BodyParser, known_parameters_only
from evalapp.api.reference import docs
from evalapp.api.routes import (
    agreement,
    datasets,
    exports,
    judges,
    labels,
    pins,
    plans,
    queue,
    reports,
    rows,
    runs,
    scores,
)

app_name = "api"

# In the order of the reference.
_SUBJECTS = (datasets, rows, queue, labels, plans, runs, scores, pins, reports, agreement, exports)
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
    api.add_router("/datasets/{int:dataset_id}", subject.of_a_dataset)
api.add_router("", judges.router)

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api:docs")),
    path("docs", docs, name="docs"),
    *api.urls[0],
]
for pattern in urlpatterns:  # a session is neither needed nor enough
    assert isinstance(pattern, URLPattern)
    login_not_required(pattern.callback)
