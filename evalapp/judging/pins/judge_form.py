"""Adds, changes and retires judges. The page and the command both go through its form."""

import re
from copy import copy
from typing import Any
from urllib.parse import urlsplit

from django import forms

from evalapp.judging.endpoints import keys
from evalapp.judging.endpoints.endpoint import REFUSABLE
from evalapp.judging.metrics.options import LOCAL
from evalapp.judging.models import Currency, Judge
from evalapp.judging.pins.naming import rename_all
from evalapp.judging.pins.presets import Preset
from evalapp.judging.pins.pricing import price_runs_of
from labeling.audit.log import Kind, record
from labeling.errors import InputError

MAX_TIMEOUT = 3600  # seconds
KINDS = (Judge.Kind.ENDPOINT, Judge.Kind.EMBEDDINGS, Judge.Kind.SYSTEM_ONE)
# What the page and the command give a new judge. A saved gate's judge has only what its file says.
# Ragas's own 1,024 tokens cut long answers off, and Groq counts a higher limit against the minute.
NEW_JUDGE = {"ragas_max_tokens": 4096}
_MAX_LIMIT = 10**7
_SAMPLING_HELP = "Leave it empty for each framework's own."
_LIMIT_HELP = "For all workers together. Leave it empty for no limit."


def _limit_field(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=help_text, min_value=1, max_value=_MAX_LIMIT, required=False
    )


class JudgeForm(forms.ModelForm[Judge]):
    kind = forms.ChoiceField(choices=[(kind.value, kind.label) for kind in KINDS])
    api_key = forms.CharField(
        label="Key",
        help_text="It is stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        max_length=10_000,
        required=False,
    )
    timeout = forms.FloatField(
        label="Timeout in seconds", min_value=0.1, max_value=MAX_TIMEOUT, initial=120
    )
    price_in = forms.FloatField(label="Price of a million tokens in", min_value=0, required=False)
    price_out = forms.FloatField(
        label="Price of a million tokens out",
        min_value=0,
        required=False,
        help_text="Copy both from the provider's price list. Without them, no cost can be shown.",
    )
    price_cached = forms.FloatField(
        label="Price of a million cached tokens in",
        min_value=0,
        required=False,
        help_text="Leave it empty if they cost the same as other tokens in.",
    )
    temperature = forms.FloatField(
        min_value=0, max_value=2, required=False, help_text=_SAMPLING_HELP
    )
    max_tokens = _limit_field(
        "Tokens in a reply, at most", "For both frameworks. DeepEval has no limit of its own."
    )
    ragas_max_tokens = _limit_field(
        "Or for Ragas alone", "With both empty, Ragas cuts a reply at 1,024."
    )
    refuses = forms.MultipleChoiceField(
        label="Parameters and reply formats that it refuses",
        choices=[(name, name) for name in REFUSABLE],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="The check before a run finds these. max_tokens becomes max_completion_tokens.",
    )
    max_concurrency = _limit_field("Requests at a time", _LIMIT_HELP)
    requests_per_minute = _limit_field("Requests a minute", _LIMIT_HELP)

    class Meta:
        model = Judge
        fields = [
            "name",
            "kind",
            "base_url",
            "model",
            "api_key_env",
            "api_key",
            "price_in",
            "price_out",
            "price_cached",
            "api_version",
            "timeout",
            "max_concurrency",
            "requests_per_minute",
            "temperature",
            "max_tokens",
            "ragas_max_tokens",
            "refuses",
            "unwrap_fences",
            "strip_thinking",
        ]
        labels = {
            "api_key_env": "Or the variable that holds it",
            "unwrap_fences": "Unwrap JSON that comes in a Markdown fence",
            "strip_thinking": "It puts its thinking before its answer",
        }
        help_texts = {
            "name": "A short name of your choice, which leads will see.",
            "model": "As the provider lists it.",
            "base_url": "Up to /chat/completions, such as http://localhost:11434/v1",
            "api_key_env": "Its name in the worker's environment.",
            "api_version": "Only for Azure OpenAI, where the model is the deployment's name. "
            "An address that ends in /openai/v1 needs none.",
            "strip_thinking": "A run finds this, and gives the frameworks only the answer.",
        }

    def __init__(self, *args: Any, preset: Preset | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._preset = preset
        self._word_for(preset)
        for name in ("name", "kind"):  # runs and specs refer to them
            self.fields[name].disabled = self.instance.pk is not None
        variable = self.data.get("api_key_env", "").strip()
        self._has_bad_variable = not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", variable)
        if self._has_bad_variable:  # it is probably a key, which must not come back in the page
            data: Any = self.data
            data = data.copy()
            data["api_key_env"] = ""
            self.data = data

    def _word_for(self, preset: Preset | None) -> None:
        """Fits the labels and the help to the currency, the provider and a stored key."""
        if currency := Currency.current():
            for name in ("price_in", "price_out", "price_cached"):
                self.fields[name].label = f"{self.fields[name].label} ({currency})"
        if self.instance.encrypted_key:
            self.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it."
        if preset is None:
            return
        example = preset.address_example
        self.fields["base_url"].help_text = f"Such as {example}" if example else ""
        if preset.key_variable:
            variable = self.fields["api_key_env"]
            variable.help_text += (
                f" For {preset.title}'s address, the default is {preset.key_variable}."
            )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name.lower() == LOCAL:
            raise forms.ValidationError("The built-in judge has this name.")
        return name

    def clean_base_url(self) -> str:
        url = re.sub(
            r"(/chat/completions|/embeddings|/v1/systemone)?/*$", "", self.cleaned_data["base_url"]
        )
        try:
            parts = urlsplit(url)
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or re.search(r"\s", url):
            raise forms.ValidationError("Give an address that starts with http:// or https://.")
        if "api-version=" in parts.query:
            raise forms.ValidationError("Leave out the query, and give the API version apart.")
        # The address is part of every pin, and so of every export.
        if parts.username or parts.password or parts.query or parts.fragment:
            raise forms.ValidationError("Leave out passwords and queries: the address is exported.")
        return url

    def clean_api_key_env(self) -> str:
        if self._has_bad_variable:
            raise forms.ValidationError("Give the name of a variable, such as OPENAI_API_KEY.")
        return str(self.cleaned_data["api_key_env"])

    def clean_api_key(self) -> str:
        key: str = self.cleaned_data["api_key"]
        if key and not keys.is_usable(key):
            raise forms.ValidationError("A key is one line of ASCII characters.")
        return key

    def clean_api_version(self) -> str:
        version: str = self.cleaned_data["api_version"]
        if not re.fullmatch(r"[A-Za-z0-9.-]*", version):
            raise forms.ValidationError("Give a version such as 2024-10-21.")
        return version

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        cleaned = self.cleaned_data
        if self._preset and not (cleaned["api_key"] or cleaned["api_key_env"]):
            cleaned["api_key_env"] = self._preset.key_variable_for(cleaned["base_url"])
        if cleaned["kind"] != Judge.Kind.ENDPOINT and cleaned["price_in"] is not None:
            # Such models are priced by input alone.
            cleaned["price_out"] = cleaned["price_out"] or 0
        if (cleaned["price_in"] is None) != (cleaned["price_out"] is None):
            self.add_error("price_out", "Give both prices or neither.")
        elif cleaned["price_in"] is None and cleaned["price_cached"] is not None:
            self.add_error("price_cached", "Give the prices of tokens in and out too.")
        if cleaned["api_key"] and cleaned["api_key_env"]:
            self.add_error("api_key", "Give the key or its variable, not both.")
        elif cleaned["api_key"]:
            self.instance.encrypted_key = keys.encrypt(cleaned["api_key"])
        elif cleaned["api_key_env"]:
            self.instance.encrypted_key = ""
        elif self.instance.encrypted_key and "base_url" in self.changed_data:
            # Otherwise whoever can change the address could have the key sent to them.
            self.add_error("api_key", "Enter the key again for the new address.")

    def save(self, commit: bool = True) -> Judge:
        action = "Added"
        if self.instance.pk:
            action = f"Changed {', '.join(self.changed_data) or 'nothing'} of"
        judge = super().save(commit)
        record(Kind.SETTING, f"{action} the judge {judge}.")
        rename_all()
        price_runs_of(judge)
        return judge


def add_judge(preset: Preset | None = None, **fields: Any) -> Judge:
    defaults: dict[str, Any] = {"kind": Judge.Kind.ENDPOINT, "timeout": 120}
    if preset:
        defaults["base_url"] = preset.base_url
    return _save(JudgeForm(defaults | fields, preset=preset), "add")


def change_judge(name: str, /, **fields: Any) -> Judge:
    return _save(_form_to_change(_changeable_judge(name), fields), "change")


def has_settings(judge: Judge, fields: dict[str, Any]) -> bool:
    """Whether saving these fields would leave the judge as it is."""
    edited = copy(judge)
    form = _form_to_change(edited, fields)
    if not form.is_valid():
        return False
    names = [name for name in JudgeForm.Meta.fields if name != "api_key"]
    before, after = (forms.model_to_dict(one, names) for one in (judge, edited))
    return before == after and _stored_key(judge) == _stored_key(edited)


def _stored_key(judge: Judge) -> str | None:
    """The same key is encrypted differently each time, so keys are compared in the clear."""
    return keys.decrypt(judge.encrypted_key) if judge.encrypted_key else ""


def _form_to_change(judge: Judge, fields: dict[str, Any]) -> JudgeForm:
    current = forms.model_to_dict(judge, JudgeForm.Meta.fields)
    if fields.get("api_key"):
        current["api_key_env"] = ""
    return JudgeForm(current | fields, instance=judge)


def set_retired(name: str, *, retired: bool) -> Judge:
    """A retired judge is offered and asked nowhere. Its pins and scores stay."""
    judge = _changeable_judge(name)
    if Judge.objects.filter(pk=judge.pk, retired=not retired).update(retired=retired):
        record(Kind.SETTING, f"{'Retired' if retired else 'Brought back'} the judge {judge}.")
    judge.retired = retired
    return judge


def _changeable_judge(name: str) -> Judge:
    judge = Judge.objects.filter(name=name.strip(), kind__in=KINDS).first()
    if judge is None:
        raise InputError(f"There is no judge named {name!r} that can be changed.")
    return judge


def _save(form: JudgeForm, verb: str) -> Judge:
    for name, errors in form.errors.items():
        message = f"Cannot {verb} the judge. {name.replace('_', '-')}: {errors[0]}"
        raise InputError(message).at(name)
    return form.save()
