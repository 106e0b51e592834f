import os
from argparse import Namespace

from django.db import transaction

from evalapp.cli.common import Commands, add, group
from labeling.accounts.models import Link, Role, User
from labeling.accounts.people import add_user, make_link, user_named
from labeling.datasets.access import dataset_named
from labeling.errors import InputError


def add_commands(commands: Commands) -> None:
    users = group(commands, "user", "Add people, and let them in.")
    parser = add(users, "add", user_add)
    parser.add_argument("name")
    parser.add_argument("--role", required=True, choices=Role.values)
    parser.add_argument("--dataset", action="append", default=[], help="make them a member")
    parser.add_argument("--password-env", metavar="VAR", help="the variable with their password")
    add(users, "link", user_link).add_argument("name")


@transaction.atomic
def user_add(options: Namespace) -> None:
    """Add a person. Without a password, print a link at which they choose one."""
    password = os.environ.get(options.password_env) if options.password_env else None
    if options.password_env and not password:
        raise InputError(f"The variable {options.password_env} is not set.")
    datasets = [dataset_named(name) for name in options.dataset]
    user = add_user(options.name, options.role, password)
    user.datasets.set(datasets)
    print(f"Added {user} as {user.role}.")
    if not password:
        _print_invitation(user)


def user_link(options: Namespace) -> None:
    """Print a one-time link at which a person chooses a new password."""
    _print_invitation(user_named(options.name))


def _print_invitation(user: User) -> None:
    path = make_link(user, Link.Purpose.INVITATION)
    print(f"They choose a password at this path on the server, once:\n{path}")
