from django.urls import path

from labeling.annotation.views import (
    disputes,
    kinds,
    labelling,
    notes,
    practice,
    rows,
    suggestions,
    team,
)

urlpatterns = [
    path("label/", labelling.label_next, name="label"),
    path("label/back/", labelling.go_back, name="label_back"),
    path("label/<int:row_id>/", labelling.label_row, name="label_row"),
    path("label/<int:row_id>/submit/", labelling.submit, name="submit"),
    path("label/<int:row_id>/draft/", labelling.save_draft, name="draft"),
    path("label/<int:row_id>/suggest/", suggestions.suggest, name="suggest"),
    path("label/<int:row_id>/skip/", labelling.set_aside, {"flag": False}, name="skip"),
    path("label/<int:row_id>/flag/", labelling.set_aside, {"flag": True}, name="flag"),
    path("label/<int:row_id>/kinds/", kinds.offer_kinds, name="offer_kinds"),
    path("practice/", practice.practice_page, name="practice"),
    path("my-labels/", labelling.my_labels, name="my_labels"),
    path("rows/", rows.row_list, name="rows"),
    path("rows/act/", rows.act, name="act"),
    path("rows/<int:row_id>/", rows.row_page, name="row"),
    path("rows/<int:row_id>/revise/", rows.revise, name="revise"),
    path("rows/<int:row_id>/decide/", disputes.decide, name="decide"),
    path("contradictions/", rows.contradictions, name="contradictions"),
    path("kinds/", kinds.kind_names, name="kind_names"),
    path("notes/", notes.notes_page, name="notes"),
    path("disputes/", disputes.disputes, name="disputes"),
    path("settings/", team.settings_page, name="settings"),
]
