"""What the provider says about the person who is signing on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from labeling.accounts.models import MAX_SUBJECT
from labeling.errors import InputError
from labeling.text.storable import make_storable

Claims = Mapping[str, Any]


class ProviderError(InputError):
    """The provider could not be asked, refused, or gave an answer that cannot be trusted."""


@dataclass(frozen=True)
class Visitor:
    # Only these two say who it is. The person may be able to change all the rest.
    issuer: str
    subject: str
    verified_email: str  # in lower case, and empty unless the provider vouches for it
    stated_email: str
    username: str
    full_name: str
    groups: tuple[str, ...]

    def __str__(self) -> str:
        return self.verified_email or self.username or self.stated_email or self.subject


def read_visitor(id_token: Claims, user_info: Claims, groups_claim: str) -> Visitor:
    """Where the two sources differ, the ID token counts."""
    claims = {**user_info, **id_token}
    subject = id_token["sub"]
    if not subject or subject != _text(subject):
        raise ProviderError("The provider gave no usable subject, which is its id for you.")
    groups = groups_in(claims, groups_claim)
    if groups is None and groups_claim in (claims.get("_claim_names") or ()):
        raise ProviderError(
            "The provider left your groups out, as it may if there are many. "
            "An admin can have it send only the groups that evalapp needs."
        )
    return Visitor(
        issuer=id_token["iss"],
        subject=subject,
        verified_email=_verified_email(id_token) or _verified_email(user_info),
        stated_email=_text(claims.get("email")).strip(),
        username=_text(claims.get("preferred_username")).strip(),
        full_name=_text(claims.get("name")).strip(),
        groups=groups or (),
    )


def groups_in(claims: Claims, name: str) -> tuple[str, ...] | None:
    """None if the claim is absent. Its name may be a path, such as `realm_access.roles`."""
    value: Any = claims
    for key in [name] if name in claims else name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    if value is None:
        return None
    listed = value if isinstance(value, list) else [value]
    return tuple(group for group in listed if isinstance(group, str))


def _verified_email(claims: Claims) -> str:
    """Some providers send the flag as text, in which "false" must not pass for true."""
    flag, email = claims.get("email_verified"), claims.get("email")
    is_verified = flag is True or (isinstance(flag, str) and flag.lower() == "true")
    # Outside ASCII, two different addresses can become the same one in lower case.
    is_plain = isinstance(email, str) and email.isascii() and email == _text(email) and "@" in email
    return str(email).lower() if is_verified and is_plain else ""


def _text(value: object) -> str:
    return str(make_storable(value[:MAX_SUBJECT])) if isinstance(value, str) else ""
