"""People, their one-time links, their tokens and their identities at a sign-on provider."""

from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from labeling.text.storable import MAX_NAME

MAX_SUBJECT = 255  # OpenID Connect's own limit


class Role(models.TextChoices):
    ANNOTATOR = "annotator"
    LEAD = "lead"
    ADMIN = "admin"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        """Django calls this at sign-in, where letter case must not matter."""
        return self.get(username__iexact=username)


class User(AbstractBaseUser):
    username = models.CharField(
        "name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    role = models.CharField(max_length=10, choices=Role, default=Role.ANNOTATOR)
    is_active = models.BooleanField(default=True)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="one_user_per_name",
                violation_error_message="Someone already has this name.",
            )
        ]

    @property
    def is_lead(self) -> bool:
        return self.role in (Role.LEAD, Role.ADMIN)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def has_been_used(self) -> bool:
        return self.has_usable_password() or self.last_login is not None

    @property
    def identity(self) -> "Identity | None":
        """The one with which they can sign on."""
        return next((known for known in self.identities.all() if known.is_connected), None)


class Identity(models.Model):
    """Who a user is at a sign-on provider. It is never deleted, so a removed person stays known."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.TextField()
    subject = models.CharField(max_length=MAX_SUBJECT)
    email = models.CharField(max_length=MAX_SUBJECT, blank=True)  # the last verified one
    is_connected = models.BooleanField(default=True)
    # A group opened the account, so at each sign-on the groups decide its role and its access.
    follows_groups = models.BooleanField(default=False)
    suspended = models.DateTimeField(null=True)  # since when the groups have not given that role

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity_per_subject"),
            models.UniqueConstraint(
                fields=["user"],
                condition=models.Q(is_connected=True),
                name="one_connected_identity_per_user",
            ),
        ]


class Link(models.Model):
    """Lets one person in, once. Only a digest of its secret is kept."""

    class Purpose(models.TextChoices):
        SIGN_IN = "sign_in"
        INVITATION = "invitation"

    user = models.ForeignKey(User, models.CASCADE, related_name="links")
    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")


class Token(models.Model):
    """Lets a program act as its user, with their role. Only a digest of its secret is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=MAX_NAME, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True)
    expires = models.DateTimeField(null=True)  # null if it never does

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()
