"""The `token` commands, which manage the tokens of the HTTP API."""

from argparse import ArgumentTypeError, Namespace
from datetime import datetime

from evalapp.cli.shared.common import (
    Commands,
    add_command,
    add_command_group,
    add_json,
    console,
    print_json,
    print_to_stderr,
    table,
)
from labeling.accounts.models import Token
from labeling.accounts.people import user_named
from labeling.accounts.tokens import DEFAULT_DAYS, add_token, revoke
from labeling.errors import InputError

_TIME_FORMAT = "%Y-%m-%d %H:%M"
_MAX_DAYS = 3650


def add_commands(commands: Commands) -> None:
    tokens = add_command_group(commands, "token", "Let programs use the HTTP API.")
    parser = add_command(tokens, "add", token_add)
    parser.add_argument("user")
    parser.add_argument("--name", default="", help="what it is for")
    parser.add_argument(
        "--days",
        type=_days,
        default=DEFAULT_DAYS,
        metavar="N",
        help=f"until it expires, or `never`. Default: {DEFAULT_DAYS}",
    )
    parser = add_command(tokens, "list", token_list)
    parser.add_argument("user", nargs="?", help="only theirs")
    add_json(parser)
    parser = add_command(tokens, "revoke", token_revoke)
    parser.add_argument("id", type=int, help="from `token list`")


def _days(text: str) -> int | None:
    if text == "never":
        return None
    if not (text.isdecimal() and 1 <= int(text) <= _MAX_DAYS):
        raise ArgumentTypeError(f"must be from 1 to {_MAX_DAYS}, or never")
    return int(text)


def token_add(options: Namespace) -> None:
    """Print a new token, which acts as this person."""
    user = user_named(options.user)
    print(add_token(user, options.name, options.days))
    life = "until it is revoked" if options.days is None else f"for {options.days} days"
    print_to_stderr(
        f"This token acts as {user}, with the role {user.role}, {life}. It cannot be shown again."
    )


def token_list(options: Namespace) -> None:
    """List the tokens, without their secrets."""
    owned = user_named(options.user).tokens if options.user else Token.objects
    tokens = owned.select_related("user").order_by("pk")
    if options.json:
        print_json({"tokens": [_as_json(token) for token in tokens]})
        return
    listed = table("Id", "User", "Role", "Name", "Made, UTC", "Last used", "Expires")
    for token in tokens:
        listed.add_row(
            str(token.pk),
            token.user.username,
            token.user.role,
            token.name,
            _time_or_never(token.created),
            _time_or_never(token.last_used),
            "expired" if token.has_expired else _time_or_never(token.expires),
        )
    console().print(listed)


def _time_or_never(time: datetime | None) -> str:
    return time.strftime(_TIME_FORMAT) if time else "never"


def _as_json(token: Token) -> dict[str, object]:
    return {
        "id": token.pk,
        "user": token.user.username,
        "role": token.user.role,
        "name": token.name,
        "created": token.created.isoformat(),
        "last_used": token.last_used and token.last_used.isoformat(),
        "expires": token.expires and token.expires.isoformat(),
    }


def token_revoke(options: Namespace) -> None:
    """Stop a token from working, at once and for good."""
    token = Token.objects.filter(pk=options.id).first()
    if token is None:
        raise InputError(f"There is no token {options.id}. `evalapp token list` shows their ids.")
    revoke(token)
    print(f"Revoked token {options.id} of {token.user}.")
