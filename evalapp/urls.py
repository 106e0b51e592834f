from django.urls import URLPattern, URLResolver, include, path

from evalapp import views
from evalapp.comparison import views as comparison
from evalapp.files import views as files
from evalapp.judging import views as judging

of_a_dataset: list[URLPattern | URLResolver] = [
    path("", include("labeling.annotation.urls")),
    path("", include("labeling.datasets.urls")),
    path("runs/", judging.run_list, name="runs"),
    path("runs/<int:run_id>/", judging.run_page, name="run"),
    path("runs/<int:run_id>/stop/", judging.stop, name="stop_run"),
    path("runs/<int:run_id>/resume/", judging.resume, name="resume_run"),
    path("runs/<int:run_id>/jobs/<int:job_id>/", judging.job_page, name="job"),
    path("scores/<int:score_id>/", judging.score_page, name="score"),
    path("scores/<int:score_id>/retry/", judging.retry, name="retry_score"),
    path("drafting/", judging.drafting_page, name="drafting"),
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
    path("judges/", judging.judges, name="judges"),
    path("d/<int:dataset_id>/", include(of_a_dataset)),
]
