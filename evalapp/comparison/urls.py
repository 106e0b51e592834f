from django.urls import path

from evalapp.comparison import views

urlpatterns = [
    path("", views.compare, name="compare"),
    path("at/<int:place>/", views.nth_row, name="compare_nth"),
    path("rows/<int:row_id>/", views.row, name="compare_row"),
    path("label-first/", views.label_disagreements_first, name="label_first"),
]
