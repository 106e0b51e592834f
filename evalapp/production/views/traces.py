"""The Traces page: what has become of a dataset's traces, and how they are masked."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from evalapp.judging.runs.progress import a_worker_is_alive
from evalapp.masking.models import Policy
from evalapp.masking.patterns import parse_patterns
from evalapp.masking.policy import masker_with, policy_of, save_policy
from evalapp.production.limits import KEPT_WITHOUT_ROW, MAX_SPANS_IN_TRACE
from evalapp.production.views.summary import summarise
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.errors import InputError


class MaskingForm(forms.ModelForm[Policy]):
    sample = forms.CharField(
        label="A text to try them on",
        help_text="It is not stored.",
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
    )

    class Meta:
        model = Policy
        fields = ["masks_traces", "patterns"]
        labels = {"masks_traces": "Mask personal data in traces", "patterns": "Your own patterns"}
        help_texts = {"patterns": r"One regular expression a line, such as CUSTOMER=C-\d{6}"}
        widgets = {"patterns": forms.Textarea({"rows": 3, "spellcheck": "false"})}

    def clean_patterns(self) -> str:
        patterns: str = self.cleaned_data["patterns"]
        try:
            parse_patterns(patterns)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return patterns

    def masked_sample(self) -> str:
        try:
            return masker_with(self.cleaned_data["patterns"]).mask(str(self.cleaned_data["sample"]))
        except InputError as error:
            self.add_error("patterns", str(error))
            return ""


def traces_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    policy = policy_of(dataset)
    is_masked = policy.masks_traces  # It is read first, because validating the form changes it.
    form = MaskingForm(request.POST or None, instance=policy)
    masked_sample = ""
    if form.is_valid():
        if "try" not in request.POST:
            save_policy(form.save(commit=False))
            messages.success(request, "Saved. Rows that are already stored stay as they are.")
            return redirect("production_traces", dataset.pk)
        masked_sample = form.masked_sample()
    context = {
        "dataset": dataset,
        "summary": summarise(dataset),
        "form": form,
        "masked_sample": masked_sample,
        "is_masked": is_masked,
        "has_worker": a_worker_is_alive(),
        "endpoint": request.build_absolute_uri(reverse("export_traces")),
        "address": request.build_absolute_uri(reverse("home")).removesuffix("/"),
        "quiet": settings.TRACE_QUIET,
        "kept_days": KEPT_WITHOUT_ROW.days,
        "max_spans": MAX_SPANS_IN_TRACE,
    }
    return render(request, "production/traces.html", context)
