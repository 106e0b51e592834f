from django.urls import URLPattern, URLResolver, include, path

from evalapp import views
from evalapp.comparison import views as comparison
from evalapp.files import views as files
from evalapp.judging.views import drafting, judges, pins, runs, scores

of_a_dataset: list[URLPattern | URLResolver] = [
    path("", include("labeling.annotation.urls")),
    path("", include("labeling.datasets.urls")),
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
    path("drafting/", drafting.drafting_page, name="drafting"),
    path("compare/", comparison.compare, name="compare"),
    path("compare/at/<int:place>/", comparison.nth_row, name="compare_nth"),
    path("compare/rows/<int:row_id>/", comparison.row, name="compare_row"),
    path("compare/label-first/", comparison.label_disagreements_first, name="label_first"),
    path("export/", files.export, name="export"),
    path("export/dataset.<slug:extension>", files.download, name="download"),
]
urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("", include("labeling.accounts.urls")),
    path("import/", files.upload, name="upload"),
    path("judges/", judges.judges, name="judges"),
    path("judges/<int:judge_id>/", judges.judges, name="judge"),
    path("d/<int:dataset_id>/", include(of_a_dataset)),
]
