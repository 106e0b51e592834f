"""The pages for signing in and for choosing a password."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import Link, User
from labeling.accounts.people import disconnect_sign_on, find_link, use_link
from labeling.accounts.signed_in import BACKEND
from labeling.accounts.throttling import clear_failures, remember_browser
from labeling.accounts.tokens import revoke_all
from labeling.audit.log import Kind, record


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return remember_browser(super().form_valid(form), form.get_user())


@login_not_required
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret, Link.Purpose.SIGN_IN)
    if link and use_link(link):
        login(request, link.user, BACKEND)
    if not request.user.is_authenticated:
        return _spent_link_page(request)
    wanted = request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return HttpResponseRedirect(wanted) if is_ours else redirect("home")


@login_not_required
def invitation_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only setting the password spends the link, since chat apps open links to preview them."""
    link = find_link(secret, Link.Purpose.INVITATION)
    if link is None:
        return _spent_link_page(request)
    user = link.user
    # Tokens that an admin has made for a newcomer outlast the newcomer's first password.
    is_reset = user.has_been_used
    form = SetPasswordForm(user, request.POST or None)
    if form.is_valid():
        form.save(commit=False)  # Hashing is slow, so it comes before the transaction.
        with transaction.atomic():
            if not use_link(link):
                return _spent_link_page(request)
            user.save(update_fields=["password"])
            login(request, user, BACKEND)
            clear_failures(user)
            record(Kind.ACCESS, "Chose a password, by a link.")
            if is_reset:
                _revoke_tokens(request, user)
                # Whoever knew the old password could have connected an identity of their own.
                disconnect_sign_on(user)
        return remember_browser(redirect("home"), user)
    loses_tokens = is_reset and user.tokens.exists()
    context = {"form": form, "invited": user, "secret": secret, "loses_tokens": loses_tokens}
    return render(request, "accounts/invitation.html", context)


def _spent_link_page(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=410)


def change_password(request: SignedInRequest) -> HttpResponse:
    user = request.user
    form = PasswordChangeForm(user, request.POST or None)
    if form.is_valid():
        form.save(commit=False)
        with transaction.atomic():
            user.save(update_fields=["password"])
            user.links.all().delete()
            record(Kind.ACCESS, "Changed their password.")
            messages.success(request, "Your password is changed. Other browsers are signed out.")
            if "keep_tokens" not in request.POST:
                _revoke_tokens(request, user)
        update_session_auth_hash(request, user)
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


def _revoke_tokens(request: HttpRequest, user: User) -> None:
    """Whoever knew the old password could have made a token with it."""
    if revoke_all(user):
        messages.warning(request, "Your tokens are revoked. Make new ones for your programs.")
