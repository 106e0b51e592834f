"""Looks up the session and the user in plain SQL, because every request waits for both.

Django finds both classes through the settings.
"""

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from labeling import sql
from labeling.accounts.models import User

BACKEND = f"{__name__}.Backend"


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        for session in sql.select(Session, "session_key = %s", self.session_key):
            if session.expire_date > timezone.now():
                return session
        self._session_key = None  # A key that the browser made up must never be saved.
        return None


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        users = sql.select(User, "id = %s AND is_active", user_id)
        return users[0] if users else None
