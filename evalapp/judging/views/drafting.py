"""The page on which a lead edits the prompt for drafting claims, and starts the drafting."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from evalapp.judging.models import DraftPrompt
from evalapp.judging.pins.judges import chat_judges
from evalapp.judging.runs import drafting
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead


class DraftingForm(forms.Form):
    prompt = forms.CharField(widget=forms.Textarea, max_length=drafting.MAX_PROMPT)
    judge = forms.ModelChoiceField(chat_judges(), empty_label=None, required=False)
    limit = forms.IntegerField(
        label="At most this many rows",
        min_value=1,
        required=False,
        help_text="The next ones in the queue. Leave it empty for all.",
    )
    with_verdicts = forms.BooleanField(label="Also draft verdicts and evidence", required=False)

    def clean_prompt(self) -> str:
        return str(self.cleaned_data["prompt"]).replace("\r\n", "\n")


def drafting_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    versions = DraftPrompt.objects.filter(dataset=dataset).order_by("-version")
    text = versions[0].text if versions else drafting.FIRST_PROMPT
    form = DraftingForm(request.POST or None, initial={"prompt": text})
    if form.is_valid():
        cleaned = form.cleaned_data
        prompt = drafting.save_prompt(dataset, cleaned["prompt"], request.user.username)
        if "start" not in request.POST or cleaned["judge"] is None:
            messages.success(request, f"The prompt is saved as version {prompt.version}.")
            return redirect("drafting", dataset.pk)
        run = drafting.start_drafting(
            prompt,
            cleaned["judge"],
            with_verdicts=cleaned["with_verdicts"],
            limit=cleaned["limit"],
            by=request.user,
        )
        return redirect("run", dataset.pk, run.pk)
    context = {
        "dataset": dataset,
        "form": form,
        "versions": versions,
        "has_judge": chat_judges().exists(),
        "undrafted": len(drafting.undrafted_rows(dataset)),
        "formats": [drafting.reply_format(with_verdicts) for with_verdicts in (False, True)],
    }
    return render(request, "judging/drafting.html", context)
