"""The `user` commands, which add and remove people."""

import os
from argparse import Namespace

from django.conf import settings
from django.db import transaction

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_command_group,
    add_json,
    console,
    print_json,
    table,
)
from labeling.accounts.models import Link, Role, User
from labeling.accounts.people import (
    add_user,
    change_role,
    make_link,
    remove_user,
    restore_user,
    user_named,
)
from labeling.datasets.access import dataset_named
from labeling.datasets.members import add_member
from labeling.errors import InputError
from labeling.sign_on.config import working_config


def add_commands(commands: Commands) -> None:
    users = add_command_group(commands, "user", "Add and remove people, and let them in.")
    parser = add_command(users, "add", user_add)
    parser.add_argument("name")
    parser.add_argument("--role", required=True, choices=Role.values)
    parser.add_argument("--dataset", action="append", default=[], help="make them a member")
    parser.add_argument("--password-env", metavar="VAR", help="the variable with their password")
    add_command(users, "link", user_link).add_argument("name")
    add_json(add_command(users, "list", user_list))
    parser = add_command(users, "role", user_role)
    parser.add_argument("name")
    parser.add_argument("role", choices=Role.values)
    add_command(users, "remove", user_remove).add_argument("name")
    add_command(users, "restore", user_restore).add_argument("name")


@transaction.atomic
def user_add(options: Namespace) -> None:
    """Add a person. Without a password, print a link at which they choose one."""
    password = os.environ.get(options.password_env) if options.password_env else None
    if options.password_env and not password:
        raise InputError(f"The variable {options.password_env} is not set.")
    datasets = [dataset_named(name) for name in options.dataset]
    user = add_user(options.name, options.role, password)
    for dataset in datasets:
        add_member(dataset, user)
    print(f"Added {user} as {user.role}.")
    if not password:
        _print_invitation(user)


def user_link(options: Namespace) -> None:
    """Print a one-time link at which a person chooses a new password, which ends their tokens."""
    _print_invitation(user_named(options.name))


def user_list(options: Namespace) -> None:
    """List everyone, with their role and datasets."""
    users = User.objects.order_by("username").prefetch_related("datasets")
    if options.json:
        print_json({"users": [_as_json(user) for user in users]})
        return
    listed = table("Name", "Role", "Datasets")
    for user in users:
        role = user.role if user.is_active else "removed"
        listed.add_row(user.username, role, ", ".join(_dataset_names(user)))
    console().print(listed)


def _as_json(user: User) -> dict[str, object]:
    return {
        "name": user.username,
        "role": user.role,
        "removed": not user.is_active,
        "datasets": _dataset_names(user),
    }


def _dataset_names(user: User) -> list[str]:
    return sorted(str(dataset) for dataset in user.datasets.all())


def user_role(options: Namespace) -> None:
    """Give a person another role."""
    print(change_role(user_named(options.name), options.role))


def user_remove(options: Namespace) -> None:
    """End a person's access. Their labels stay."""
    user = user_named(options.name)
    remove_user(user)
    print(f"{user} is removed. Their labels stay.")


def user_restore(options: Namespace) -> None:
    """Let a removed person in again, in no dataset yet."""
    user = user_named(options.name)
    restore_user(user)
    _print_invitation(user)


def _print_invitation(user: User) -> None:
    path = make_link(user, Link.Purpose.INVITATION)
    place = "this link" if settings.URL else "this path on the server"
    action = "sign on or choose a password" if working_config() else "choose a password"
    print(f"They {action} at {place}, once:\n{settings.URL}{path}")
