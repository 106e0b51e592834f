"""The page on which an admin adds, changes and removes people."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from labeling.accounts import people
from labeling.accounts.access import SignedInRequest, require_admin
from labeling.accounts.models import Link, Role, User
from labeling.errors import InputError


class PersonForm(forms.Form):
    name = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Role.choices)


def people_page(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = PersonForm(request.POST or None)
    if form.is_valid():
        try:
            show_link(request, people.add_user(**form.cleaned_data))
        except InputError as error:
            form.add_error("name", str(error))
        else:
            return redirect("people")
    users = User.objects.order_by("-is_active", "username")
    users = users.prefetch_related("datasets", "identities")
    return render(request, "accounts/people.html", {"people": users, "form": form, "roles": Role})


@require_POST
def change_person(request: SignedInRequest, user_id: int) -> HttpResponse:
    require_admin(request.user)
    person = get_object_or_404(User, pk=user_id)
    match request.POST.get("action"), request.POST.get("role"):
        case "role", str(role) if role in Role.values:
            messages.success(request, people.change_role(person, role))
        case "link", _:
            show_link(request, person)
        case "remove", _:
            people.remove_user(person)
            messages.success(request, f"{person} is removed. Their labels stay.")
        case "restore", _:
            people.restore_user(person)
            show_link(request, person)
        case _:
            raise InputError("Choose what to change.")
    return redirect("home" if person == request.user else "people")


def show_link(request: SignedInRequest, person: User) -> None:
    path = people.make_link(person, Link.Purpose.INVITATION, request.user)
    message = 'Send {} this link. It works once, within a week: <code class="copied">{}</code>'
    messages.success(request, format_html(message, person, request.build_absolute_uri(path)))
