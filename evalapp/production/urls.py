from django.urls import path

from evalapp.production import receiver, views

urlpatterns = [
    path("v1/traces", receiver.export_traces, name="export_traces"),
    path("d/<int:dataset_id>/production/traces/", views.traces, name="production_traces"),
]
