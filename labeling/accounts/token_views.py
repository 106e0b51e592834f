"""The page on which people make and revoke their tokens."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import User
from labeling.accounts.tokens import DEFAULT_DAYS, add_token, revocable_by, revoke
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME

_NEVER = "never"


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="What it is for, such as nightly CI.")
    days = forms.ChoiceField(
        label="Expires",
        choices=[(days, f"In {days} days") for days in (30, DEFAULT_DAYS, 365)]
        + [(_NEVER, "Never")],
        initial=DEFAULT_DAYS,
        required=False,
    )

    def clean_days(self) -> int | None:
        choice = self.cleaned_data["days"] or DEFAULT_DAYS
        return None if choice == _NEVER else int(choice)


def tokens_page(request: SignedInRequest) -> HttpResponse:
    form = TokenForm(request.POST or None)
    secret = None
    if form.is_valid():
        try:
            secret = _add_once(request.user, form.cleaned_data["name"], form.cleaned_data["days"])
        except InputError as error:
            form.add_error("name", str(error))
        else:
            form = TokenForm()  # No redirect: a message would carry the secret through a cookie.
    revocable = revocable_by(request.user).select_related("user").order_by("-pk")
    context = {"form": form, "secret": secret, "tokens": revocable}
    return render(request, "accounts/tokens.html", context)


@transaction.atomic
def _add_once(user: User, name: str, days: int | None) -> str:
    """A reload or a double click sends the same name again, and must not make a second token."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if any(not token.has_expired for token in user.tokens.filter(name=name)):
        raise InputError(
            "You already have a token of this name, so no other was made. "
            "If you have not copied it, revoke it and make it again."
        )
    return add_token(user, name, days)


@require_POST
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    revoke(get_object_or_404(revocable_by(request.user), pk=token_id))
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
