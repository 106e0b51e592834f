from django.urls import path

from evalapp.files.labelling_sheet import views as sheet
from evalapp.files.question_sets import views as questions
from evalapp.files.uploads import views as uploads
from evalapp.files.views import exports, imports

urlpatterns = [
    path("import/", uploads.new_upload, name="upload"),
    path("import/<int:upload_id>/", uploads.upload_page, name="upload_page"),
    path("import/<int:upload_id>/rejects/", uploads.download_rejects, name="rejects"),
    path("questions/", questions.question_sets, name="question_sets"),
    path("questions/<int:set_id>/", questions.question_set_page, name="question_set"),
    path("questions/<int:set_id>/sheet/", questions.question_sheet, name="question_sheet"),
    path("d/<int:dataset_id>/imports/", imports.imports, name="imports"),
    path("d/<int:dataset_id>/imports/<int:import_id>/undo/", imports.undo, name="undo_import"),
    path("d/<int:dataset_id>/import-labels/", sheet.import_labels, name="import_labels"),
    path("d/<int:dataset_id>/export/", exports.export, name="export"),
    path("d/<int:dataset_id>/export/dataset.<slug:extension>", exports.download, name="download"),
]
