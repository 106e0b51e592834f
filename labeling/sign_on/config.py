"""Reads the EVALAPP_OIDC_ variables, which switch single sign-on on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

from labeling.accounts.models import Role
from labeling.errors import InputError

PREFIX = "EVALAPP_OIDC_"
_REQUIRED = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
_OPTIONAL = ("NAME", "ROLES", "GROUPS_CLAIM", "SCOPES")
_SCOPES = ("openid", "profile", "email")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HIGHEST_FIRST = (Role.ADMIN, Role.LEAD, Role.ANNOTATOR)


@dataclass(frozen=True)
class Config:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str  # what the buttons call the provider
    role_by_group: dict[str, Role]
    groups_claim: str
    scope: str

    def role_of(self, groups: Iterable[str]) -> Role | None:
        """The highest role that any of the groups gives."""
        roles = {self.role_by_group.get(group) for group in groups}
        return next((role for role in _HIGHEST_FIRST if role in roles), None)


def read_config() -> Config | None:
    """None if no variable is set. Raises InputError if they are set wrongly or only in part."""
    given = {
        name.removeprefix(PREFIX): value.strip()
        for name, value in settings.OIDC_VARIABLES.items()
        if value.strip()
    }
    if not given:
        return None
    if unknown := sorted(given.keys() - {*_REQUIRED, *_OPTIONAL}):
        known = ", ".join(_REQUIRED + _OPTIONAL)
        raise InputError(f"{PREFIX}{unknown[0]} is unknown. The names end in: {known}.")
    if missing := [PREFIX + name for name in _REQUIRED if name not in given]:
        raise InputError(f"{' and '.join(missing)} must be set too.")
    if not is_secure(given["ISSUER"]):
        raise InputError(f"{PREFIX}ISSUER must be an https:// address, unless it is on localhost.")
    further_scopes = given.get("SCOPES", "").replace(",", " ").split()
    return Config(
        issuer=given["ISSUER"].removesuffix("/.well-known/openid-configuration"),
        client_id=given["CLIENT_ID"],
        client_secret=given["CLIENT_SECRET"],
        name=given.get("NAME", "single sign-on"),
        role_by_group=parse_roles(given.get("ROLES", "")),
        groups_claim=given.get("GROUPS_CLAIM", "groups"),
        scope=" ".join(dict.fromkeys([*_SCOPES, *further_scopes])),
    )


def working_config() -> Config | None:
    """Wrong variables only leave sign-on off, so that passwords go on working."""
    try:
        return read_config()
    except InputError:
        return None


def for_templates(request: HttpRequest) -> dict[str, str]:
    """A context processor. `sign_on_name` is empty while sign-on is off."""
    config = working_config()
    return {"sign_on_name": config.name if config else ""}


def parse_roles(text: str) -> dict[str, Role]:
    """Semicolons part the pairs, because a directory's group names hold commas and equals signs."""
    role_by_group: dict[str, Role] = {}
    for pair in filter(str.strip, text.split(";")):
        group, _, role = (part.strip() for part in pair.rpartition("="))
        if not group or role not in Role.values:
            raise InputError(
                f"{PREFIX}ROLES takes GROUP=ROLE pairs with semicolons between them, and the roles "
                f"are {', '.join(Role.values)}. It has {pair.strip()!r}."
            )
        if any(f"={other}," in group for other in Role.values):
            raise InputError(f"{PREFIX}ROLES takes semicolons between its pairs, and not commas.")
        if role_by_group.setdefault(group, Role(role)) != role:
            raise InputError(f"{PREFIX}ROLES gives the group {group!r} two roles.")
    return role_by_group


def is_secure(url: object) -> bool:
    """Whether a secret may be sent to this address."""
    try:
        parts = urlsplit(str(url))
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in _LOOPBACK
    return parts.scheme == "https" and bool(parts.hostname)
