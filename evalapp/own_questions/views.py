"""The pages on which a lead adds, edits, retires and restores a dataset's own questions."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evalapp.own_questions import changing
from evalapp.own_questions.describing import describe_standing, detail_of, list_questions
from evalapp.own_questions.forms import AddForm, EditForm
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.own_questions import OwnQuestion


def question_list(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = AddForm(request.POST or None)
    if form.is_valid():
        try:
            return _done(request, dataset, changing.add_question(dataset, **form.cleaned_data))
        except InputError as error:
            _show_on(form, error)
    context = {"dataset": dataset, "form": form, "questions": list_questions(dataset)}
    return render(request, "own_questions/list.html", context)


def question_page(request: SignedInRequest, dataset_id: int, key: str) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    question = _question_or_404(dataset, key)
    initial = question.current.model_dump(mode="json") | {"seen_version": question.version}
    form = EditForm(request.POST.copy() or None, initial=initial)
    if form.is_valid():
        try:
            edited = changing.edit_question(dataset, key, **form.cleaned_data)
            return _done(request, dataset, edited)
        except InputError as error:
            _show_on(form, error)
            # The error has told the lead of the other edit, so saving again is their choice.
            question = _question_or_404(dataset, key)
            form.data["seen_version"] = str(question.version)  # type: ignore[index]
    context = {"dataset": dataset, "form": form, "question": detail_of(dataset, question)}
    return render(request, "own_questions/question.html", context)


@require_POST
def retire(request: SignedInRequest, dataset_id: int, key: str) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    _question_or_404(dataset, key)
    return _done(request, dataset, changing.retire_question(dataset, key))


@require_POST
def restore(request: SignedInRequest, dataset_id: int, key: str) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    _question_or_404(dataset, key)
    typed = request.POST.get("version", "")
    version = int(typed[:9]) if typed.isdecimal() else None
    return _done(request, dataset, changing.restore_question(dataset, key, version))


def _question_or_404(dataset: Dataset, key: str) -> OwnQuestion:
    if key not in dataset.catalogue.questions:
        raise Http404
    return dataset.catalogue.questions[key]


def _show_on(form: forms.Form, error: InputError) -> None:
    visible = [field.name for field in form.visible_fields()]
    field = next((name for name in visible if name in error.where), None)
    form.add_error(field, str(error))


def _done(request: SignedInRequest, dataset: Dataset, question: OwnQuestion) -> HttpResponse:
    messages.success(request, describe_standing(dataset, question))
    return redirect("own_questions", dataset.pk)
