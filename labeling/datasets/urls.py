from django.urls import path

from labeling.datasets import views
from labeling.datasets.audit_views import audit_log

urlpatterns = [
    path("audit/", audit_log, name="dataset_log"),
    path("guidelines/", views.guidelines, name="guidelines"),
    path("team/", views.team, name="team"),
    path("team/<int:user_id>/remove/", views.remove_member, name="remove_member"),
    path("team/<int:user_id>/link/", views.new_link, name="new_link"),
]
