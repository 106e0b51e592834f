from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import Link, Role, User
from labeling.accounts.people import add_user, make_link, may_invite_again
from labeling.datasets.access import as_lead, as_member
from labeling.datasets.models import Dataset
from labeling.errors import InputError


class MemberForm(forms.Form):
    name = forms.CharField(max_length=150, help_text="Someone who has an account just joins.")
    role = forms.ChoiceField(choices=Role.choices, label="Role, if they are new")


def guidelines(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    return render(request, "datasets/guidelines.html", {"dataset": as_member(request, dataset_id)})


def team(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = MemberForm(request.POST or None)
    if not request.user.is_admin:
        form.fields["role"] = forms.ChoiceField(
            choices=[one for one in Role.choices if one[0] != Role.ADMIN],
            label=form.fields["role"].label,
        )
    if form.is_valid():
        try:
            _add_member(request, dataset, **form.cleaned_data)
        except InputError as error:
            form.add_error("name", str(error))
        else:
            return redirect("team", dataset.pk)
    members = [
        (member, may_invite_again(request.user, member))
        for member in dataset.members.order_by("username")
    ]
    context = {"dataset": dataset, "form": form, "members": members}
    return render(request, "datasets/team.html", context)


@transaction.atomic
def _add_member(request: SignedInRequest, dataset: Dataset, name: str, role: str) -> None:
    if member := User.objects.filter(username__iexact=name).first():
        messages.success(request, f"{member} has an account as {member.role}, and is now a member.")
    else:
        member = add_user(name, role)
        _show_link(request, member)
    dataset.members.add(member)


def _show_link(request: SignedInRequest, member: User) -> None:
    link = request.build_absolute_uri(make_link(member, Link.Purpose.INVITATION, request.user))
    message = 'Send {} this link. It works once, within a week: <code class="copied">{}</code>'
    messages.success(request, format_html(message, member, link))


@require_POST
def new_link(request: SignedInRequest, dataset_id: int, user_id: int) -> HttpResponse:
    member = get_object_or_404(as_lead(request, dataset_id).members, pk=user_id)
    if not may_invite_again(request.user, member):
        raise PermissionDenied("Only an admin can make a link to an account that is in use.")
    _show_link(request, member)
    return redirect("team", dataset_id)


@require_POST
def remove_member(request: SignedInRequest, dataset_id: int, user_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    member = get_object_or_404(dataset.members, pk=user_id)
    if member == request.user:
        raise InputError("Another lead has to remove you.")
    dataset.members.remove(member)
    messages.success(request, f"{member} has left the dataset. Their labels stay.")
    return redirect("team", dataset_id)
