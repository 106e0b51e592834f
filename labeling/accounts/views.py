from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from labeling.accounts.models import Link
from labeling.accounts.people import find_link, use_link


@login_not_required
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret, Link.Purpose.SIGN_IN)
    if link and use_link(link):
        login(request, link.user)
    return redirect("home") if request.user.is_authenticated else _spent(request)


@login_not_required
def invitation_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Spent only when the password is set, since chat apps open links to preview them."""
    link = find_link(secret, Link.Purpose.INVITATION)
    if link is None:
        return _spent(request)
    form = SetPasswordForm(link.user, request.POST or None)
    if form.is_valid() and use_link(link):
        login(request, form.save())
        return redirect("home")
    return render(request, "accounts/invitation.html", {"form": form, "invited": link.user})


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=410)
