"""Defining judges and finding them."""

import re
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.db.models import QuerySet

from evalapp.judging import nli
from evalapp.judging.models import Judge
from labeling.errors import InputError

LOCAL = "local"
MAX_TIMEOUT = 3600


class JudgeForm(forms.ModelForm[Judge]):
    timeout = forms.FloatField(
        label="Timeout in seconds", min_value=0.1, max_value=MAX_TIMEOUT, initial=120
    )
    price_in = forms.FloatField(label="Price of a million tokens in", min_value=0, required=False)
    price_out = forms.FloatField(label="Price of a million tokens out", min_value=0, required=False)

    class Meta:
        model = Judge
        fields = ["name", "base_url", "model", "api_key_env", "timeout", "price_in", "price_out"]
        help_texts = {
            "base_url": "Up to /chat/completions, such as http://localhost:11434/v1",
            "api_key_env": "The name of a variable in the worker's environment, not the key.",
        }

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name.lower() == LOCAL:
            raise forms.ValidationError("The built-in judge has this name.")
        return name

    def clean_base_url(self) -> str:
        url: str = self.cleaned_data["base_url"].rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(url)
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or re.search(r"\s", url):
            raise forms.ValidationError("Give an address that starts with http:// or https://.")
        # The address is part of every pin, and so of every export.
        if parts.username or parts.password or parts.query or parts.fragment:
            raise forms.ValidationError("Leave out passwords and queries: the address is exported.")
        return url

    def clean_api_key_env(self) -> str:
        name: str = self.cleaned_data["api_key_env"]
        if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", name):
            raise forms.ValidationError("Give the name of a variable, such as OPENAI_API_KEY.")
        return name

    def clean(self) -> None:
        super().clean()
        prices = [self.cleaned_data.get(price) for price in ("price_in", "price_out")]
        if prices.count(None) == 1 and not self.errors:
            self.add_error("price_out", "Give both prices or neither.")


def add_judge(**fields: Any) -> Judge:
    form = JudgeForm(fields)
    for name, errors in form.errors.items():
        raise InputError(f"Cannot add the judge. {name.replace('_', '-')}: {errors[0]}")
    return form.save()


def local_judge() -> Judge:
    defaults = {"kind": Judge.Kind.LOCAL, "model": nli.MODEL}
    return Judge.objects.get_or_create(name=LOCAL, defaults=defaults)[0]


def live_judges() -> QuerySet[Judge]:
    """Those that can answer about any row, which a recording cannot."""
    local_judge()
    return Judge.objects.exclude(kind=Judge.Kind.RECORDING).order_by("kind", "name")


def judge_named(name: str) -> Judge:
    names = ", ".join(judge.name for judge in live_judges())
    if judge := Judge.objects.filter(name=name.strip()).first():
        return judge
    raise InputError(f"There is no judge named {name!r}. There are: {names}.")
