from django.urls import path

from evalapp.production import receiver, views
from evalapp.production.sampling.views import sampling
from evalapp.production.trend.views import trend_page

urlpatterns = [
    path("v1/traces", receiver.export_traces, name="export_traces"),
    path("d/<int:dataset_id>/production/traces/", views.traces, name="production_traces"),
    path("d/<int:dataset_id>/production/sampling/", sampling, name="production_sampling"),
    path("d/<int:dataset_id>/production/", trend_page, name="production_trend"),
]
