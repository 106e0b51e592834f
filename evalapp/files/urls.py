from django.urls import path

from evalapp.files import views

urlpatterns = [
    path("import/", views.upload, name="upload"),
    path("d/<int:dataset_id>/export/", views.export, name="export"),
    path("d/<int:dataset_id>/export/dataset.<slug:extension>", views.download, name="download"),
]
