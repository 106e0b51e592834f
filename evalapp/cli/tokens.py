from argparse import Namespace

from evalapp.cli.common import Commands, add, add_json, console, group, print_json, table, tell
from labeling.accounts.models import Token
from labeling.accounts.people import user_named
from labeling.accounts.tokens import add_token, revoke
from labeling.errors import InputError

_TIME = "%Y-%m-%d %H:%M"


def add_commands(commands: Commands) -> None:
    tokens = group(commands, "token", "Let programs use the HTTP API.")
    parser = add(tokens, "add", token_add)
    parser.add_argument("user")
    parser.add_argument("--name", default="", help="what it is for")
    parser = add(tokens, "list", token_list)
    parser.add_argument("user", nargs="?", help="only theirs")
    add_json(parser)
    add(tokens, "revoke", token_revoke).add_argument("id", type=int, help="from `token list`")


def token_add(options: Namespace) -> None:
    """Print a new token, which acts as this person."""
    user = user_named(options.user)
    print(add_token(user, options.name))
    tell(f"This token acts as {user}, with the role {user.role}. It cannot be shown again.")


def token_list(options: Namespace) -> None:
    """List the tokens, without their secrets."""
    owned = user_named(options.user).tokens if options.user else Token.objects
    tokens = owned.select_related("user").order_by("pk")
    if options.json:
        print_json({"tokens": [_described(token) for token in tokens]})
        return
    listed = table("Id", "User", "Role", "Name", "Made, UTC", "Last used")
    for token in tokens:
        used = token.last_used.strftime(_TIME) if token.last_used else "never"
        whose = (token.user.username, token.user.role)
        listed.add_row(str(token.pk), *whose, token.name, token.created.strftime(_TIME), used)
    console().print(listed)


def _described(token: Token) -> dict[str, object]:
    return {
        "id": token.pk,
        "user": token.user.username,
        "role": token.user.role,
        "name": token.name,
        "created": token.created.isoformat(),
        "last_used": token.last_used and token.last_used.isoformat(),
    }


def token_revoke(options: Namespace) -> None:
    """Stop a token from working, at once and for good."""
    if (token := Token.objects.filter(pk=options.id).first()) is None:
        raise InputError(f"There is no token {options.id}. `evalapp token list` shows their ids.")
    revoke(token)
    print(f"Revoked token {options.id} of {token.user}.")
