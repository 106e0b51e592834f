from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import Link
from labeling.accounts.people import find_link, use_link
from labeling.accounts.signed_in import BACKEND
from labeling.accounts.throttling import forgive
from labeling.accounts.tokens import add_token, revocable_by, revoke
from labeling.audit.log import Kind, record
from labeling.text.storable import MAX_NAME


class TokenForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="What it is for, such as nightly CI.")


@login_not_required
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret, Link.Purpose.SIGN_IN)
    if link and use_link(link):
        login(request, link.user, BACKEND)
    return redirect("home") if request.user.is_authenticated else _spent(request)


@login_not_required
def invitation_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Spent only when the password is set, since chat apps open links to preview them."""
    link = find_link(secret, Link.Purpose.INVITATION)
    if link is None:
        return _spent(request)
    form = SetPasswordForm(link.user, request.POST or None)
    if form.is_valid() and use_link(link):
        login(request, form.save(), BACKEND)
        forgive(link.user)
        record(Kind.ACCESS, "Chose a password, by a link.")
        return redirect("home")
    return render(request, "accounts/invitation.html", {"form": form, "invited": link.user})


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=410)


def password(request: SignedInRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.user.links.all().delete()
        record(Kind.ACCESS, "Changed their password.")
        messages.success(request, "Your password is changed. Other browsers are signed out.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


def tokens(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        # No redirect: a message would carry the secret through a cookie.
        form, secret = TokenForm(), add_token(request.user, form.cleaned_data["name"])
    listed = revocable_by(request.user).select_related("user").order_by("-pk")
    context = {"form": form, "secret": secret, "tokens": listed}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    revoke(get_object_or_404(revocable_by(request.user), pk=token_id))
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
