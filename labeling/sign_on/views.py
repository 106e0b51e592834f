"""Sends a person to the provider, and signs them in when they come back.

The views import `provider` only when they run. Authlib is slow to load, and every command that
prints a link loads this module.
"""

from dataclasses import asdict, dataclass
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import User
from labeling.accounts.signed_in import BACKEND
from labeling.errors import InputError
from labeling.sign_on import admitting
from labeling.sign_on.config import Config, working_config
from labeling.sign_on.visitor import ProviderError, Visitor
from labeling.text.storable import digest

# evalapp hears of a lost group or a closed account only at a sign-on, so sessions are short.
SESSION_LIFE = timedelta(hours=12)


@dataclass(frozen=True)
class Purpose:
    """What an attempt is for. It waits in the session, which never holds a link's secret."""

    next: str = ""
    link_digest: str = ""
    connecting_user: int | None = None


@login_not_required
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    wanted, secret = request.POST.get("next", ""), request.POST.get("link")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    purpose = Purpose(next=wanted if is_ours else "", link_digest=digest(secret) if secret else "")
    return _leave_for_provider(request, purpose)


@require_POST
def connect(request: SignedInRequest) -> HttpResponse:
    """It asks for the password, or anyone at an unlocked screen could add a way in of their own."""
    password = request.POST.get("password", "")
    if authenticate(request, username=request.user.username, password=password) != request.user:
        messages.error(request, "That is not your password. Nothing was connected.")
        return redirect("password")
    return _leave_for_provider(request, Purpose(connecting_user=request.user.pk))


def _leave_for_provider(request: HttpRequest, purpose: Purpose) -> HttpResponse:
    from labeling.sign_on import provider

    config = working_config()
    if config is None:
        return redirect("sign_in")
    path = reverse("sign_on_callback")
    redirect_uri = settings.URL + path if settings.URL else request.build_absolute_uri(path)
    try:
        url = iri_to_uri(provider.begin(request, config, redirect_uri, asdict(purpose)))
    except InputError as error:
        return _back_with(request, error, purpose)
    # Browsers hold every redirect after a form against the policy's form-action, and a provider
    # may pass people on to hosts that evalapp cannot know. A page that refreshes ends the form.
    response = render(request, "sign_on/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@login_not_required
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    from labeling.sign_on import provider

    config = working_config()
    if config is None:
        return redirect("sign_in")
    # Reading the user first empties a session that has ended, with the attempts that it began.
    is_signed_in = request.user.is_authenticated
    stored = provider.purpose_of(request)
    if stored is None:
        if is_signed_in:
            return redirect("home")
        # Some providers send no state with an error. Anyone could then have written its words.
        if "error" in request.GET:
            messages.error(request, "The sign-on was cancelled, or the provider did not allow it.")
        else:
            messages.error(request, "That sign-on is over, or began in another browser. Try again.")
        return redirect("sign_in")
    purpose = Purpose(**stored)
    try:
        return _complete(request, config, purpose, provider.finish(request, config))
    except InputError as error:
        return _back_with(request, error, purpose)


def _complete(
    request: HttpRequest, config: Config, purpose: Purpose, visitor: Visitor
) -> HttpResponse:
    role = config.role_of(visitor.groups)
    if purpose.connecting_user:
        if not isinstance(request.user, User) or request.user.pk != purpose.connecting_user:
            raise InputError("You were signed out meanwhile. Nothing was connected.")
        admitting.connect_account(visitor, role, request.user)
        messages.success(request, f"You can now sign in with {config.name}, as {visitor}.")
        return redirect("password")
    if purpose.link_digest:
        user = admitting.admit_by_link(visitor, role, purpose.link_digest)
    else:
        user = admitting.admit(visitor, role)
    login(request, user, BACKEND)
    request.session.set_expiry(SESSION_LIFE)
    return HttpResponseRedirect(purpose.next or reverse("home"))


def _back_with(request: HttpRequest, error: InputError, purpose: Purpose) -> HttpResponse:
    message = str(error)
    if isinstance(error, ProviderError):
        message += " Passwords still work."
        if purpose.link_digest:
            message += " Your link is not spent, so you can open it again."
    messages.error(request, message)
    if purpose.connecting_user:
        return redirect("password")
    return redirect(reverse("sign_in", query={"next": purpose.next} if purpose.next else None))
