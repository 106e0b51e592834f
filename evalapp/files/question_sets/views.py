import tempfile
from collections import Counter

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django_htmx.http import HttpResponseClientRefresh

from evalapp.files.models import Question, QuestionSet
from evalapp.files.question_sets import drafting
from evalapp.judging.pins.judges import chat_judges
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.errors import InputError
from labeling.text.storable import MAX_TEXT, make_storable

MAX_QUESTIONS = 200  # each has three fields on its page, and Django takes 1,000 in a post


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
        given = form.cleaned_data
        try:
            started = drafting.start(form.instance, given["documents"], given["questions"])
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


def question_set(request: SignedInRequest, set_id: int) -> HttpResponse:
    own = _own(request, set_id)
    if request.method == "POST":
        return _act(request, own)
    passages = list(own.passages.prefetch_related("questions"))
    is_live = any(one.is_live for one in passages)
    if request.htmx and not is_live:
        return HttpResponseClientRefresh()
    costs = [one.cost for one in passages]
    context = {
        "set": own,
        "passages": passages,
        "is_live": is_live,
        "states": dict(Counter(one.state for one in passages)),
        "drafted": sum(len(one.questions.all()) for one in passages),
        "cost": None if None in costs else sum(filter(None, costs)),
    }
    return render(request, "files/question_set.html", context)


def _act(request: SignedInRequest, own: QuestionSet) -> HttpResponse:
    if "delete" in request.POST:
        own.delete()
        return redirect("question_sets")
    accepted = _review(own, request.POST)
    if "stop" in request.POST:
        drafting.stop(own)
    elif "resume" in request.POST:
        drafting.resume(own)
    elif "download" in request.POST and accepted:
        return redirect("question_sheet", own.pk)
    elif "download" in request.POST:
        messages.warning(request, "Accept some questions first.")
    else:
        messages.success(request, f"Saved. Questions accepted: {accepted}.")
    return redirect("question_set", own.pk)


def _review(own: QuestionSet, posted: QueryDict) -> int:
    """Saves the questions that the page had on it, and counts the accepted ones."""
    questions = Question.objects.filter(passage__question_set=own)
    for one in questions:
        if f"text-{one.pk}" in posted:
            text, reference = (_typed(posted, f"{name}-{one.pk}") for name in ("text", "reference"))
            one.edited |= (text, reference) != (one.text, one.reference)
            one.text, one.reference = text, reference
            one.accepted = bool(text) and str(one.pk) in posted.getlist("accepted")
            one.save()
    return questions.filter(accepted=True).count()


def _typed(posted: QueryDict, name: str) -> str:
    return str(make_storable(posted.get(name, "").replace("\r\n", "\n").strip()))


def question_sheet(request: SignedInRequest, set_id: int) -> FileResponse:
    from evalapp.files.question_sets import sheet  # it brings openpyxl

    own = _own(request, set_id)
    out = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
    sheet.write(own, out)
    out.seek(0)
    name = slugify(own.name, allow_unicode=True) or "questions"
    return FileResponse(out, as_attachment=True, filename=f"{name}.xlsx")


def _own(request: SignedInRequest, set_id: int) -> QuestionSet:
    require_lead(request.user)
    return get_object_or_404(request.user.question_sets, pk=set_id)
