from typing import Any

from django import forms

from evalapp.judging.judges import live_judges
from evalapp.judging.metrics import METRICS
from evalapp.judging.models import Judge
from evalapp.judging.runs import CONCURRENCY, MAX_CONCURRENCY
from labeling.datasets.models import Dataset

OFFERED = {spec: metric.formula for spec, metric in METRICS.items()} | {
    "deepeval.faithfulness:penalize_ambiguous_claims=true": "Supported claims ÷ claims."
}


class RunForm(forms.Form):
    judge = forms.ModelChoiceField(Judge.objects.none(), to_field_name="name", empty_label=None)
    rag_version = forms.ChoiceField(label="RAG version", required=False)
    concurrency = forms.IntegerField(
        label="Rows at a time", min_value=1, max_value=MAX_CONCURRENCY, initial=CONCURRENCY
    )
    fresh = forms.BooleanField(
        label="Ask again where a stored score could be reused", required=False
    )

    def __init__(self, dataset: Dataset, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["judge"].queryset = live_judges()
        fields["rag_version"].choices = [("", "All"), *((v, v) for v in dataset.rag_versions())]


class DraftingForm(forms.Form):
    prompt = forms.CharField(widget=forms.Textarea, max_length=20_000)
    judge = forms.ModelChoiceField(
        Judge.objects.filter(kind=Judge.Kind.ENDPOINT), empty_label=None, required=False
    )
    limit = forms.IntegerField(
        label="At most this many rows",
        min_value=1,
        required=False,
        help_text="The next ones in the queue. Leave it empty for all.",
    )
    with_verdicts = forms.BooleanField(label="Also draft verdicts and evidence", required=False)

    def clean_prompt(self) -> str:
        return str(self.cleaned_data["prompt"]).replace("\r\n", "\n")
