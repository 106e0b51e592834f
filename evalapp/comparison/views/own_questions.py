"""The page that shows the drafted judge of a team's own question, and pairs other pins with it."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from evalapp.comparison.loading.oracles import Reader, outdated_question
from evalapp.comparison.loading.pin_settings import change_setting, describe_reading, setting_of
from evalapp.comparison.views.links import Links
from evalapp.judging.pins.drafted_judge import draft_judge
from evalapp.judging.pins.titles import title_of_pin
from evalapp.judging.scores.used_pins import pin_in, pins_of
from labeling.accounts.access import SignedInRequest
from labeling.annotation.views.forms import cleaned_or_refuse
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset
from labeling.oracle.own_questions import OwnQuestion


class PairingForm(forms.Form):
    pin = forms.CharField()
    action = forms.ChoiceField(choices={"pair": "Pair", "unpair": "Undo the pairing"})
    version = forms.IntegerField(min_value=1, max_value=10**9)  # the one that the page showed


def _question(dataset: Dataset, key: str) -> OwnQuestion:
    if question := dataset.catalogue.question_named(key):
        return question
    raise Http404


@require_safe
def judge_page(request: SignedInRequest, dataset_id: int, key: str) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    question = _question(dataset, key)
    reader = Reader(dataset)
    compared, outdated, others = [], [], []
    for pin in pins_of(dataset):
        reading = reader.read(pin)
        earlier = outdated_question(dataset.catalogue, reading.oracle)
        is_by_hand = bool(setting_of(dataset, pin).paired_with)
        if reading.oracle == question.key:
            compared.append((pin, reading, is_by_hand))
        elif earlier and earlier.question == question:
            outdated.append((pin, earlier.version, is_by_hand))
        else:
            others.append(pin)
    context = {
        "dataset": dataset,
        "links": Links(dataset.pk, {}),
        "question": question,
        "draft": draft_judge(dataset.catalogue, question),
        "compared": compared,
        "outdated": outdated,
        "others": others,
        "can_change": not dataset.archived,
    }
    return render(request, "comparison/question_judge.html", context)


@require_POST
def pair(request: SignedInRequest, dataset_id: int, key: str) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    question = _question(dataset, key)
    form = cleaned_or_refuse(PairingForm(request.POST))
    pin = pin_in(dataset, form["pin"])
    pairing = f"{question.key}@{form['version']}" if form["action"] == "pair" else ""
    change_setting(dataset, pin, paired_with=pairing)
    messages.success(request, f"{title_of_pin(pin, dataset)}: {describe_reading(dataset, pin)}")
    return redirect("compare_judge", dataset.pk, question.key)
