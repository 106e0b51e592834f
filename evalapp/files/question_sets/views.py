"""The pages on which a lead starts a question set, reviews its drafts and downloads them."""

import tempfile
from collections import Counter

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django_htmx.http import HttpResponseClientRefresh

from evalapp.files.models import Question, QuestionSet
from evalapp.files.question_sets import drafting, sheet
from evalapp.judging.pins.judges import chat_judges
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.errors import InputError
from labeling.text.storable import MAX_TEXT, make_storable

MAX_QUESTIONS = 200  # Each has three fields on its page, and Django takes 1,000 in a post.


class QuestionSetForm(forms.ModelForm[QuestionSet]):
    documents = forms.CharField(
        widget=forms.Textarea({"dir": "auto", "rows": 12}),
        max_length=MAX_TEXT,
        help_text="Put a line of three dashes between two documents. They are sent to the judge.",
    )
    judge = forms.ModelChoiceField(chat_judges(), empty_label=None)
    questions = forms.IntegerField(
        label="At most this many questions", min_value=1, max_value=MAX_QUESTIONS, initial=20
    )
    guidance = forms.CharField(
        max_length=2_000, required=False, help_text="Such as: ask as a new customer would."
    )
    field_order = ["name", "documents", "judge", "questions"]

    class Meta:
        model = QuestionSet
        fields = ["name", "judge", "guidance"]


def question_sets(request: SignedInRequest) -> HttpResponse:
    require_lead(request.user)
    form = QuestionSetForm(request.POST or None, instance=QuestionSet(owner=request.user))
    if form.is_valid():
        fields = form.cleaned_data
        try:
            started = drafting.start(form.instance, fields["documents"], fields["questions"])
        except InputError as error:
            form.add_error("documents", str(error))
        else:
            return redirect("question_set", started.pk)
    context = {
        "form": form,
        "has_judge": chat_judges().exists(),
        "sets": request.user.question_sets.order_by("-pk"),
    }
    return render(request, "files/question_sets.html", context)


def question_set_page(request: SignedInRequest, set_id: int) -> HttpResponse:
    question_set = _own_question_set(request, set_id)
    if request.method == "POST":
        return _handle_button(request, question_set)
    passages = list(question_set.passages.prefetch_related("questions"))
    is_live = any(passage.is_live for passage in passages)
    if request.htmx and not is_live:
        return HttpResponseClientRefresh()
    costs = [passage.cost for passage in passages]
    context = {
        "set": question_set,
        "passages": passages,
        "is_live": is_live,
        "states": dict(Counter(passage.state for passage in passages)),
        "drafted": sum(len(passage.questions.all()) for passage in passages),
        "cost": None if None in costs else sum(filter(None, costs)),
    }
    return render(request, "files/question_set.html", context)


def _handle_button(request: SignedInRequest, question_set: QuestionSet) -> HttpResponse:
    if "delete" in request.POST:
        question_set.delete()
        return redirect("question_sets")
    accepted = _save_review(question_set, request.POST)
    if "stop" in request.POST:
        drafting.stop(question_set)
    elif "resume" in request.POST:
        drafting.resume(question_set)
    elif "download" in request.POST and accepted:
        return redirect("question_sheet", question_set.pk)
    elif "download" in request.POST:
        messages.warning(request, "Accept some questions first.")
    else:
        messages.success(request, f"Saved. Questions accepted: {accepted}.")
    return redirect("question_set", question_set.pk)


def _save_review(question_set: QuestionSet, posted: QueryDict) -> int:
    """Saves the questions that the page had on it, and counts the accepted ones."""
    questions = Question.objects.filter(passage__question_set=question_set)
    for question in questions:
        if f"text-{question.pk}" in posted:
            text = _posted_text(posted, f"text-{question.pk}")
            reference = _posted_text(posted, f"reference-{question.pk}")
            accepted = str(question.pk) in posted.getlist("accepted")
            drafting.review(question, text=text, reference=reference, accepted=accepted)
    return questions.filter(accepted=True).count()


def _posted_text(posted: QueryDict, name: str) -> str:
    return str(make_storable(posted.get(name, "").replace("\r\n", "\n").strip()))


def question_sheet(request: SignedInRequest, set_id: int) -> FileResponse:
    question_set = _own_question_set(request, set_id)
    out = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    sheet.write(question_set, out)
    out.seek(0)
    name = slugify(question_set.name, allow_unicode=True) or "questions"
    return FileResponse(out, as_attachment=True, filename=f"{name}.xlsx")


def _own_question_set(request: SignedInRequest, set_id: int) -> QuestionSet:
    require_lead(request.user)
    return get_object_or_404(request.user.question_sets, pk=set_id)
