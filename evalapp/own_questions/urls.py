from django.urls import path

from evalapp.own_questions import views

urlpatterns = [
    path("", views.question_list, name="own_questions"),
    path("<str:key>/", views.question_page, name="own_question"),
    path("<str:key>/retire/", views.retire, name="retire_own_question"),
    path("<str:key>/restore/", views.restore, name="restore_own_question"),
]
