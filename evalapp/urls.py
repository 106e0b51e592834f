"""The root of all URLs. Most pages belong to one dataset, and lie under /d/ID/."""

from django.urls import URLPattern, URLResolver, include, path

from evalapp import views
from evalapp.comparison.views.agreement import agreement_page
from evalapp.dataset_home.views import dataset_home
from evalapp.files.views.archive import archive
from evalapp.judging.views import drafting, judges, pins, runs, scores
from labeling.datasets.audit_views import audit_log

dataset_pages: list[URLPattern | URLResolver] = [
    path("", dataset_home, name="dataset_home"),
    path("", include("labeling.annotation.urls")),
    path("", include("labeling.datasets.urls")),
    path("agreement/", agreement_page, name="agreement"),
    path("own-questions/", include("evalapp.own_questions.urls")),
    path("archive/", archive, name="archive"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/estimate/", runs.estimate_run, name="estimate"),
    path("runs/<int:run_id>/", runs.run_page, name="run"),
    path("runs/<int:run_id>/stop/", runs.stop, name="stop_run"),
    path("runs/<int:run_id>/resume/", runs.resume, name="resume_run"),
    path("runs/<int:run_id>/retry/", runs.retry_failed, name="retry_run"),
    path("runs/<int:run_id>/jobs/<int:job_id>/", scores.job_page, name="job"),
    path("scores/<int:score_id>/", scores.score_page, name="score"),
    path("scores/<int:score_id>/retry/", scores.retry, name="retry_score"),
    path("metrics/", pins.metrics, name="metrics"),
    path("metrics/<str:spec>/prompts/", pins.prompts_page, name="prompts"),
    path("pins/", pins.pins, name="pins"),
    path("", include("evalapp.portable.urls")),
    path("drafting/", drafting.drafting_page, name="drafting"),
    path("align/", include("evalapp.aligning.urls")),
    path("compare/", include("evalapp.comparison.urls")),
    path("decision/", include("evalapp.signing.urls")),
]
urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("", include("labeling.accounts.urls")),
    path("sign-on/", include("labeling.sign_on.urls")),
    path("", include("evalapp.files.urls")),
    path("", include("evalapp.production.urls")),
    path("api/v1/", include("evalapp.api.urls")),
    path("audit/", audit_log, name="audit_log"),
    path("judges/", judges.judges, name="judges"),
    path("judges/<int:judge_id>/", judges.judges, name="judge"),
    path("d/<int:dataset_id>/", include(dataset_pages)),
]
handler500 = views.server_error
