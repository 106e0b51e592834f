from django.urls import path

from evalapp.production.views.receiver import export_langfuse_traces, export_logs, export_traces
from evalapp.production.views.sampling import sampling_page
from evalapp.production.views.traces import traces_page
from evalapp.production.views.trend import trend_page

urlpatterns = [
    path("v1/traces", export_traces, name="export_traces"),
    path("v1/logs", export_logs, name="export_logs"),
    path("api/public/otel/v1/traces", export_langfuse_traces, name="export_langfuse_traces"),
    path("d/<int:dataset_id>/production/traces/", traces_page, name="production_traces"),
    path("d/<int:dataset_id>/production/sampling/", sampling_page, name="production_sampling"),
    path("d/<int:dataset_id>/production/", trend_page, name="production_trend"),
]
