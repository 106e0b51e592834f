from django.urls import path

from evalapp.files import import_views, views
from evalapp.files.labelling_sheet import views as sheet
from evalapp.files.questions import views as questions
from evalapp.files.uploads import views as uploads

urlpatterns = [
    path("import/", views.upload, name="upload"),
    path("import/<int:upload_id>/", uploads.upload_page, name="upload_page"),
    path("import/<int:upload_id>/rejects/", uploads.download_rejects, name="rejects"),
    path("questions/", questions.question_sets, name="question_sets"),
    path("questions/<int:set_id>/", questions.question_set, name="question_set"),
    path("questions/<int:set_id>/sheet/", questions.question_sheet, name="question_sheet"),
    path("d/<int:dataset_id>/imports/", import_views.imports, name="imports"),
    path("d/<int:dataset_id>/imports/<int:import_id>/undo/", import_views.undo, name="undo_import"),
    path("d/<int:dataset_id>/import-labels/", sheet.import_labels, name="import_labels"),
    path("d/<int:dataset_id>/export/", views.export, name="export"),
    path("d/<int:dataset_id>/export/dataset.<slug:extension>", views.download, name="download"),
]
